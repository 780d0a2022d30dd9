/* varve_destroy: a short path for a death that has no consequences, and the lifecycle for any other. */
#include "core/world/lifecycle.h"
#include "storage/rows.h"

static VARVE_NEVER_INLINE varve_status destroy_general(varve_world *world, varve_entity entity) {
    varve_status status = varve_world_begin(world, "destroy an entity");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, varve_subtree_destroy(world, entity));
}

varve_status varve_destroy(varve_world *world, varve_entity entity) {
    if (VARVE_UNLIKELY(!world || varve_host_is_busy(varve_world_host(world)))) {
        return destroy_general(world, entity);
    }
    varve_storage *storage = &world->storage;
    const uint32_t location = varve_world_locate(world, entity);
    if (VARVE_UNLIKELY(!varve_is_live(location))) {
        return destroy_general(world, entity);
    }
    const varve_table *table = varve_table_at(storage, location);
    if (VARVE_UNLIKELY(table->owns || varve_slot_has_extras(storage, varve_slot(entity)) ||
                       (varve_death_may_be_watched(world, table) && varve_death_is_watched(world, table)))) {
        return destroy_general(world, entity);
    }
    varve_row_kill(storage, entity, location);
    return VARVE_OK;
}
