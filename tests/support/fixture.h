/* A world on a counting allocator, with the usual component types. Closing it fails the test if the world is
 * invalid, or if a byte or an owned value is left afterwards. */
#ifndef VARVE_TESTS_FIXTURE_H
#define VARVE_TESTS_FIXTURE_H

#include "tests/support/check.h"
#include "tests/support/counter.h"
#include "tests/support/ledger.h"

#include <criterion/criterion.h>

typedef struct Position {
    float x, y;
} Position;

typedef struct Velocity {
    float x, y;
} Velocity;

/** Its initial value is FULL_HEALTH. */
typedef struct Health {
    int32_t points;
} Health;

/** Registered with VARVE_TRACK_ROWS. */
typedef struct Score {
    int32_t points;
} Score;

typedef struct Target {
    varve_entity entity;
} Target;

/** Registered with VARVE_LOCAL. */
typedef struct Buffer {
    int32_t handle;
} Buffer;

enum {
    FULL_HEALTH = 100,
    TINY_CHUNK = VARVE_MIN_CHUNK_SIZE, /**< a row or a few */
    SMALL_CHUNK = 1024,                /**< tens of rows */
};

/** The world points into it, so it must not move while it is open. */
typedef struct fixture {
    varve_world *world; /**< a test that destroys it sets this to NULL */
    size_t chunk_size;
    counter memory;
    ledger tokens;
    varve_component position, velocity, health, score, target, buffer, owned;
    varve_component enemy, frozen; /**< the tags Enemy and Frozen */
} fixture;

/** Chunk size 0 is the default. */
void fixture_open(fixture *f, size_t chunk_size);
void fixture_close(fixture *f);

/** An empty world `like` the fixture's, on the same allocator and chunk size, for the caller to destroy. */
varve_world *fixture_twin(fixture *f);

/** Runs the body on a fresh fixture for tiny, small and default chunks. */
void fixture_run(void (*body)(fixture *f));

/** `WORLD_TEST(suite, name) { ... }` is a test that fixture_run runs, with `fixture *f` in scope. */
#define WORLD_TEST(suite, name)                    \
    static void suite##_##name##_body(fixture *f); \
    Test(suite, name) {                            \
        fixture_run(suite##_##name##_body);        \
    }                                              \
    static void suite##_##name##_body(fixture *f)

#endif
