/* Reading a body from front to back. The first failure is reported with its position and sticks: from then
 * on every number is 0 and every pointer NULL, so loops end and callers need only look at what they use.
 *
 * A count is read with the least bytes that each thing counted takes, and is refused if the rest of the file
 * cannot hold them. So nothing is allocated for, or looped over, on a file's word alone. */
#ifndef VARVE_SERIALIZE_BINARY_DECODER_H
#define VARVE_SERIALIZE_BINARY_DECODER_H

#include "serialize/binary/format.h"

typedef struct varve_decoder {
    const uint8_t *file;
    size_t at;
    size_t end;  /* of the body, or of the column that is being read */
    size_t mark; /* the position that a failure is reported at: the start of the last thing read */
    varve_status status;
    varve_content *content;
    varve_arena scratch;
} varve_decoder;

static inline bool varve_decoder_is_good(const varve_decoder *in) {
    return in->status == VARVE_OK;
}

VARVE_PRINTF(2) void varve_decoder_refuse(varve_decoder *in, const char *format, ...);

/* Takes on the status of a step that has reported, and puts the position in its message. True if it is good.
 */
bool varve_decoder_accept(varve_decoder *in, varve_status status);

/* The same for a step that makes something. */
void *varve_decoder_accept_block(varve_decoder *in, void *block);

const uint8_t *varve_decoder_bytes(varve_decoder *in, uint64_t size);
uint64_t varve_decoder_number(varve_decoder *in, size_t size);
void varve_decoder_numbers(varve_decoder *in, void *numbers, size_t count, size_t size);

/* `things` completes "there is no room for 12". */
size_t varve_decoder_count(varve_decoder *in, uint64_t least_size, const char *things);

/* Characters with no NUL among them or after them. */
const char *varve_decoder_string(varve_decoder *in, size_t *length);

/* Memory that lasts until the scratch arena is reset, and a string in it. */
void *varve_decoder_scratch(varve_decoder *in, size_t count, size_t size);
const char *varve_decoder_name(varve_decoder *in);

/* ---- read_types.c and read_values.c ---- */

/* Adds the next type to the content. *pledged is the bytes that one value of each type so far will take. */
void varve_read_type(varve_decoder *in, uint64_t *pledged);

/* The least bytes that a struct of these fields takes in a file, up to 2^32. */
uint64_t varve_least_size(const varve_field *fields, size_t count);

/* Reads a column of `rows` values. With `borrows`, they may be left where they are in the file. */
varve_content_column varve_read_column(varve_decoder *in, size_t rows, bool borrows);

#endif
