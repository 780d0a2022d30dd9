/* What a world with a scene should hold, as one plain value. Saving it is a copy, and the stage of a
 * component is worked out from the hierarchy whenever it is asked for. */
#ifndef VARVE_TESTS_MODEL_SCENE_REFERENCE_H
#define VARVE_TESTS_MODEL_SCENE_REFERENCE_H

#include "tests/support/check.h"

/** The component types. Each holds a number, and has a behaviour. */
typedef enum role {
    COUNTER, /**< its task counts the frames */
    NOTE,    /**< it keeps its number in a string */
    LIGHT,   /**< it counts its physics ticks, and is the base of the next two */
    SPOT,
    RECT,
    SPARE, /**< its behaviour comes late, and it is unregistered and registered again */
    ROLE_COUNT
} role;

enum {
    MOST_ACTORS = 24,
};

typedef enum actor_stage {
    OUTSIDE,
    ADDED,
    SIMULATING
} actor_stage;

typedef struct actor {
    varve_entity entity, parent;
    bool is_disabled, is_prefab;
    bool has[ROLE_COUNT];
    int32_t numbers[ROLE_COUNT];
} actor;

typedef struct cast {
    actor actors[MOST_ACTORS];
    size_t count;
    varve_entity root;
    bool is_simulating;
    int32_t steps; /**< a resource that a system counts up */
} cast;

#define FOR_ACTORS(name, all) for (actor *name = (all)->actors; name != (all)->actors + (all)->count; name++)
#define FOR_ROLES(name) for (role name = COUNTER; name < ROLE_COUNT; name++)

/** NULL if the entity is not alive. */
actor *cast_find(cast *all, varve_entity entity);
actor *cast_add(cast *all, actor newcomer);
void cast_destroy(cast *all, varve_entity top);
void cast_set_root(cast *all, varve_entity root);

/** Whether an entity is `top` or one of its descendants. */
bool cast_is_under(cast *all, varve_entity entity, varve_entity top);
size_t cast_subtree_size(cast *all, varve_entity top);
bool cast_has_role(cast *all, role which);
actor_stage cast_stage(cast *all, const actor *who);

#endif
