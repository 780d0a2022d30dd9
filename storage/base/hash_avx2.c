/* xxHash picks its vector path when it is compiled, so the build lets this file use AVX2 on x86-64. */
#include "storage/base/hash.h"

#ifdef VARVE_HAS_AVX2_HASH
/* Long inputs mostly follow one another in memory that is cold, for which its own distance is too short. */
#define XXH_PREFETCH_DIST 4096
#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t varve_hash_avx2(const void *bytes, size_t size) {
    return XXH3_64bits(bytes, size);
}
#endif
