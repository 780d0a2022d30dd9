/* The interface between the two halves of varve::net. front/ is that library: the public calls, and all code
 * that uses zstd. The rest needs functions that a shared libvarve does not export, so it is compiled into
 * libvarve. That exports a `varve_detail_` function for each public call, which front/ hands a codec, and
 * never links zstd. */
#ifndef VARVE_SERIALIZE_NET_CODEC_H
#define VARVE_SERIALIZE_NET_CODEC_H

#include <varve/error.h>

typedef struct varve_codec {
    /* Returns the compressed size, or 0 if that would pass `capacity` or there is no memory. */
    size_t (*compress)(void *to, size_t capacity, const void *from, size_t size, int level);
    /* VARVE_ERR_FORMAT unless the input is sound and unpacks to exactly `size` bytes; or VARVE_ERR_MEMORY. */
    varve_status (*decompress)(void *to, size_t size, const void *from, size_t packed_size);
} varve_codec;

/* Only front/ may name it. */
extern const varve_codec varve_zstd_codec;

#endif
