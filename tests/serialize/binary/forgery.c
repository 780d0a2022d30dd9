#include "tests/serialize/binary/forgery.h"

#include "serialize/binary/format.h"
#include "storage/base/hash.h"

#include <stdlib.h>

uint8_t *forge_file(uint32_t version, const void *body, size_t body_size, size_t *size) {
    uint8_t *file = malloc(*size = varve_file_size(body_size));
    if (!file) {
        abort();
    }
    varve_write_header(file, version, body_size);
    uint8_t *copy = memcpy(file + VARVE_HEADER_SIZE, body, body_size), *hash = copy + body_size;
    for (size_t at = 0; at < body_size; at += VARVE_PIECE_SIZE, hash += 8) {
        varve_store_little(hash, varve_hash(copy + at, VARVE_MIN(body_size - at, VARVE_PIECE_SIZE)), 8);
    }
    return file;
}
