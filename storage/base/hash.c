#include "storage/base/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t varve_hash(const void *bytes, size_t size) {
#ifdef VARVE_HAS_AVX2_HASH
    if (size > XXH3_MIDSIZE_MAX && __builtin_cpu_supports("avx2")) {
        return varve_hash_avx2(bytes, size);
    }
#endif
    return XXH3_64bits(bytes, size);
}

uint64_t varve_hash_pair(uint64_t first, uint64_t second) {
    XXH64_canonical_t pair[2];
    XXH64_canonicalFromHash(&pair[0], first);
    XXH64_canonicalFromHash(&pair[1], second);
    return XXH3_64bits(pair, sizeof pair);
}
