/* The floor of the crowd: a game that keeps all its state in one flat arena. */
#ifndef VARVE_BENCHMARKS_FLOOR_ARENA_H
#define VARVE_BENCHMARKS_FLOOR_ARENA_H

#include "benchmarks/harness/trial.h"

bench_function arena_record, arena_rollback, arena_memory;

#endif
