/* A world with the model's types, behaviours and system, and a register of the hooks that have run in it.
 * Only hooks write the register, and nothing rolls it back, so it shows whether they pair. */
#ifndef VARVE_TESTS_MODEL_SCENE_VENUE_H
#define VARVE_TESTS_MODEL_SCENE_VENUE_H

#include "tests/model/scene/reference.h"

typedef struct open_life {
    varve_entity entity;
    role role;
    actor_stage stage;
} open_life;

/** The world points into it, so it must not move while it is open. */
typedef struct venue {
    varve_world *world;
    varve_component ids[ROLE_COUNT]; /**< SPARE's is null while it is unregistered */
    varve_component steps, buffer;   /**< the resource, and a local type */
    bool has_behaviour[ROLE_COUNT];

    open_life lives[2 * MOST_ACTORS * ROLE_COUNT];
    size_t life_count;
    size_t hooks;      /**< that have run */
    bool is_unpaired;  /**< the call under way does not promise to pair them */
    bool do_vandalise; /**< lifecycle hooks write all over the world, which the call must undo */
} venue;

/** Room for a value of any role. */
typedef struct role_value {
    int32_t number;
    varve_string note;
    char text[16];
} role_value;

const void *role_value_make(role_value *room, role which, int32_t number);

void venue_open(venue *place, const varve_world_desc *desc);

/** Makes an empty world `like` another, with no scene. */
void venue_open_like(venue *place, const venue *like, varve_world_desc desc);

varve_component venue_register(venue *place, role which);
varve_status venue_set_behaviour(venue *place, role which);
int32_t venue_number(const venue *place, varve_entity entity, role which);
int32_t venue_steps(const venue *place);

/** Fills in the register from the world, after a call that does not pair hooks. */
void venue_trust_world(venue *place);

/** Compares the world with the reference and with the register. A scene that may be behind can have any
 * stages, so long as its hooks have reached the same. */
void venue_compare(venue *place, cast *expected, bool may_be_behind);

#endif
