#include "storage/base/hash.h"

#if defined(__clang__) && defined(_M_ARM64)
#include <arm_neon.h> /* xxHash 0.8.1 expects it from <intrin.h>, where only Microsoft's has it */
#endif

#define XXH_INLINE_ALL
#include <xxhash.h>

#if XXH_VERSION_NUMBER < 800
#error "varve needs xxHash 0.8.0 or later: the output of XXH3 was not yet stable before"
#endif

#if defined(VARVE_HAS_AVX2_HASH) && defined(_MSC_VER)

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

/* __builtin_cpu_supports needs a runtime library that links for this ABI leave out. CPUID is too slow to run
 * for each hash. */
static int has_avx2(void) {
    return IsProcessorFeaturePresent(40); /* PF_AVX2_INSTRUCTIONS_AVAILABLE, which older SDKs lack */
}

#elif defined(VARVE_HAS_AVX2_HASH)

static int has_avx2(void) {
    return __builtin_cpu_supports("avx2");
}

#endif

uint64_t varve_hash(const void *bytes, size_t size) {
#ifdef VARVE_HAS_AVX2_HASH
    if (size > XXH3_MIDSIZE_MAX && has_avx2()) {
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
