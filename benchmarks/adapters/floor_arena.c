/* A record or a restore is one memcpy, and a checksum is one XXH3. The arena has no spare capacity, which a
 * real game's would, so no flat design has less to copy. */
#include "benchmarks/adapters/floor_arena.h"

#include <string.h>

#include "benchmarks/adapters/floor_avx2.h"
#include "benchmarks/adapters/hash.h"
#include "benchmarks/scenes/crowd.h"
#include "benchmarks/scenes/netcode.h"

enum {
    PAGE_BYTES = 4096
};

typedef struct flat_arena {
    const bench_trial *trial;
    unsigned char *live;
    size_t size;
    size_t written; /* by each frame */
    unsigned char *ring;
    size_t ring_frames;
    size_t stride; /* between the ring's copies, each of which starts a page */
} flat_arena;

static void open_ring(void *state, size_t frames) {
    flat_arena *arena = state;
    arena->ring_frames = frames;
    /* Rounding up to a huge page would count against the floor where memory is measured. */
    arena->ring = arena->trial->workload->bytes ? trial_array(arena->trial, frames, arena->stride)
                                                : trial_huge_array(arena->trial, frames, arena->stride);
}

static unsigned char *copy_of(const flat_arena *arena, uint64_t frame) {
    return arena->ring + frame % arena->ring_frames * arena->stride;
}

/* Writes as many bytes as a frame of the crowd does. */
static void simulate(void *state, uint64_t frame) {
    (void)frame;
    const flat_arena *arena = state;
    for (size_t i = 0; i < arena->written; i++) {
        arena->live[i]++;
    }
}

static void record(void *state, uint64_t frame) {
    const flat_arena *arena = state;
    memcpy(copy_of(arena, frame), arena->live, arena->size);
}

static uint64_t checksum(void *state) {
    const flat_arena *arena = state;
#ifdef BENCH_HAS_AVX2_HASH
    if (__builtin_cpu_supports("avx2")) {
        return floor_hash_avx2(arena->live, arena->size);
    }
#endif
    return XXH3_64bits(arena->live, arena->size);
}

static void restore(void *state, uint64_t frame) {
    const flat_arena *arena = state;
    memcpy(arena->live, copy_of(arena, frame), arena->size);
}

static void run(bench_trial *trial, void (*measure)(bench_trial *, const netcode_game *)) {
    const crowd_plan plan = crowd_make_plan(trial);
    flat_arena arena = {.trial = trial,
                        .live = trial_huge_array(trial, plan.state_bytes, 1),
                        .size = plan.state_bytes,
                        .written = plan.written_bytes,
                        .stride = (plan.state_bytes + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES};
    measure(trial, &(netcode_game){&arena, open_ring, simulate, record, checksum, restore});
}

void arena_record(bench_trial *trial) {
    run(trial, netcode_measure_record);
}

void arena_rollback(bench_trial *trial) {
    run(trial, netcode_measure_rollback);
}

void arena_memory(bench_trial *trial) {
    run(trial, netcode_measure_memory);
}
