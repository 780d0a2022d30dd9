/* Bools, numbers and enums in JSON's words. It is the text of storage/types/scalar.h, with a quicker way for
 * the short decimals that most files are made of. */
#ifndef VARVE_SERIALIZE_JSON_NUMBER_H
#define VARVE_SERIALIZE_JSON_NUMBER_H

#include "storage/types/scalar.h"

/* Writes the text of any scalar but an entity or a named enum, and returns its length. What JSON has no
 * number for is quoted, and so is an integer that a tool which keeps numbers in doubles might round. */
size_t varve_json_format_scalar(const varve_place *place, char out[VARVE_SCALAR_TEXT_SIZE]);

/* Reads that text, without its quotes, and whatever varve_scalar_parse does. */
bool varve_json_parse_scalar(const varve_place *place, const char *text, size_t length, varve_error *cause);

/* Such as 42v3, and never null. */
bool varve_json_parse_handle(const char *text, size_t length, varve_entity *handle);

#endif
