/* Releasing values and entities, for the calls that edit and destroy. A restore needs only lifecycle.c. */
#include "core/world/lifecycle.h"
#include "storage/sparse_values.h"

void varve_value_release(varve_world *world, varve_entity entity, const varve_type *type, void *heir) {
    const varve_component component = {type->id};
    void *value = (void *)varve_get(world, entity, component);
    assert(value);
    varve_removals_record(world, type->id, entity);
    if (heir) {
        varve_type_relocate(type, heir, value, 1);
    } else {
        varve_type_destroy(varve_world_host(world), type, value, 1);
    }
    if (varve_type_is_sparse(type)) {
        varve_sparse_set_remove(&world->storage, varve_sparse_set_of(&world->storage, component), entity);
    }
    varve_switch_drop(&world->storage, component, varve_slot(entity));
}

void varve_value_replace(varve_world *world, varve_entity entity, const varve_type *type,
                         const void *staged) {
    const varve_component component = {type->id};
    void *value = varve_get_mut(world, entity, component);
    assert(value && value != staged);
    const bool is_kept = world->observers.old_values &&
                         world->observers.transitions->take_old_value(world, entity, type, value);
    if (type->owns && !is_kept) {
        varve_type_destroy(varve_world_host(world), type, value, 1);
        value = varve_get_mut(world, entity, component); /* the hook may have taken a mark */
    }
    varve_type_relocate(type, value, staged, 1);
}

static void destroy_cells(varve_storage *storage, uint32_t location, uint32_t spared) {
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_table *table = varve_table_of(chunk);
    for (uint32_t i = 1; table->owns && i < table->column_count; i++) {
        if (table->types[i]->owns && table->columns[i].id != spared) {
            varve_type_destroy(&storage->host, table->types[i],
                               varve_detail_cell(chunk, &table->columns[i], varve_row_at(location)), 1);
        }
    }
}

void varve_death_release_values(varve_world *world, varve_entity entity) {
    varve_removals_record_death(world, entity);
    varve_sparse_values_release(&world->storage, entity, 0, false);
    destroy_cells(&world->storage, varve_world_locate(world, entity), 0);
}

void varve_death_release(varve_world *world, varve_entity entity, uint32_t spared) {
    varve_storage *storage = &world->storage;
    const uint32_t slot = varve_slot(entity), location = varve_world_locate(world, entity);
    assert(varve_is_live(location) && !varve_links_of(&storage->index, slot)->first_child);
    if (varve_removals_have_readers(&world->removals)) {
        varve_removals_record_death(world, entity);
    }
    if (varve_parent_slot(&storage->index, slot)) {
        varve_links_detach(&storage->index, slot);
        varve_world_relinked(world, slot);
    }
    if (VARVE_UNLIKELY(varve_sparse_count(storage, slot) > 0)) {
        varve_sparse_values_release(storage, entity, spared, false);
    }
    const varve_table *table = varve_table_at(storage, location);
    if (!table->doomed) {
        if (table->owns) {
            destroy_cells(storage, location, spared);
        }
        varve_row_kill(storage, entity, location);
    }
}
