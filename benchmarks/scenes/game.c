/* The actors of `frame`, and the plain model that says how it must end.
 * An actor follows from a seed, whose low three bits choose its kind. */
#include "benchmarks/scenes/game.h"

#include <string.h>

#define LAYOUT(type, member) \
    { #type, offsetof(game_actor, member), sizeof(type) }

const game_layout game_layouts[PART_COUNT] = {
    [PART_POSITION] = LAYOUT(Position, position),
    [PART_VELOCITY] = LAYOUT(Velocity, velocity),
    [PART_ACCELERATION] = LAYOUT(Acceleration, acceleration),
    [PART_BOUNDS] = LAYOUT(Bounds, bounds),
    [PART_HEALTH] = LAYOUT(Health, health),
    [PART_LIFETIME] = LAYOUT(Lifetime, lifetime),
    [PART_FUSE] = LAYOUT(Fuse, fuse),
    [PART_BURNING] = LAYOUT(Burning, burning),
};

enum {
    SCENERY = 1 << PART_POSITION | 1 << PART_BOUNDS,
    PARTICLE = 1 << PART_POSITION | 1 << PART_VELOCITY | 1 << PART_LIFETIME,
    PROJECTILE = PARTICLE | 1 << PART_ACCELERATION,
    WALKER = SCENERY | 1 << PART_VELOCITY | 1 << PART_HEALTH | 1 << PART_FUSE,
    FLYER = WALKER | 1 << PART_ACCELERATION,
};

static uint64_t scramble(uint64_t value) {
    value = (value ^ value >> 31) * 0x9E3779B97F4A7C15U;
    return value ^ value >> 29;
}

static game_actor actor_of(uint32_t seed, int32_t frames) {
    static const unsigned kinds[8] = {SCENERY,    SCENERY, PARTICLE, PARTICLE,
                                      PROJECTILE, WALKER,  WALKER,   FLYER};
    return (game_actor){
        .parts = kinds[seed % 8],
        .position = position_of(seed >> 3),
        .velocity = velocity_of(seed >> 3),
        .acceleration = {0, 0, -8},
        .health = health_of(seed >> 3),
        .lifetime = {frames, seed},
        .fuse = {frames},
    };
}

game_actor game_first_actor(size_t index) {
    uint64_t random = scramble(scramble(index + 1));
    return actor_of((uint32_t)random, 1 + (int32_t)((random >> 32) % GAME_CYCLE));
}

game_actor game_successor(const Lifetime *ended) {
    return actor_of(ended->seed + 8, GAME_CYCLE);
}

static uint64_t absorb(uint64_t digest, const void *value, size_t size) {
    for (size_t offset = 0; offset < size; offset += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)value + offset, sizeof word);
        digest = scramble(digest + word);
    }
    return digest;
}

uint64_t game_digest(game_part part, const void *value, const Position *owner) {
    return absorb(absorb(part + 1U, owner, sizeof *owner), value, game_layouts[part].size);
}

static void play_frame(game_actor *actor) {
    if (game_has(actor, PART_ACCELERATION)) {
        game_accelerate(&actor->velocity, &actor->acceleration);
    }
    if (game_has(actor, PART_VELOCITY)) {
        advance(&actor->position, &actor->velocity);
    }
    if (game_has(actor, PART_BOUNDS)) {
        game_bound(&actor->bounds, &actor->position);
    }
    if (game_has(actor, PART_HEALTH) && !game_has(actor, PART_BURNING)) {
        game_heal(&actor->health);
    }
    if (game_has(actor, PART_BURNING) && game_burn(&actor->health, &actor->burning)) {
        actor->parts &= ~(1U << PART_BURNING);
    }
    if (game_has(actor, PART_FUSE) && game_ignite(&actor->fuse)) {
        actor->parts |= 1U << PART_BURNING;
        actor->burning.frames = GAME_BURN_FRAMES;
    }
    if (game_has(actor, PART_LIFETIME) && game_age(&actor->lifetime)) {
        *actor = game_successor(&actor->lifetime);
    }
}

void game_check(const bench_trial *trial, uint64_t digest) {
    uint64_t expected = 0;
    for (size_t i = 0; i < trial->entities; i++) {
        game_actor actor = game_first_actor(i);
        for (uint32_t frame = 0; frame < trial->pass; frame++) {
            play_frame(&actor);
        }
        for (game_part part = 0; part < PART_COUNT; part++) {
            if (game_has(&actor, part)) {
                expected += game_digest(part, game_value(&actor, part), &actor.position);
            }
        }
    }
    trial_check(trial, digest == expected, "the world differs from the plain model's");
}
