/* Transitions: what a call is about to do to each entity, for the observers that need both sides of a change.
 * Those are observers of queries, of moves in the hierarchy, and of old values.
 *
 *     varve_transitions transitions = {0};
 *     varve_transitions_add(world, &transitions, event, entity, id);     prepare: for each change
 *     varve_transitions_announce(world, &transitions, VARVE_ON_LEAVE);   commit: before its other notices
 *     ...change the entities, with varve_notify for each component...
 *     varve_transitions_announce(world, &transitions, VARVE_ON_ENTER);   and after them
 *
 * A call that fails in between need do nothing. Deaths need no list, and a birth needs one only if the call
 * cannot use varve_birth_announce. In a world with no such observer the list stays empty, and transitions.c
 * is not linked. */
#ifndef VARVE_CORE_WORLD_TRANSITIONS_H
#define VARVE_CORE_WORLD_TRANSITIONS_H

#include "storage/types/type.h"

#include <varve/observer.h>

/* Events of a transition, beside the public ones. */
enum {
    /* A set through varve_value_replace, which hands the old value over. For VARVE_ON_SET it is copied. */
    VARVE_ON_REPLACE = 1 << 0,
    VARVE_ON_TOGGLE = 1 << 1,
};

typedef struct varve_transition {
    varve_entity entity;
    uint32_t event; /* an add, set, remove, toggle or reparent; or VARVE_ON_ENTER for a birth */
    const varve_type *type;
    varve_entity old_parent;
} varve_transition;

/* Zero is an empty list. Its memory is scratch. */
typedef struct varve_transitions {
    varve_transition *items;
    size_t count;
    size_t capacity;
    bool needs_sort; /* option: an entity's changes are not added together, so announce them by slot */
} varve_transitions;

typedef struct varve_transition_hooks {
    bool (*add)(varve_world *world, varve_transitions *list, uint32_t event, varve_entity entity,
                uint32_t id);
    void (*announce)(varve_world *world, varve_transitions *list, uint32_t event);
    /* Takes over a value that is being replaced, or returns false if nobody wants it. */
    bool (*take_old_value)(varve_world *world, varve_entity entity, const varve_type *type, void *value);
    void (*release_old_values)(varve_world *world); /* varve_world_end calls this if there are any */
} varve_transition_hooks;

/* Notes one change to an entity that survives the call, or that is not alive yet. The event is VARVE_ON_ADD,
 * _REMOVE, _SET or _REPLACE with the id of a component or a switch; or VARVE_ON_REPARENT, or VARVE_ON_ENTER
 * for a birth, with id 0. False after reporting. */
bool varve_transitions_add(varve_world *world, varve_transitions *list, uint32_t event, varve_entity entity,
                           uint32_t id);

void varve_transitions_announce(varve_world *world, varve_transitions *list, uint32_t event);

/* Installs the hooks. */
void varve_transitions_open(varve_world *world);

/* The value that an entity had before the set that is being announced, or NULL. */
const void *varve_old_value(const varve_world *world, varve_entity entity, uint32_t id);

#endif
