/* The callbacks of a world's observers of queries, which matchers.c installs with the first of them.
 *
 * A matcher is the terms of one such observer. It remembers no entity: whether one has begun or ceased to
 * match follows from what it has now and from what the call changes. So a restore costs a matcher nothing.
 * That needs every change to be heard as it is made, which is why a callback may not toggle what a matcher
 * follows. */
#ifndef VARVE_CORE_WORLD_MATCHERS_H
#define VARVE_CORE_WORLD_MATCHERS_H

#include "core/world/callback_list.h"
#include "core/world/transitions.h"

typedef struct varve_matchers {
    /* An entity has been born (VARVE_ON_ENTER), or is about to die (VARVE_ON_LEAVE). */
    void (*hear_life)(varve_world *world, uint32_t event, varve_entity entity);
    /* All that one call changes in one entity is about to happen (VARVE_ON_LEAVE), or has (VARVE_ON_ENTER).
     */
    void (*hear_changes)(varve_world *world, const varve_transition *changes, size_t count, uint32_t event);

    /* A component whose switch is followed has been toggled. On a worker thread this is only noted, in room
     * that `reserve_toggles` made, until `hear_noted_toggles`. Both others are false if there is no room. */
    void (*hear_toggle)(varve_world *world, varve_entity entity, varve_component component);
    bool (*reserve_toggles)(varve_world *world, varve_component component);
    bool (*can_note_toggle)(const varve_world *world, varve_entity entity, varve_component component);
    void (*hear_noted_toggles)(varve_world *world);

    /* Adds what a matcher follows to the observers' masks. */
    void (*note_interest)(varve_world *world, const varve_callback *observer);
    /* Frees the matcher of an observer that is about to end. */
    void (*release)(varve_world *world, varve_callback *observer);
    /* Some observer with a term for this component, or NULL. */
    varve_callback *(*naming)(const varve_world *world, varve_component component);
    void (*discard)(varve_world *world);
} varve_matchers;

#endif
