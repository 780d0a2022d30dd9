#include "storage/stream.h"

#include "storage/memory.h"

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(VARVE_ADDRESS_SANITIZER) && !defined(__EMSCRIPTEN__)

#include <emmintrin.h>

/* Under this, the ragged ends cost more than the middle saves. */
enum {
    LEAST_STREAMED = 2048
};

void varve_stream(void *to, const void *from, size_t size) {
    char *target = to;
    const char *source = from;
    if (size >= LEAST_STREAMED) {
        const size_t head = (size_t)(0 - (uintptr_t)target) % VARVE_CACHE_LINE;
        memcpy(target, source, head);
        target += head, source += head, size -= head;
        for (; size >= VARVE_CACHE_LINE;
             target += VARVE_CACHE_LINE, source += VARVE_CACHE_LINE, size -= VARVE_CACHE_LINE) {
            varve_prefetch((const void *)((uintptr_t)source + 8 * VARVE_CACHE_LINE));
            for (int part = 0; part < 4; part++) {
                _mm_stream_si128((__m128i *)(void *)target + part,
                                 _mm_loadu_si128((const __m128i *)(const void *)source + part));
            }
        }
    }
    memcpy(target, source, size);
}

void varve_stream_finish(void) {
    _mm_sfence();
}

#else

void varve_stream(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
}

void varve_stream_finish(void) {
}

#endif
