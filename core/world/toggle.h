/* Switching components on and off. A VARVE_TOGGLE type's state is its switch: see storage/types/type.h. */
#ifndef VARVE_CORE_WORLD_TOGGLE_H
#define VARVE_CORE_WORLD_TOGGLE_H

#include "core/world/world.h"

/* Refuses a component that is unknown or lacks VARVE_TOGGLE. The error goes to `host`. */
varve_status varve_check_toggle(const varve_world *world, varve_host *host, varve_component component);

/* Lets threads toggle a component of any entity that is alive now, since they may not allocate. Call it just
 * before they start, for each component that they may write. It does nothing for a type without a switch,
 * and otherwise takes time for each page of the index. False after reporting. */
static inline bool varve_toggle_reserve(varve_world *world, varve_component component) {
    varve_sparse_set *off = varve_off_set_of(&world->storage, component);
    return !off || varve_sparse_set_reserve_all_pages(&world->storage, off);
}

#endif
