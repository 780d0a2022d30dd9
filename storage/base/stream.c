#include "storage/base/stream.h"

#include "storage/base/memory.h"

#if (defined(__SSE2__) || defined(_M_X64)) && !defined(VARVE_ADDRESS_SANITIZER) && !defined(__EMSCRIPTEN__)

#include <emmintrin.h>

enum {
    LEAST_STREAMED = 2048, /* under this, the ragged ends cost more than the middle saves */
    LEAST_PREFETCHED = 256,
    NEAR_AHEAD = 8 * VARVE_CACHE_LINE,
    /* Asking only a little ahead upsets the hardware's prefetching, and is slower than not asking. */
    FAR_AHEAD = 8192
};

/* On these Xeons one core has so few streaming stores in flight that it is faster to fetch the lines ahead
 * and overwrite them. */
static bool streams_slowly(void) {
#if defined(__x86_64__) && !defined(_MSC_VER) && (defined(__clang__) || __GNUC__ >= 9)
    return __builtin_cpu_is("skylake-avx512") || __builtin_cpu_is("cascadelake");
#else
    return false;
#endif
}

VARVE_ALWAYS_INLINE void copy_lines(char *to, const char *from, size_t size, bool through_cache) {
    const size_t head = (size_t)(0 - (uintptr_t)to) % VARVE_CACHE_LINE;
    memcpy(to, from, head);
    to += head, from += head, size -= head;
    for (; size >= VARVE_CACHE_LINE;
         to += VARVE_CACHE_LINE, from += VARVE_CACHE_LINE, size -= VARVE_CACHE_LINE) {
        varve_prefetch((const void *)((uintptr_t)from + (through_cache ? NEAR_AHEAD : FAR_AHEAD)));
        if (through_cache) {
            varve_prefetch((const void *)((uintptr_t)to + NEAR_AHEAD));
        }
        for (int part = 0; part < 4; part++) {
            const __m128i bytes = _mm_loadu_si128((const __m128i *)(const void *)from + part);
            if (through_cache) {
                _mm_store_si128((__m128i *)(void *)to + part, bytes);
            } else {
                _mm_stream_si128((__m128i *)(void *)to + part, bytes);
            }
        }
    }
    memcpy(to, from, size);
}

void varve_stream(void *to, const void *from, size_t size) {
    if (size >= LEAST_PREFETCHED && streams_slowly()) {
        varve_prefetch_bytes(from, NEAR_AHEAD);
        varve_prefetch_bytes(to, NEAR_AHEAD);
        copy_lines(to, from, size, true);
    } else if (size >= LEAST_STREAMED) {
        copy_lines(to, from, size, false);
    } else {
        memcpy(to, from, size);
    }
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
