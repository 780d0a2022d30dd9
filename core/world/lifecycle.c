#include "core/world/lifecycle.h"

#include "storage/sparse_values.h"

bool varve_death_is_watched(const varve_world *world, const varve_table *table) {
    if (!varve_death_may_be_watched(world, table)) {
        return false;
    }
    /* Column 0 has id 0, which stands for the watchers of any entity. */
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (varve_observers_want(&world->observers, VARVE_DEATH_EVENTS, table->columns[i].id) ||
            varve_removals_has_log(&world->removals, table->columns[i].id)) {
            return true;
        }
    }
    return false;
}

/* ---- Announcing ---- */

/* Not a walk, which goes by the slot's count of values: an observer may flip one of its switches. */
static void notify_sparse(varve_world *world, uint32_t event, varve_entity entity) {
    const varve_storage *storage = &world->storage;
    if (world->observers.list.count == 0 || varve_sparse_count(storage, varve_slot(entity)) == 0) {
        return;
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        if (varve_sparse_has_slot(storage->sparse_sets.items[i], varve_slot(entity))) {
            varve_notify(world, event, entity, storage->sparse_sets.items[i]->type->id);
        }
    }
}

void varve_birth_announce(varve_world *world, varve_entity entity) {
    const varve_table *table = varve_entity_table(world, entity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_notify(world, VARVE_ON_ADD, entity, table->columns[i].id);
    }
    notify_sparse(world, VARVE_ON_ADD, entity);
    varve_notify_life(world, VARVE_ON_ENTER, entity);
}

void varve_death_announce(varve_world *world, varve_entity entity) {
    const varve_table *table = varve_entity_table(world, entity);
    if (!varve_filter_has_deaths(world->observers.filter.deaths, table) &&
        varve_sparse_count(&world->storage, varve_slot(entity)) == 0) {
        return;
    }
    varve_notify_life(world, VARVE_ON_LEAVE, entity);
    varve_notify_destroy(world, entity);
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_notify(world, VARVE_ON_REMOVE, entity, table->columns[i].id);
    }
    notify_sparse(world, VARVE_ON_REMOVE, entity);
}

/* ---- Releasing ---- */

void varve_switch_on(varve_world *world, varve_entity entity, const varve_type *switch_type) {
    varve_storage *storage = &world->storage;
    varve_sparse_set *off = storage->registry.items[switch_type->id].sparse;
    assert(switch_type->is_switch);
    if (varve_sparse_has_slot(off, varve_slot(entity))) {
        varve_sparse_set_remove(storage, off, entity);
        const varve_component switched = varve_switched_by(storage, switch_type);
        if (varve_has(world, entity, switched)) {
            varve_get_mut(world, entity, switched);
        }
    }
}

void varve_sparse_values_release(varve_storage *storage, varve_entity entity, uint32_t spared,
                                 bool only_local) {
    for (varve_sparse_walk walk = varve_sparse_walk_of(storage, entity); varve_sparse_walk_next(&walk);) {
        if (!only_local || varve_type_is_local(walk.type)) {
            varve_type_destroy(&storage->host, walk.type, walk.value, walk.type->id != spared);
            varve_sparse_set_remove(storage, walk.set, entity);
        }
    }
}

void varve_death_release_local(varve_world *world, varve_entity entity) {
    varve_removals_record_death(world, entity);
    varve_sparse_values_release(&world->storage, entity, 0, true);
}
