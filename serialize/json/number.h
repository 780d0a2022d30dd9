/* Bools, numbers and enums as JSON text. It is the notation of storage/types/scalar.h, with a fast path for
 * the short decimals that make up most files. */
#ifndef VARVE_SERIALIZE_JSON_NUMBER_H
#define VARVE_SERIALIZE_JSON_NUMBER_H

#include "storage/types/scalar.h"

/* Writes the text of any scalar but an entity or a named enum, and returns its length. What JSON has no
 * number for is quoted, and so is an integer that a tool which keeps numbers in doubles might round. */
size_t varve_json_format_scalar(const varve_place *place, char out[VARVE_SCALAR_TEXT_SIZE]);

/* Parses what varve_json_format_scalar writes, without its quotes, and all that varve_scalar_parse
 * accepts. */
bool varve_json_parse_scalar(const varve_place *place, const char *text, size_t length, varve_error *cause);

/* Parses a handle such as 42v3. It does not accept null. */
bool varve_json_parse_handle(const char *text, size_t length, varve_entity *handle);

#endif
