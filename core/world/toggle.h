/* Switching components on and off. A VARVE_TOGGLE type's state is its switch: see storage/types/type.h. */
#ifndef VARVE_CORE_WORLD_TOGGLE_H
#define VARVE_CORE_WORLD_TOGGLE_H

#include "core/world/world.h"

/* Refuses a component that is unknown or lacks VARVE_TOGGLE. The error goes to `host`. */
varve_status varve_check_toggle(const varve_world *world, varve_host *host, varve_component component);

/* Whether toggling a component may make an entity enter or leave an observer's query. */
static inline bool varve_toggle_is_heard(const varve_world *world, varve_component component) {
    return varve_observers_want(&world->observers, VARVE_MATCHES_SWITCH, component.id);
}

/* Lets threads toggle a component of any entity that is alive now, since they may not allocate. Call it just
 * before they start, for each component that they may write. It does nothing for a type without a switch,
 * and otherwise takes time for each page of the index. False after reporting. */
static inline bool varve_toggle_reserve(varve_world *world, varve_component component) {
    varve_sparse_set *off = varve_off_set_of(&world->storage, component);
    return !off || (varve_sparse_set_reserve_all_pages(&world->storage, off) &&
                    (!varve_toggle_is_heard(world, component) ||
                     world->observers.matchers->reserve_toggles(world, component)));
}

/* Call this once those threads are done. It tells observers of queries what they toggled, and leaves the
 * observers' commands pending. */
static inline void varve_toggles_announce(varve_world *world) {
    if (world->observers.matchers) {
        world->observers.matchers->hear_noted_toggles(world);
    }
}

#endif
