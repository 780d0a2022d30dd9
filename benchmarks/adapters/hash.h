/* XXH3 for the floor and the peers, on the widest vector path that the processor has. */
#ifndef VARVE_BENCHMARKS_HASH_H
#define VARVE_BENCHMARKS_HASH_H

#include <xxhash.h>

#ifdef BENCH_HAS_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* redirects XXH3_64bits */
#endif

#endif
