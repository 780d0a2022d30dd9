/* Bools, numbers, enums and entities: converting one to another, and to and from text. Nothing here wraps,
 * and nothing depends on the locale. A failure changes nothing, and leaves its cause for the caller, who
 * knows the path, to report. */
#ifndef VARVE_STORAGE_TYPES_SCALAR_H
#define VARVE_STORAGE_TYPES_SCALAR_H

#include "storage/base/cause.h"
#include "storage/types/place.h"

/* Converts between scalar kinds. A whole number converts only if the result equals it. Any other number
 * converts only to a float, and may be rounded but may not overflow. Otherwise the cause is VARVE_ERR_LIMIT.
 * An entity converts to no other kind. */
bool varve_scalar_convert(const varve_place *to, const varve_place *from, varve_error *cause);

/* Whether it is a signed integer, or an enum that has a negative value. */
bool varve_scalar_is_signed(const varve_place *place);

/* The first enumerator with an enum's value, or NULL. */
const char *varve_enum_name(const varve_place *place);

enum {
    VARVE_SCALAR_TEXT_SIZE = 40
};

/* Short text that reads back as the same bits: true, -12, 0.1, 1e-30, nan, Idle, 42v3, null.
 * It is in `buffer`, or is a name that lasts as long as the shape. */
const char *varve_scalar_format(const varve_place *place, char buffer[VARVE_SCALAR_TEXT_SIZE]);

/* Parses all of these characters. It accepts what varve_scalar_format writes, and for a whole number also
 * forms such as 0x1f, 1.0 and 1e3, and for bit flags Fire|Ice. */
bool varve_scalar_parse(const varve_place *place, const char *text, size_t length, varve_error *cause);

/* 0 to 15, or -1. */
int varve_hex_digit(char letter);

#endif
