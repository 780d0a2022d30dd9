/* xxHash picks its vector path when it is compiled, so the build gives this file -mavx2 on x86-64. */
#include "benchmarks/adapters/floor_avx2.h"

#ifdef BENCH_HAS_AVX2_HASH
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t floor_hash_avx2(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
#endif
