/* The scene of most workloads: entities with a Position and a Velocity.
 *
 * Every value follows from the entity's index, and every step is exact in a float, so a result is
 * checked by comparing it with a formula. All libraries inline the same arithmetic from here. */
#ifndef VARVE_BENCHMARKS_MOVERS_H
#define VARVE_BENCHMARKS_MOVERS_H

#include "benchmarks/harness/trial.h"

#ifdef __cplusplus
extern "C" {
#endif

#define TIME_STEP (1.0F / 64)

enum {
    MOST_TAGS = 12,
    RING_SIZE = 8
};

typedef struct Position {
    float x, y, z;
} Position;

typedef struct Velocity {
    float x, y, z;
} Velocity;

typedef struct Health {
    int32_t current, maximum;
} Health;

static inline Position position_of(size_t index) {
    Position position = {(float)(int)(index % 1024), (float)(int)(index / 1024 % 1024), 0};
    return position;
}

static inline Velocity velocity_of(size_t index) {
    Velocity velocity = {(float)(int)(1 + index % 4), -1, 2};
    return velocity;
}

static inline Health health_of(size_t index) {
    Health health = {(int32_t)(index % 100), 100};
    return health;
}

/* Entities are dealt into this many archetypes in turn. The bits of an archetype's number are its tags. */
static inline size_t movers_archetypes(const bench_trial *trial) {
    return trial->workload->archetypes ? trial->workload->archetypes : (size_t)1 << trial->workload->tags;
}

static inline size_t next_archetype(size_t archetype, size_t archetypes) {
    return archetype + 1 < archetypes ? archetype + 1 : 0;
}

static inline void advance(Position *position, const Velocity *velocity) {
    position->x += velocity->x * TIME_STEP;
    position->y += velocity->y * TIME_STEP;
    position->z += velocity->z * TIME_STEP;
}

static inline void advance_all(Position *__restrict positions, const Velocity *__restrict velocities,
                               size_t count) {
    for (size_t i = 0; i < count; i++) {
        advance(&positions[i], &velocities[i]);
    }
}

/* Workloads that write single entities put the number of the pass in z, which is what this counts. */
static inline size_t count_written(const Position *positions, size_t count, uint32_t pass) {
    uint32_t written = 0;
    for (size_t i = 0; i < count; i++) {
        written += positions[i].z == (float)pass;
    }
    return written;
}

typedef struct bench_range {
    size_t first, count;
} bench_range;

/* One part in so many of the entities; each pass gets the next. */
bench_range movers_share(const bench_trial *trial, size_t parts);
/* Shuffles handles of up to eight bytes, in the same way for every library. */
void movers_shuffle(const bench_trial *trial, void *handles, size_t size);
/* Every entity's first values, as arrays. */
Position *movers_positions(const bench_trial *trial);
Velocity *movers_velocities(const bench_trial *trial);

/* The entity has both values, and has been advanced so many times. */
void movers_check(const bench_trial *trial, size_t index, const Position *position, const Velocity *velocity,
                  uint32_t steps);
/* The sum is that of every entity's first x, over every pass. */
void movers_check_sum(const bench_trial *trial, int64_t sum);
/* A rollback that starts one frame later than the last found the same checksums for the frames that
 * they share. Keeps these in previous. */
void movers_check_replay(const bench_trial *trial, const uint64_t *checksums, uint64_t *previous);

#ifdef __cplusplus
}
#endif

#endif
