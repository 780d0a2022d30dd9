/* A world's behaviours, ranked in the order in which their `added` and `begin` hooks run within one entity. A
 * behaviour's record never moves, and lasts until the world ends. If its type is unregistered, it is reused
 * for the next type of that name. */
#ifndef VARVE_CORE_SCENE_BEHAVIOUR_H
#define VARVE_CORE_SCENE_BEHAVIOUR_H

#include "core/world/setup.h"

#include <varve/behaviour.h>
#include <varve/observer.h>

#define VARVE_LIFE_PREFIX "varve.Life."

typedef struct varve_scene varve_scene;

typedef struct varve_behaviour {
    varve_behaviour_desc desc;
    varve_component life;
    const varve_query *changed_lives;
    uint32_t depth; /* how many bases it has */
    uint32_t rank;
    uint32_t build; /* of the module that set it, or 0 */
} varve_behaviour;

/* A behaviour whose memory is reserved, but which is not in use yet. */
typedef struct varve_behaviour_draft {
    varve_behaviour_desc desc;
    varve_component life;
    varve_behaviour *record;     /* newly allocated; NULL if the behaviour already has one */
    varve_observer observers[2]; /* those that were added for it */
} varve_behaviour_draft;

typedef struct varve_behaviours {
    VARVE_VECTOR(varve_behaviour *) ranked;
    VARVE_VECTOR(varve_behaviour *) by_id; /* under both its component's id and its life's */
    VARVE_VECTOR(varve_behaviour_draft) drafts;
    uint32_t version;   /* never 0; it moves when a type gets its first behaviour */
    uint64_t signature; /* the sum of the hashes of their Life types' names */
} varve_behaviours;

static inline varve_behaviour *varve_behaviour_at(const varve_behaviours *behaviours, uint32_t id) {
    return id < behaviours->by_id.count ? behaviours->by_id.items[id] : NULL;
}

/* The behaviour of a component, or NULL. The scene may be NULL. */
const varve_behaviour *varve_behaviour_of(const varve_scene *scene, varve_component component);

/* Iterate over the behaviours that have a life on an entity, forwards or backwards by rank. Pass NULL to
 * start; NULL is returned at the end. The entity may change or die between calls. */
const varve_behaviour *varve_behaviour_after(const varve_scene *scene, varve_entity entity,
                                             const varve_behaviour *other);
const varve_behaviour *varve_behaviour_before(const varve_scene *scene, varve_entity entity,
                                              const varve_behaviour *other);

/* Notes the entities in the scene that have a component and lack its life. */
void varve_behaviours_note_missing_lives(varve_scene *scene);

/* Clears the hooks of the old build's behaviours, and commits the drafts. It cannot fail. The scene may be
 * NULL. */
void varve_behaviours_reload(varve_scene *scene, varve_build_pair builds);

/* Cancels the drafts. The scene may be NULL. */
void varve_behaviours_drop_drafts(varve_scene *scene);

void varve_behaviours_discard(varve_scene *scene);

/* Puts a prefix before the desc's names, in the scratch arena; false after reporting. */
bool varve_prefix_names(varve_world *world, const char *prefix, varve_component_desc *desc);

/* Registers a type under a prefix and the desc's name. A former name gets the prefix too. */
varve_component varve_register_prefixed(varve_world *world, const char *prefix, varve_component_desc desc);

#endif
