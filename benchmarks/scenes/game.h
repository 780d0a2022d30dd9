/* The scene of `frame`: five kinds of actor, and the rules of seven systems.
 *
 * Three actors in eight are short-lived, and are replaced when they die. Another three catch fire
 * and burn for a few frames. Both happen once in GAME_CYCLE frames, so each frame 0.25% of the
 * world dies, 0.25% spawns, 0.25% gains a component and 0.25% loses one. These changes take effect
 * after the last system. No rule depends on the order of entities, so all libraries must reach the
 * state that game_check works out with no library at all. */
#ifndef VARVE_BENCHMARKS_GAME_H
#define VARVE_BENCHMARKS_GAME_H

#include "benchmarks/scenes/movers.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GAME_CYCLE = 150,
    GAME_BURN_FRAMES = 4,
    GAME_WARM_FRAMES = 4,
    GAME_TIMED_FRAMES = 12
};

typedef struct Acceleration {
    float x, y, z;
} Acceleration;

typedef struct Bounds {
    Position low, high;
} Bounds;

typedef struct Lifetime {
    int32_t frames;
    uint32_t seed;
} Lifetime;

typedef struct Fuse {
    int32_t frames;
} Fuse;

typedef struct Burning {
    int32_t frames;
} Burning;

typedef enum game_part {
    PART_POSITION,
    PART_VELOCITY,
    PART_ACCELERATION,
    PART_BOUNDS,
    PART_HEALTH,
    PART_LIFETIME,
    PART_FUSE,
    PART_BURNING,
    PART_COUNT,
} game_part;

/* One entity, outside any library. */
typedef struct game_actor {
    unsigned parts; /* a bit for each game_part that it has */
    Position position;
    Velocity velocity;
    Acceleration acceleration;
    Bounds bounds;
    Health health;
    Lifetime lifetime;
    Fuse fuse;
    Burning burning;
} game_actor;

typedef struct game_layout {
    const char *name;
    size_t offset; /* in game_actor */
    size_t size;
} game_layout;

extern const game_layout game_layouts[PART_COUNT];

static inline bool game_has(const game_actor *actor, game_part part) {
    return (actor->parts >> part & 1U) != 0;
}

static inline const void *game_value(const game_actor *actor, game_part part) {
    return (const char *)actor + game_layouts[part].offset;
}

game_actor game_first_actor(size_t index);
game_actor game_successor(const Lifetime *ended);

/* A world's digest is the sum of this over every component of every entity. Position, which all
 * have, ties a value to its owner. */
uint64_t game_digest(game_part part, const void *value, const Position *owner);
void game_check(const bench_trial *trial, uint64_t digest);

/* The systems, in order. The second is `advance`. */

static inline void game_accelerate(Velocity *velocity, const Acceleration *acceleration) {
    velocity->x += acceleration->x * TIME_STEP;
    velocity->y += acceleration->y * TIME_STEP;
    velocity->z += acceleration->z * TIME_STEP;
}

static inline void game_bound(Bounds *bounds, const Position *position) {
    Bounds around = {{position->x - 1, position->y - 1, position->z},
                     {position->x + 1, position->y + 1, position->z + 2}};
    *bounds = around;
}

/* For those that are not burning. */
static inline void game_heal(Health *health) {
    health->current += health->current < health->maximum;
}

/* True when Burning is to be removed. */
static inline bool game_burn(Health *health, Burning *burning) {
    health->current -= 5;
    return --burning->frames == 0;
}

/* True when Burning is to be added, with GAME_BURN_FRAMES to go. */
static inline bool game_ignite(Fuse *fuse) {
    if (--fuse->frames > 0) {
        return false;
    }
    fuse->frames = GAME_CYCLE;
    return true;
}

/* True when the entity is to be destroyed, and its successor spawned. */
static inline bool game_age(Lifetime *lifetime) {
    return --lifetime->frames == 0;
}

#ifdef __cplusplus
}
#endif

#endif
