/* What the writer and the reader of deltas agree on. The body is:
 *
 *     | flags | types | scene | floors | slots | links | tables | sparse sets | boxes |
 *
 * It speaks of slots, names and rows of tables, and never of chunks or component ids. */
#ifndef VARVE_SERIALIZE_NET_DELTA_FORMAT_H
#define VARVE_SERIALIZE_NET_DELTA_FORMAT_H

#include "serialize/net/delta.h"
#include "serialize/net/envelope.h"
#include "serialize/net/values.h"
#include "storage/index.h"

extern const varve_message_kind varve_delta_kind;

enum {
    VARVE_DELTA_HEAD_SIZE = 16, /* the two checksums */
    VARVE_DELTA_DESCRIBES_TYPES = 1,
    VARVE_DELTA_HAS_SCENE = 2,
    VARVE_DELTA_FLAGS = 3,
    VARVE_DELTA_NEW_TABLE = 1 /* in place of 1 + the slot of one of a table's entities */
};

/* What happens to a sparse value or a box. It is the low two bits of an entry, which is never 0. */
typedef enum varve_delta_action {
    VARVE_DELTA_REMOVE = 1,
    VARVE_DELTA_SET,
    VARVE_DELTA_EDIT
} varve_delta_action;

/* Whether two worlds with one checksum are sure to agree on this type's values, so that an edit may build on
 * the old one. */
static inline bool varve_delta_trusts(const varve_type *type) {
    return !(type->desc.flags & VARVE_UNHASHED);
}

/* The generation that a slot would most likely have next, which a slot's entry is relative to. */
static inline uint64_t varve_likely_generation(varve_record record, uint64_t floor) {
    return varve_is_live(record.location) ? VARVE_MAX((uint64_t)record.generation + 1, floor)
                                          : varve_next_generation(record, floor);
}

/* An edit of a plain value is the difference of each word of its flat encoding, as a signed number. Numbers
 * that change a little, floats among them, then take a byte or two. The last word may be short. The first
 * number is one higher, and a 0 in its place repeats the differences of the value before. */
enum {
    VARVE_WORD_SIZE = 4,
    VARVE_DIFFERENCE_LIMIT = 5 /* the most bytes that one takes */
};

static inline size_t varve_word_count(size_t size) {
    return (size + VARVE_WORD_SIZE - 1) / VARVE_WORD_SIZE;
}

static inline uint32_t varve_load_word(const void *bytes) {
    uint32_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

#endif
