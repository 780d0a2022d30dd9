/* The matchers of a world, filed under the components that they follow. matchers.c keeps the index, and
 * matcher_notices.c searches it. */
#ifndef VARVE_CORE_WORLD_MATCHER_INDEX_H
#define VARVE_CORE_WORLD_MATCHER_INDEX_H

#include "core/world/world.h"

enum {
    VARVE_HIDDEN_TAGS = 2 /* VARVE_PREFAB and VARVE_DISABLED, which are excluded unless a term names them */
};

typedef struct varve_matcher {
    varve_callback *observer;
    uint32_t events;
    uint64_t search; /* the last one that considered it */
    uint32_t term_count;
    varve_term terms[VARVE_MAX_TERMS + VARVE_HIDDEN_TAGS];
} varve_matcher;

typedef struct varve_follower {
    varve_matcher *matcher;
    uint32_t reasons; /* VARVE_MATCHES_ bits */
} varve_follower;

/* What is known of one component. Id 0 lists the matchers that an entity with no components can satisfy. */
typedef struct varve_followed {
    VARVE_VECTOR(varve_follower) followers;
    VARVE_VECTOR(uint64_t) toggled; /* a bit for each slot that worker threads have left in the other state */
    varve_atomic has_toggled;
} varve_followed;

typedef struct varve_matcher_index {
    varve_matchers hooks;
    VARVE_VECTOR(varve_followed) by_id;
    VARVE_VECTOR(varve_transition) toggles; /* of one entity; has room for one of each id */
    uint64_t search;
    varve_atomic has_toggled;
} varve_matcher_index;

static inline varve_matcher_index *varve_matcher_index_of(const varve_world *world) {
    return (varve_matcher_index *)(void *)world->observers.matchers;
}

/* Adds an observer with a copy of these terms. Its desc has been checked. The id is 0 after reporting. */
varve_observer varve_matchers_add(varve_world *world, const varve_matcher *terms,
                                  const varve_observer_desc *desc);

/* The callbacks of the same names in varve_matchers. */
void varve_matchers_hear_life(varve_world *world, uint32_t event, varve_entity entity);
void varve_matchers_hear_changes(varve_world *world, const varve_transition *changes, size_t count,
                                 uint32_t event);
void varve_matchers_hear_toggle(varve_world *world, varve_entity entity, varve_component component);
bool varve_matchers_reserve_toggles(varve_world *world, varve_component component);
bool varve_matchers_can_note_toggle(const varve_world *world, varve_entity entity, varve_component component);
void varve_matchers_hear_noted_toggles(varve_world *world);

#endif
