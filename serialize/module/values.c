/* Converting a world's values to the new records of their types. A table in which a layout changes is
 * replaced by a new one. Both exist until the commit, with the new one empty. */
#include "serialize/module/reload.h"
#include "serialize/snapshot/snapshot.h"
#include "storage/rows.h"
#include "storage/transplant.h"

static varve_status status_of(const varve_reload *reload) {
    return varve_workspace_status(&reload->binder.space);
}

static varve_retype *retype_at(const varve_reload *reload, const varve_table *table, uint32_t column) {
    return reload->by_id[table->columns[column].id];
}

static bool is_converted(const varve_retype *retype) {
    return retype && retype->change == VARVE_TYPE_CONVERTED;
}

/* ---- Reserving ---- */

/* Replaces *values with converted ones. `entities` name the rows in messages, and may be NULL. */
static varve_status convert(varve_reload *reload, varve_retype *retype, const char **values,
                            const varve_entity *entities, size_t count) {
    uint32_t *slots = varve_binder_take(&reload->binder, count, sizeof *slots);
    if (!slots) {
        return status_of(reload);
    }
    for (size_t i = 0; entities && i < count; i++) {
        slots[i] = varve_slot(entities[i]);
    }
    varve_bound_column column = {retype->old, *values, &retype->binding};
    const varve_status status = varve_binder_stage(&reload->binder, &column, count, entities ? slots : NULL);
    /* Values that need no work are left where they lie, which is where the old ones are destroyed. */
    if (status == VARVE_OK && column.values == *values && retype->old->owns) {
        char *copy = varve_binder_take(&reload->binder, count, retype->next->desc.size);
        if (!copy) {
            return status_of(reload);
        }
        column.values = memcpy(copy, *values, count * retype->next->desc.size);
    }
    *values = column.values;
    return status;
}

static varve_status reserve_resource(varve_reload *reload, varve_retype *retype) {
    const char *value = varve_resource(reload->world, (varve_component){retype->old->id});
    if (!value) {
        return VARVE_OK;
    }
    if (!(retype->resource = varve_resource_allocate(reload->world, retype->next))) {
        return VARVE_ERR_MEMORY;
    }
    retype->resource_value = value;
    return convert(reload, retype, &retype->resource_value, NULL, 1);
}

static varve_status reserve_sparse(varve_reload *reload, varve_retype *retype) {
    varve_storage *storage = &reload->world->storage;
    const varve_sparse_set *sparse = storage->registry.items[retype->old->id].sparse;
    if (!sparse || sparse->count == 0) {
        return VARVE_OK;
    }
    if (!(retype->sparse_values = varve_workspace_take_zeroed(&reload->binder.space, sparse->count,
                                                              sizeof *retype->sparse_values)) ||
        !varve_sparse_set_reserve(storage, &retype->sparse, sparse->count)) {
        return status_of(reload);
    }
    /* By slot, so that a migrate callback never sees the set's own order. */
    varve_status status = VARVE_OK;
    for (uint32_t slot = 0; status == VARVE_OK && (slot = varve_sparse_next_slot(sparse, slot));) {
        const size_t place = varve_sparse_place(sparse, slot);
        retype->sparse_values[place] = varve_sparse_set_value(sparse, place);
        status =
            convert(reload, retype, &retype->sparse_values[place], varve_sparse_set_entity(sparse, place), 1);
    }
    return status;
}

static varve_status reserve_type(varve_reload *reload, varve_retype *retype) {
    const size_t count = retype->binding.value_count;
    if (count > 0 && retype->is_dropped && retype->old->module != 0) {
        const varve_note note = {VARVE_NOTE_UNKNOWN, retype->old->desc.name, NULL, count};
        return varve_notes_add(reload->binder.notes, note) ? VARVE_OK : VARVE_ERR_MEMORY;
    }
    if (count == 0 || !is_converted(retype)) {
        return VARVE_OK;
    }
    varve_status status = varve_binding_plan(&reload->binder, &retype->binding);
    if (status != VARVE_OK || (status = reserve_resource(reload, retype)) != VARVE_OK) {
        return status;
    }
    return reserve_sparse(reload, retype);
}

static varve_status make_successor(varve_world *world, varve_table_move *move) {
    varve_storage *storage = &world->storage;
    varve_table *table;
    const varve_status status =
        varve_table_create(storage, varve_table_components(move->from), move->from->column_count - 1, &table);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_query_cache_admit(&world->queries, table)) {
        varve_table_discard(storage, table);
        return VARVE_ERR_MEMORY;
    }
    varve_table_link(storage, table);
    move->to = table;
    return varve_table_reserve(storage, table, move->from->rows.count);
}

static varve_status reserve_table(varve_reload *reload, varve_table_move *move) {
    const varve_table *table = move->from;
    const uint32_t chunk_count = varve_table_filled_chunks(table);
    if (!(move->values = varve_workspace_take_zeroed(
              &reload->binder.space, (size_t)chunk_count * table->column_count, sizeof *move->values))) {
        return status_of(reload);
    }
    varve_status status = make_successor(reload->world, move);
    for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
        const char **values = move->values + (size_t)ordinal * table->column_count;
        for (uint32_t column = 1; status == VARVE_OK && column < table->column_count; column++) {
            varve_retype *retype = retype_at(reload, table, column);
            if (is_converted(retype)) {
                values[column] = varve_table_values(table, ordinal, &table->columns[column]);
                status = convert(reload, retype, &values[column], varve_table_entities(table, ordinal),
                                 varve_table_chunk_rows(table, ordinal));
            }
        }
    }
    return status;
}

/* An archetype that snapshots share cannot take a new record in place. */
static bool needs_successor(const varve_reload *reload, const varve_table *table) {
    for (uint32_t column = 1; column < table->column_count; column++) {
        const varve_retype *retype = retype_at(reload, table, column);
        if (retype && (retype->change != VARVE_TYPE_SAME_LAYOUT || table->archetype->saved_count > 0)) {
            return true;
        }
    }
    return false;
}

static varve_status reserve(varve_reload *reload) {
    const varve_storage *storage = &reload->world->storage;
    if (!(reload->by_id = varve_workspace_take_zeroed(&reload->binder.space, storage->registry.count,
                                                      sizeof *reload->by_id)) ||
        !(reload->moves = varve_workspace_take_zeroed(&reload->binder.space, storage->tables.count,
                                                      sizeof *reload->moves))) {
        return status_of(reload);
    }
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < reload->retypes.count; i++) {
        varve_retype *retype = &reload->retypes.items[i];
        reload->by_id[retype->old->id] = retype;
        status = reserve_type(reload, retype);
    }
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    for (size_t i = 0; status == VARVE_OK && i < storage->tables.count; i++) {
        if (needs_successor(reload, tables[i])) {
            assert(reload->move_count < storage->tables.count);
            reload->moves[reload->move_count++].from = tables[i];
        }
    }
    for (size_t i = 0; status == VARVE_OK && i < reload->move_count; i++) {
        status = reload->moves[i].from->rows.count > 0 ? reserve_table(reload, &reload->moves[i]) : VARVE_OK;
    }
    return status;
}

/* ---- Committing, or not ---- */

/* Destroys the old tables if `committed`, and otherwise the new ones. */
static void sweep(varve_reload *reload, bool committed) {
    varve_storage_release_reserved(&reload->world->storage);
    for (size_t i = 0; i < reload->move_count; i++) {
        varve_table *table = committed ? reload->moves[i].from : reload->moves[i].to;
        if (table) {
            table->doomed = true;
        }
    }
    varve_world_sweep_tables(reload->world);
}

static void commit_tables(varve_reload *reload) {
    varve_storage *storage = &reload->world->storage;
    for (size_t i = 0; i < reload->move_count; i++) {
        const varve_table_move *move = &reload->moves[i];
        for (uint32_t column = 1; column < move->from->column_count; column++) {
            if (is_converted(retype_at(reload, move->from, column))) {
                varve_table_destroy_column(storage, move->from, column);
            }
        }
        assert(move->to ? move->values && move->to->rows.count == 0 : move->from->rows.count == 0);
        if (move->to) {
            varve_table_transplant(storage, move->from, move->to, move->values);
        }
    }
    sweep(reload, true);
}

static void commit_type(varve_world *world, varve_retype *retype) {
    varve_storage *storage = &world->storage;
    const uint32_t id = retype->old->id;
    const varve_registration *registration = &storage->registry.items[id];
    assert(registration->type == retype->next);
    for (size_t i = 0; i < registration->tables.count; i++) {
        varve_table *table = registration->tables.items[i];
        table->types[varve_table_column(table, id)->index] = retype->next;
    }
    varve_sparse_set *sparse = registration->sparse;
    if (sparse && is_converted(retype)) {
        varve_sparse_set_destroy_values(storage, sparse);
        varve_sparse_set_relay(storage, sparse, &retype->sparse, retype->sparse_values);
    } else if (sparse) {
        sparse->type = retype->next;
        varve_sparse_set_touch_all(storage, sparse); /* its hashes depend on its flags and version */
    }
    if (retype->resource) {
        varve_type_relocate(retype->next, retype->resource, retype->resource_value, 1);
        varve_resources_install(world, retype->old, retype->resource);
    } else if (id < world->resources.count) {
        varve_resource_mark_dirty(world, id);
    }
}

static void commit(varve_reload *reload) {
    /* The next snapshot may share nothing that has the old records. */
    varve_store *store = varve_store_of(reload->world);
    if (store && reload->retypes.count > 0) {
        varve_store_start_afresh(store);
    }
    commit_tables(reload);
    for (size_t i = 0; i < reload->retypes.count; i++) {
        commit_type(reload->world, &reload->retypes.items[i]);
    }
}

static void abandon(varve_reload *reload) {
    varve_storage *storage = &reload->world->storage;
    sweep(reload, false);
    for (size_t i = 0; i < reload->retypes.count; i++) {
        varve_retype *retype = &reload->retypes.items[i];
        varve_resource_release(reload->world, retype->next, retype->resource);
        varve_sparse_set_compact(storage, &retype->sparse);
        varve_storage_exchange_type(storage, retype->old);
    }
}

varve_status varve_reload_values(varve_reload *reload, varve_file_report *report) {
    varve_world *world = reload->world;
    for (size_t i = 0; i < reload->retypes.count; i++) {
        varve_storage_exchange_type(&world->storage, reload->retypes.items[i].next);
    }
    varve_status status =
        varve_binder_open(&reload->binder, world, 0, varve_allowance_for(&(varve_limits){0}, 0), report);
    reload->binder.keeps_unsaved = true;
    status = status == VARVE_OK ? reserve(reload) : status;
    if (status == VARVE_OK) {
        commit(reload);
    } else {
        abandon(reload);
    }
    varve_binder_close(&reload->binder, status == VARVE_OK);
    varve_notes_close(reload->binder.notes, status == VARVE_OK, 0, report);
    return status;
}
