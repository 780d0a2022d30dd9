/* Copies that go around the cache. Writing a line the usual way first reads it from memory, which is wasted
 * when all of it is overwritten and more is copied than the cache would keep. */
#ifndef VARVE_STORAGE_BASE_STREAM_H
#define VARVE_STORAGE_BASE_STREAM_H

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

/* From this size on, a world and its snapshots do not fit a typical last-level cache together. */
enum {
    VARVE_STREAMING_BYTES = 8 << 20
};

/* memcpy. Call varve_stream_finish before another thread may see the copy. */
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
