/* XXH3, whose output is the same on every machine and in every version from 0.8.0. */
#ifndef VARVE_STORAGE_BASE_HASH_H
#define VARVE_STORAGE_BASE_HASH_H

#include <stddef.h>
#include <stdint.h>

/* Long inputs take the widest vector path that the processor has. */
uint64_t varve_hash(const void *bytes, size_t size);

/* varve_hash for processors with AVX2. Only varve_hash calls it. */
uint64_t varve_hash_avx2(const void *bytes, size_t size);

/* Hashes an ordered pair of numbers, whatever the byte order. */
uint64_t varve_hash_pair(uint64_t first, uint64_t second);

#endif
