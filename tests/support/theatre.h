/* A scene whose two component types, A and B, write each of their hooks into a script:
 *
 *     +door.A  added      >door.A  begin      <door.A  end      -door.A  removing
 *     *door.A  a task's step      [door.A  pre-physics      ]door.A  post-physics      ?door.A  receive
 *
 * A resumed beginning ends in an apostrophe. */
#ifndef VARVE_TESTS_THEATRE_H
#define VARVE_TESTS_THEATRE_H

#include "tests/support/fixture.h"

typedef struct Part {
    int32_t number;
} Part;

typedef struct theatre theatre;

/** The world points into it, so it must not move while it is open. */
struct theatre {
    varve_world *world;
    varve_component a, b;
    varve_component ping, pong; /**< event types; all four are a Part */
    varve_entity root;          /**< named "root", and with neither A nor B */
    char script[4096];

    /** Runs in every hook, after the script is written. In `receive`, true consumes. */
    bool (*direct)(theatre *t, const varve_hook *hook, char cue);
    /** The task. Without it there is none to be seen. */
    varve_wait (*act)(theatre *t, const varve_hook *hook);
    varve_entity chosen; /**< for those two */
    int count;
};

/** Sets the behaviours, and makes the root unless the scene is to be loaded or swapped in. */
void theatre_prepare(theatre *t, varve_world *world);
void theatre_open(theatre *t, varve_world *world);

/** The behaviour of A and B, for another type. */
varve_behaviour_desc theatre_behaviour(theatre *t, varve_component component);

/** A named entity with the components in `parts`, such as "AB", which then goes under a parent. */
varve_entity theatre_cast(theatre *t, const char *name, const char *parts, varve_entity parent);

/** The script so far, which it then forgets. It lasts until the next call. */
const char *theatre_take(theatre *t);

/** Steps by a quarter of a second each. */
void theatre_step(theatre *t, int frames);

#define CHECK_SCRIPT(t, expected) CHECK_TEXT(theatre_take(t), expected)

/** `SCENE_TEST(suite, name) { ... }` is a WORLD_TEST with an open `theatre *t`, and its `world`, in scope. */
#define SCENE_TEST(suite, name)                                                     \
    static void suite##_##name##_scene(fixture *f, theatre *t, varve_world *world); \
    WORLD_TEST(suite, name) {                                                       \
        static theatre t;                                                           \
        theatre_open(&t, f->world);                                                 \
        suite##_##name##_scene(f, &t, f->world);                                    \
    }                                                                               \
    static void suite##_##name##_scene(__attribute__((unused)) fixture *f, theatre *t, varve_world *world)

#endif
