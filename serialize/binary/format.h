/* The `.varve` format, which docs/file-format.md specifies.
 *
 *     | header, 32 bytes | body | a hash for each 64 KiB piece of the body |
 *
 * The body is the content's lists, one after another. Every number is little-endian. */
#ifndef VARVE_SERIALIZE_BINARY_FORMAT_H
#define VARVE_SERIALIZE_BINARY_FORMAT_H

#include "serialize/content/content.h"

#include <varve/file.h>

#include <assert.h>

enum {
    VARVE_SIGNATURE_SIZE = 8,
    VARVE_HEADER_VERSION_AT = 8,
    VARVE_HEADER_RESERVED_AT = 12,
    VARVE_HEADER_BODY_SIZE_AT = 16,
    VARVE_HEADER_HASH_AT = 24,
    VARVE_HEADER_SIZE = 32,
    VARVE_PIECE_SIZE = 1 << 16,
    VARVE_PIECES_PER_PROGRESS = 16,
};

#define VARVE_BODY_HAS_PARENTS 1U
#define VARVE_BODY_HAS_HANDLES 2U
#define VARVE_TYPE_IS_UNHASHED 1U
#define VARVE_TYPE_IS_SPARSE 2U /* these two from version 2 on */
#define VARVE_TYPE_IS_TOGGLE 4U

/* A kind's code in a file is its value, so a new kind goes last and needs a new format version. */
_Static_assert(VARVE_BOOL == 1 && VARVE_I8 == 2 && VARVE_U8 == 6 && VARVE_F32 == 10 && VARVE_ENTITY == 12 &&
                   VARVE_ENUM == 13 && VARVE_TEXT == 14 && VARVE_STRING == 15 && VARVE_LIST == 16 &&
                   VARVE_STRUCT == 17,
               "files hold these codes");

static inline uint64_t varve_load_little(const uint8_t *bytes, size_t size) {
    assert(size <= sizeof(uint64_t));
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++) {
        value |= (uint64_t)bytes[i] << 8 * i;
    }
    return value;
}

static inline void varve_store_little(uint8_t *bytes, uint64_t value, size_t size) {
    assert(size <= sizeof(uint64_t));
    for (size_t i = 0; i < size; i++) {
        bytes[i] = (uint8_t)(value >> 8 * i);
    }
}

/* Whether the values of one of a content's types are in memory just as they are in a file. */
static inline bool varve_is_stored_raw(const varve_component_desc *desc) {
    return varve_is_little_endian() && !varve_content_type(desc)->shape.owns;
}

/* ---- The envelope: header and hashes ---- */

static inline uint64_t varve_piece_count(uint64_t body_size) {
    return body_size / VARVE_PIECE_SIZE + (body_size % VARVE_PIECE_SIZE != 0);
}

static inline uint64_t varve_file_size(uint64_t body_size) {
    return VARVE_HEADER_SIZE + body_size + varve_piece_count(body_size) * sizeof(uint64_t);
}

void varve_write_header(uint8_t header[VARVE_HEADER_SIZE], uint32_t version, uint64_t body_size);

/* Tells foreign, damaged and newer files apart by their first bytes, which may be the whole file. */
varve_status varve_check_header(varve_transfer *transfer, const void *data, size_t size);

/* Checks the header, the length and every hash. */
varve_status varve_check_envelope(varve_transfer *transfer, const uint8_t *file, size_t size,
                                  uint32_t *version, size_t *body_size);

/* ---- The body ---- */

/* Reads a whole file. With `borrows`, the content points into the file and has no `entity_rows`, so it can
 * only be loaded. */
varve_status varve_binary_read(varve_transfer *transfer, const void *file, size_t size, bool borrows,
                               varve_content **content);

/* Both are a varve_content_writer, whose `user` is a varve_bytes or a path. */
varve_status varve_binary_write_memory(const varve_content *content, varve_transfer *transfer, void *user);
varve_status varve_binary_write_file(const varve_content *content, varve_transfer *transfer, void *path);

#endif
