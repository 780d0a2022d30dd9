/* varve_destroy: a short path for a death that has no consequences, and the lifecycle for any other. */
#include "core/world/lifecycle.h"
#include "storage/sparse_values.h"

static VARVE_NEVER_INLINE varve_status destroy_general(varve_world *world, varve_entity entity) {
    varve_status status = varve_world_begin(world, "destroy an entity");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, varve_subtree_destroy(world, entity));
}

enum {
    FEW_SETS = 16 /* an entity with more sparse values than this takes the general path */
};

/* The rest of the short path for an entity with sparse values, if those are plain and unwatched too. */
static VARVE_NEVER_INLINE varve_status destroy_with_sparse(varve_world *world, varve_entity entity,
                                                           uint32_t location, uint32_t count) {
    varve_storage *storage = &world->storage;
    const uint32_t slot = varve_slot(entity);
    varve_sparse_set *sets[FEW_SETS];
    if (count > FEW_SETS) {
        return destroy_general(world, entity);
    }
    varve_sparse_set *const *next = storage->sparse_sets.items;
    for (uint32_t i = 0; i < count; i++) {
        while (!varve_sparse_has_slot(*next, slot)) {
            next++;
            assert(next < storage->sparse_sets.items + storage->sparse_sets.count);
        }
        const varve_type *type = (sets[i] = *next++)->type;
        if (type->owns || varve_observers_want(&world->observers, VARVE_DEATH_EVENTS, type->id) ||
            varve_removals_want(&world->removals, type->id)) {
            return destroy_general(world, entity);
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        varve_sparse_set_remove(storage, sets[i], entity);
    }
    varve_row_kill(storage, entity, location);
    return VARVE_OK;
}

/* Any entity may be a target, so a world with references asks their indexes before it takes the short path.
 */
static VARVE_NEVER_INLINE bool is_target(varve_world *world, varve_entity entity) {
    return varve_deaths_may_clean_up(world, &entity, 1);
}

varve_status varve_destroy(varve_world *world, varve_entity entity) {
    if (VARVE_UNLIKELY(!world || varve_host_is_busy(varve_world_host(world))) ||
        (VARVE_UNLIKELY(world->storage.references) && is_target(world, entity))) {
        return destroy_general(world, entity);
    }
    varve_storage *storage = &world->storage;
    const uint32_t location = varve_world_locate(world, entity);
    if (VARVE_UNLIKELY(!varve_is_live(location))) {
        return destroy_general(world, entity);
    }
    const varve_table *table = varve_table_at(storage, location);
    if (VARVE_UNLIKELY(table->owns || varve_is_linked(&storage->index, varve_slot(entity)) ||
                       (varve_death_may_be_watched(world, table) && varve_death_is_watched(world, table)))) {
        return destroy_general(world, entity);
    }
    const uint32_t sparse_count = varve_sparse_count(storage, varve_slot(entity));
    if (VARVE_UNLIKELY(sparse_count > 0)) {
        return destroy_with_sparse(world, entity, location, sparse_count);
    }
    varve_row_kill(storage, entity, location);
    return VARVE_OK;
}
