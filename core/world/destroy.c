/* varve_destroy: a short path for a death that has no consequences, and the lifecycle for any other. */
#include "core/world/lifecycle.h"
#include "storage/sparse_values.h"

typedef varve_status destroyer(varve_world *world, varve_entity root);

static VARVE_NEVER_INLINE varve_status destroy_with(varve_world *world, varve_entity entity,
                                                    destroyer *destroy) {
    varve_status status = varve_world_begin(world, "destroy an entity");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, entity)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, destroy(world, entity));
}

static varve_status destroy_general(varve_world *world, varve_entity entity) {
    return destroy_with(world, entity, varve_subtree_destroy);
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
    return varve_row_kill(storage, entity, location);
}

/* The short path for a live entity that nothing watches or refers to. */
VARVE_ALWAYS_INLINE varve_status destroy_unwatched(varve_world *world, varve_entity entity,
                                                   uint32_t location) {
    varve_storage *storage = &world->storage;
    if (VARVE_UNLIKELY(varve_table_at(storage, location)->owns) ||
        VARVE_UNLIKELY(varve_is_linked(&storage->index, varve_slot(entity)))) {
        return destroy_general(world, entity);
    }
    const uint32_t sparse_count = varve_sparse_count(storage, varve_slot(entity));
    return VARVE_UNLIKELY(sparse_count > 0) ? destroy_with_sparse(world, entity, location, sparse_count)
                                            : varve_row_kill(storage, entity, location);
}

/* Any entity may be a target, so a world with references asks their indexes before it takes the short path.
 */
static VARVE_NEVER_INLINE varve_status destroy_after_asking(varve_world *world, varve_entity entity,
                                                            uint32_t location) {
    const varve_table *table = varve_table_at(&world->storage, location);
    if (table->owns || (varve_death_may_be_watched(world, table) && varve_death_is_watched(world, table))) {
        return destroy_general(world, entity);
    }
    return varve_deaths_may_clean_up(world, &(varve_entity){entity}, 1)
               ? destroy_with(world, entity, varve_subtree_destroy_as_list)
               : destroy_unwatched(world, entity, location);
}

varve_status varve_destroy(varve_world *world, varve_entity entity) {
    if (VARVE_UNLIKELY(!world) || VARVE_UNLIKELY(varve_host_is_busy(varve_world_host(world)))) {
        return destroy_general(world, entity);
    }
    const uint32_t location = varve_world_locate(world, entity);
    if (VARVE_UNLIKELY(!varve_is_live(location))) {
        return destroy_general(world, entity);
    }
    if (VARVE_UNLIKELY(world->storage.references) ||
        varve_death_may_be_watched(world, varve_table_at(&world->storage, location))) {
        return destroy_after_asking(world, entity, location);
    }
    return destroy_unwatched(world, entity, location);
}
