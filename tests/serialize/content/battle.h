/* A world of status effects, whose types can be given any storage. What it holds does not depend on that. */
#ifndef VARVE_TESTS_SERIALIZE_CONTENT_BATTLE_H
#define VARVE_TESTS_SERIALIZE_CONTENT_BATTLE_H

#include "tests/support/fixture.h"

typedef struct Poison {
    int32_t damage;
    varve_entity source;
    varve_string label;
} Poison;

/** Flags for each type that can vary. Every entity has a Rank, which is in tables. */
typedef struct battle_flags {
    uint32_t poison, shield, stunned;
} battle_flags;

/** Those of the samples of version 2. */
#define BATTLE_MIXED ((battle_flags){VARVE_SPARSE | VARVE_TOGGLE, VARVE_TOGGLE, VARVE_SPARSE})

enum {
    BATTLE_SAMPLE_COUNT = 12
};

/** Rank and Shield are one int32_t each, and Stunned is a tag. */
typedef struct battle {
    varve_world *world;
    varve_component rank, poison, shield, stunned;
} battle;

battle battle_register(varve_world *world, battle_flags flags);

/** Adds that many entities, with distinct ranks from 0. Some have parents, and a few more come and go, so
 * that slots, numbers, rows and the sets' own orders all differ. Whatever can be switched is off in some. */
void battle_fill(const battle *field, int32_t count);

/** A hash of the values, references, parents and switches, by rank. It leaves out handles, order and storage.
 */
uint64_t battle_portrait(const battle *field, bool with_switches);

#endif
