/* The floors: the same work with no library, on flat arrays.
 * They lie on huge pages, as a large varve world does, so that page size gives varve no lead. */
#include <string.h>

#include "benchmarks/adapters/adapters.h"
#include "benchmarks/adapters/floor_arena.h"
#include "benchmarks/adapters/floor_delta.h"
#include "benchmarks/adapters/floor_replicate.h"
#include "benchmarks/adapters/hash.h"
#include "benchmarks/scenes/movers.h"

static void iterate(bench_trial *trial) {
    Position *positions = movers_positions(trial);
    const Velocity *velocities = movers_velocities(trial);
    while (trial_next(trial)) {
        trial_start(trial);
        advance_all(positions, velocities, trial->entities);
        trial_stop(trial);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        movers_check(trial, i, &positions[i], &velocities[i], trial->pass);
    }
}

/* As many bytes as the handles and both components take. */
static size_t state_size(const bench_trial *trial) {
    return trial->entities * (sizeof(uint64_t) + sizeof(Position) + sizeof(Velocity));
}

static uint64_t *make_state(const bench_trial *trial) {
    uint64_t *words = trial_huge_array(trial, state_size(trial), 1);
    for (size_t i = 0; i < state_size(trial) / sizeof *words; i++) {
        words[i] = i;
    }
    return words;
}

static void copy(bench_trial *trial) {
    size_t size = state_size(trial);
    const uint64_t *state = make_state(trial);
    char *ring = trial_huge_array(trial, RING_SIZE, size);
    while (trial_next(trial)) {
        trial_start(trial);
        memcpy(ring + trial->pass % RING_SIZE * size, state, size);
        trial_stop(trial);
    }
    trial_check(trial, memcmp(ring + trial->pass % RING_SIZE * size, state, size) == 0, "the copy differs");
}

static void hash(bench_trial *trial) {
    uint64_t *state = make_state(trial);
    uint64_t previous = 0;
    while (trial_next(trial)) {
        state[0] = trial->pass;
        trial_start(trial);
        uint64_t checksum = XXH3_64bits(state, state_size(trial));
        trial_stop(trial);
        trial_check(trial, checksum != previous, "a write left the checksum as it was");
        previous = checksum;
    }
}

static void copy_and_hash(bench_trial *trial) {
    size_t size = state_size(trial);
    uint64_t *state = make_state(trial);
    char *ring = trial_huge_array(trial, RING_SIZE, size);
    uint64_t checksum = 0;
    while (trial_next(trial)) {
        state[0] = trial->pass;
        trial_start(trial);
        memcpy(ring + trial->pass % RING_SIZE * size, state, size);
        checksum = XXH3_64bits(state, size);
        trial_stop(trial);
    }
    trial_check(trial, XXH3_64bits(ring + trial->pass % RING_SIZE * size, size) == checksum,
                "the copy differs");
}

static const bench_task tasks[] = {
    {"iterate", iterate},
    {"snapshot", copy},
    {"restore", copy},
    {"restore-full", copy},
    {"checksum", hash},
    {"checksum-full", hash},
    {"save", copy_and_hash},
    {"load", copy_and_hash},
    {"crowd-record", arena_record},
    {"crowd-rollback", arena_rollback},
    {"crowd-memory", arena_memory},
    {"crowd-delta", arena_delta},
    {"replicate", arena_replicate},
    {NULL, NULL},
};

const bench_adapter adapter_floor = {
    BENCH_VERSION_OF(XXH_VERSION_MAJOR, XXH_VERSION_MINOR, XXH_VERSION_RELEASE), tasks, SIZE_MAX, NULL};
