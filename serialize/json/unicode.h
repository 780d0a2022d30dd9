/* Detects the encoding of JSON text, and converts it to UTF-8. */
#ifndef VARVE_SERIALIZE_JSON_UNICODE_H
#define VARVE_SERIALIZE_JSON_UNICODE_H

#include "serialize/content/disk.h"

/* Moves the text past its byte-order mark. UTF-16 and UTF-32, with a mark or without, are first converted
 * into `converted`, which the caller releases even after a failure. */
varve_status varve_to_utf8(varve_transfer *transfer, const char **text, size_t *size, varve_bytes *converted);

#endif
