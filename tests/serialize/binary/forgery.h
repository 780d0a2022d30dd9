/* Files with any body and good checksums, so that what is wrong with one reaches the parser. */
#ifndef VARVE_TESTS_SERIALIZE_BINARY_FORGERY_H
#define VARVE_TESTS_SERIALIZE_BINARY_FORGERY_H

#include <stddef.h>
#include <stdint.h>

/** Wraps a body in a header and hashes, in memory of exactly *size bytes for the caller to free. */
uint8_t *forge_file(uint32_t version, const void *body, size_t body_size, size_t *size);

#endif
