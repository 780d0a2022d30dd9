/* Non-temporal copies, which bypass the cache. An ordinary store first reads its cache line from memory. That
 * is wasted when the whole line is overwritten and the copy is too large to stay in the cache. */
#ifndef VARVE_STORAGE_BASE_STREAM_H
#define VARVE_STORAGE_BASE_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* From this size on, a world and its snapshots do not fit a typical last-level cache together. */
enum {
    VARVE_STREAMING_BYTES = 8 << 20
};

/* Copies like memcpy. Call varve_stream_finish before another thread may read the copy. */
void varve_stream(void *to, const void *from, size_t size);
void varve_stream_finish(void);

static inline void varve_copy_bytes(void *to, const void *from, size_t size, bool streams) {
    if (streams) {
        varve_stream(to, from, size);
    } else {
        memcpy(to, from, size);
    }
}

#endif
