/* XXH3 with AVX2, as varve uses it, however the system's xxHash was built. */
#ifndef VARVE_BENCHMARKS_FLOOR_AVX2_H
#define VARVE_BENCHMARKS_FLOOR_AVX2_H

#include <stddef.h>
#include <stdint.h>

/* Exists with BENCH_HAS_AVX2_HASH. The caller checks that the processor has AVX2. */
uint64_t floor_hash_avx2(const void *bytes, size_t size);

#endif
