/* The floor of `delta`: the XOR of two frames of a flat arena, and zstd. */
#ifndef VARVE_BENCHMARKS_FLOOR_DELTA_H
#define VARVE_BENCHMARKS_FLOOR_DELTA_H

#include "benchmarks/harness/trial.h"

bench_function arena_delta;

#endif
