/* The codec. zstd's one-shot calls keep no state, and unpack straight into the output, so a frame cannot make
 * them allocate a window. */
#include "serialize/net/codec.h"

#include <zstd.h>
#include <zstd_errors.h>

static size_t compress(void *to, size_t capacity, const void *from, size_t size, int level) {
    const size_t result = ZSTD_compress(to, capacity, from, size, level);
    return ZSTD_isError(result) ? 0 : result;
}

static varve_status decompress(void *to, size_t size, const void *from, size_t packed_size) {
    /* A build of zstd may also read its formats from before 1.0, whose decoders are not ours to expose. */
    const unsigned char *magic = from;
    if (packed_size < 4 ||
        ((uint32_t)(magic[0] | magic[1] << 8 | magic[2] << 16) | (uint32_t)magic[3] << 24) !=
            ZSTD_MAGICNUMBER ||
        ZSTD_findFrameCompressedSize(from, packed_size) != packed_size) {
        return VARVE_ERR_FORMAT;
    }
    const size_t result = ZSTD_decompress(to, size, from, packed_size);
    if (ZSTD_getErrorCode(result) == ZSTD_error_memory_allocation) {
        return VARVE_ERR_MEMORY;
    }
    return result == size ? VARVE_OK : VARVE_ERR_FORMAT;
}

const varve_codec varve_zstd_codec = {compress, decompress};
