/* A file's size from its header alone, for readers that must know when to stop. */
#include "serialize/binary/format.h"

uint64_t varve_peek_file_size(const void *data, size_t size) {
    varve_transfer unheard;
    varve_transfer_begin(&unheard, NULL, (varve_limits){0}, (varve_progress){0});
    if (!data || varve_check_header(&unheard, data, size) != VARVE_OK) {
        return 0;
    }
    const uint64_t body_size = varve_load_little((const uint8_t *)data + VARVE_HEADER_BODY_SIZE_AT, 8);
    return body_size < UINT64_MAX / 2 ? varve_file_size(body_size) : UINT64_MAX;
}
