/* Reads a file's body from front to back. The first failure is reported with its position, and is sticky:
 * from then on every number is 0 and every pointer NULL, so loops end and callers need to check only what
 * they use.
 *
 * Each count is read together with the minimum size of one item, and is refused if the rest of the file
 * cannot hold that many. So a file cannot cause a large allocation or a long loop just by claiming a
 * count. */
#ifndef VARVE_SERIALIZE_BINARY_DECODER_H
#define VARVE_SERIALIZE_BINARY_DECODER_H

#include "serialize/binary/format.h"

typedef struct varve_decoder {
    const uint8_t *file;
    size_t at;
    size_t end;  /* of the body, or of the column that is being read */
    size_t mark; /* the position that a failure is reported at: the start of the last thing read */
    uint32_t version;
    varve_status status;
    varve_content *content;
    varve_arena scratch;
} varve_decoder;

static inline bool varve_decoder_is_good(const varve_decoder *in) {
    return in->status == VARVE_OK;
}

VARVE_PRINTF(2) void varve_decoder_refuse(varve_decoder *in, const char *format, ...);

/* Records the status of a step that has already reported, and adds the file position to its message. Returns
 * whether the decoder is still good. */
bool varve_decoder_accept(varve_decoder *in, varve_status status);

/* Checks the result of an allocation from the content: NULL is a failure. Returns `block`. */
void *varve_decoder_accept_block(varve_decoder *in, void *block);

const uint8_t *varve_decoder_bytes(varve_decoder *in, uint64_t size);
uint64_t varve_decoder_number(varve_decoder *in, size_t size);
void varve_decoder_numbers(varve_decoder *in, void *numbers, size_t count, size_t size);

/* Reads a count of items that each take at least `least_size` bytes. `things` names them in the message
 * "there is no room for 12 <things>". */
size_t varve_decoder_count(varve_decoder *in, uint64_t least_size, const char *things);

/* Reads a string, which points into the file, contains no NUL and is not terminated. */
const char *varve_decoder_string(varve_decoder *in, size_t *length);

/* These two return memory, and a terminated copy of the next string, which last until the scratch arena is
 * reset. */
void *varve_decoder_scratch(varve_decoder *in, size_t count, size_t size);
const char *varve_decoder_name(varve_decoder *in);

/* ---- read_types.c and read_values.c ---- */

/* Reads the next type and adds it to the content. *needed is a running total of the minimum size of one value
 * of each type. */
void varve_read_type(varve_decoder *in, uint64_t *needed);

/* The least bytes that a struct of these fields takes in a file, up to 2^32. */
uint64_t varve_least_size(const varve_field *fields, size_t count);

/* Reads the index of one of the content's types. `user` begins the message if there is no such type. */
const varve_component_desc *varve_read_type_index(varve_decoder *in, const char *user);

/* Reads a column of `rows` values. With `borrows`, they may be left where they are in the file. */
varve_content_column varve_read_column(varve_decoder *in, size_t rows, bool borrows);

#endif
