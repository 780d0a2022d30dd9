/* The movers again, with a Velocity that is sparse or toggled. A tenth of them are singled out at random: to
 * have the sparse one, or to have the toggled one switched off. */
#ifndef VARVE_BENCHMARKS_JOINS_H
#define VARVE_BENCHMARKS_JOINS_H

#include "benchmarks/scenes/movers.h"

static inline bool is_singled_out(size_t index) {
    uint64_t hash = (index + 1) * 0x9e3779b97f4a7c15U;
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93U;
    return (hash >> 32) % 10 == 0;
}

/* The entity has been advanced in every pass, or never. */
static inline void joins_check(const bench_trial *trial, size_t index, const Position *position, bool moves) {
    const Velocity velocity = velocity_of(index);
    movers_check(trial, index, position, &velocity, moves ? trial->pass : 0);
}

#endif
