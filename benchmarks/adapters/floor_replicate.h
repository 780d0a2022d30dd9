/* The floor of `replicate`: each client has its own copy of what it sees, which is compared every tick. */
#ifndef VARVE_BENCHMARKS_FLOOR_REPLICATE_H
#define VARVE_BENCHMARKS_FLOOR_REPLICATE_H

#include "benchmarks/harness/trial.h"

bench_function arena_replicate;

#endif
