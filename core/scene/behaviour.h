/* The behaviours of a world, ranked in the order in which one entity's hooks begin. A record stays where it
 * is until the world ends, and one whose type was unregistered serves the next type of that name. */
#ifndef VARVE_CORE_SCENE_BEHAVIOUR_H
#define VARVE_CORE_SCENE_BEHAVIOUR_H

#include "storage/memory.h"

#include <varve/behaviour.h>
#include <varve/component.h>

#define VARVE_LIFE_PREFIX "varve.Life."

typedef struct varve_scene varve_scene;

typedef struct varve_behaviour {
    varve_behaviour_desc desc;
    varve_component life;
    const varve_query *changed_lives;
    uint32_t depth; /* how many bases it has */
    uint32_t rank;
} varve_behaviour;

typedef struct varve_behaviours {
    VARVE_VECTOR(varve_behaviour *) ranked;
    VARVE_VECTOR(varve_behaviour *) by_id; /* under both its component's id and its life's */
} varve_behaviours;

static inline varve_behaviour *varve_behaviour_at(const varve_behaviours *behaviours, uint32_t id) {
    return id < behaviours->by_id.count ? behaviours->by_id.items[id] : NULL;
}

/* The behaviour of a component, or NULL. The scene may be NULL. */
const varve_behaviour *varve_behaviour_of(const varve_scene *scene, varve_component component);

/* Of the behaviours that have a life on this entity, the one ranked next after, or before, another. NULL
 * starts the walk and ends it. The entity may change or die between steps. */
const varve_behaviour *varve_behaviour_after(const varve_scene *scene, varve_entity entity,
                                             const varve_behaviour *other);
const varve_behaviour *varve_behaviour_before(const varve_scene *scene, varve_entity entity,
                                              const varve_behaviour *other);

/* Notes the entities in the scene that have a component and lack its life. */
void varve_behaviours_note_lifeless(varve_scene *scene);

void varve_behaviours_discard(varve_scene *scene);

/* Registers a type under a prefix and the desc's name. A former name gets the prefix too. */
varve_component varve_register_prefixed(varve_world *world, const char *prefix, varve_component_desc desc);

#endif
