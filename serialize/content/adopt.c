/* Turning stand-ins into the types that have been registered since: a load whose source is the world itself,
 * so entities keep their handles and references need no remapping. */
#include "serialize/content/binding.h"
#include "serialize/content/unknown.h"
#include "storage/rows.h"

#include <assert.h>

typedef struct departure {
    varve_table *table;
    varve_entity *entities;
} departure;

typedef struct adoption {
    varve_world *world;
    varve_binder binder;
    departure *departures;
    varve_arrival *arrivals; /* one for each */
    size_t count;
    varve_bound_column *resources;
    void **resource_values; /* NULL for one that stays */
    size_t resource_count;
    size_t entity_count;
} adoption;

static varve_status status_of(const adoption *work) {
    return varve_workspace_status(&work->binder.space);
}

static bool changes(const varve_bound_column *column) {
    return column->binding->to != column->saved;
}

/* ---- Preparing ---- */

static bool has_stand_in(const varve_table *table) {
    bool found = false;
    for (uint32_t i = 1; i < table->column_count; i++) {
        found |= varve_is_stand_in(table->types[i]->desc.name);
    }
    return found;
}

static varve_status expect_stand_ins(adoption *work) {
    const varve_storage *storage = &work->world->storage;
    const varve_component_desc **kept =
        varve_binder_take(&work->binder, storage->registry.count, sizeof *kept);
    size_t count = 0;
    for (size_t id = 0; kept && id < storage->registry.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if (type && varve_is_stand_in(type->desc.name)) {
            kept[count++] = &type->desc;
        }
    }
    return kept ? varve_binder_expect(&work->binder, kept, count) : status_of(work);
}

static bool bind_tables(adoption *work) {
    const varve_table_list *list = &work->world->storage.tables;
    varve_table *const *tables = varve_table_list_read(list);
    bool ok = (work->departures = varve_binder_take(&work->binder, list->count, sizeof *work->departures)) &&
              (work->arrivals = varve_binder_take(&work->binder, list->count, sizeof *work->arrivals));
    for (size_t i = 0; ok && i < list->count; i++) {
        varve_table *table = tables[i];
        if (table->rows.count == 0 || !has_stand_in(table)) {
            continue;
        }
        varve_arrival arrival = {.column_count = table->column_count - 1, .count = table->rows.count};
        if ((ok = (arrival.columns =
                       varve_binder_take(&work->binder, arrival.column_count, sizeof *arrival.columns)))) {
            for (size_t column = 0; column < arrival.column_count; column++) {
                arrival.columns[column] = (varve_bound_column){.saved = table->types[column + 1]};
            }
            varve_binder_choose(&work->binder, arrival.columns, arrival.column_count, arrival.count);
            work->departures[work->count].table = table;
            work->arrivals[work->count++] = arrival;
        }
    }
    return ok;
}

static bool bind_resources(adoption *work) {
    const varve_world *world = work->world;
    if (!(work->resources =
              varve_binder_take(&work->binder, world->resources.count, sizeof *work->resources)) ||
        !(work->resource_values = varve_binder_take(&work->binder, world->resources.count, sizeof(void *)))) {
        return false;
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_bound_column column = {world->storage.registry.items[id].type,
                                           world->resources.items[id].value, NULL};
        if (column.values && !varve_type_is_local(column.saved)) {
            work->resource_values[work->resource_count] = NULL;
            work->resources[work->resource_count++] = column;
        }
    }
    varve_binder_choose(&work->binder, work->resources, work->resource_count, 1);
    return true;
}

static void forget_unchanged(adoption *work) {
    size_t kept = 0;
    for (size_t i = 0; i < work->count; i++) {
        bool moves = false;
        for (size_t column = 0; column < work->arrivals[i].column_count; column++) {
            moves |= changes(&work->arrivals[i].columns[column]);
        }
        if (moves) {
            work->departures[kept] = work->departures[i];
            work->arrivals[kept++] = work->arrivals[i];
            work->entity_count += work->arrivals[i].count;
        }
    }
    work->count = kept;
}

/* Stages from a copy of the column's bytes, since rows are swapped around as they leave the table. */
static varve_status stage_column(adoption *work, const varve_table *table, varve_bound_column *column) {
    if (!column->saved) {
        return varve_binder_stage(&work->binder, column, table->rows.count, NULL);
    }
    const varve_column_layout *layout = varve_table_column(table, column->saved->id);
    char *values = varve_binder_take(&work->binder, table->rows.count, layout->size);
    if (!values) {
        return status_of(work);
    }
    for (uint32_t row = 0; row < table->rows.count;) {
        const varve_row_run run = varve_table_run_at(&work->world->storage, table, row);
        memcpy(values + (size_t)row * layout->size, varve_detail_cell(run.chunk, layout, 0),
               (size_t)run.end * layout->size);
        row += run.end;
    }
    column->values = values;
    const varve_status status = varve_binder_stage(&work->binder, column, table->rows.count, NULL);
    return status != VARVE_OK || varve_removals_expect(work->world, column->saved->id, table->rows.count)
               ? status
               : VARVE_ERR_MEMORY;
}

static varve_status stage_table(adoption *work, departure *from, const varve_arrival *arrival) {
    if (!(from->entities = varve_binder_take(&work->binder, arrival->count, sizeof *from->entities))) {
        return status_of(work);
    }
    varve_table_copy_entities(&work->world->storage, from->table, 0, from->entities);
    for (size_t i = 0; i < arrival->column_count; i++) {
        const varve_status status =
            changes(&arrival->columns[i]) ? stage_column(work, from->table, &arrival->columns[i]) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

static varve_status stage_resources(adoption *work) {
    for (size_t i = 0; i < work->resource_count; i++) {
        varve_bound_column *resource = &work->resources[i];
        if (!changes(resource)) {
            continue;
        }
        const varve_status status = varve_binder_stage(&work->binder, resource, 1, NULL);
        if (status != VARVE_OK) {
            return status;
        }
        if (!(work->resource_values[i] = varve_resource_allocate(work->world, resource->binding->to))) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

static varve_status prepare(adoption *work) {
    varve_status status = expect_stand_ins(work);
    if (status != VARVE_OK) {
        return status;
    }
    if (!bind_tables(work) || !bind_resources(work)) {
        return status_of(work);
    }
    if ((status = varve_binder_plan(&work->binder)) != VARVE_OK) {
        return status;
    }
    forget_unchanged(work);
    status = varve_binder_reserve(&work->binder, work->arrivals, work->count, false);
    for (size_t i = 0; status == VARVE_OK && i < work->count; i++) {
        status = stage_table(work, &work->departures[i], &work->arrivals[i]);
    }
    return status == VARVE_OK ? stage_resources(work) : status;
}

/* ---- Committing ---- */

static void notify(const adoption *work, uint32_t event) {
    for (size_t i = 0; work->world->observers.list.count > 0 && i < work->count; i++) {
        const varve_arrival *arrival = &work->arrivals[i];
        for (size_t row = 0; row < arrival->count; row++) {
            for (const varve_bound_column *column = arrival->columns;
                 column < arrival->columns + arrival->column_count; column++) {
                if (changes(column) && (column->saved || event == VARVE_ON_ADD)) {
                    varve_notify(work->world, event, work->departures[i].entities[row],
                                 (event == VARVE_ON_ADD ? column->binding->to : column->saved)->id);
                }
            }
        }
    }
}

static void move_rows(varve_world *world, const departure *from, const varve_arrival *arrival) {
    assert(from->table != arrival->table && from->table->rows.count >= arrival->count);
    varve_storage *storage = &world->storage;
    const varve_bound_column *end = arrival->columns + arrival->column_count;
    for (const varve_bound_column *column = arrival->columns; column < end; column++) {
        if (changes(column) && column->saved) {
            varve_removals_record_table(world, column->saved->id, from->table);
            varve_table_destroy_column(storage, from->table,
                                       varve_table_column(from->table, column->saved->id)->index);
        }
    }
    for (size_t row = 0; row < arrival->count; row++) {
        const uint32_t location = varve_table_open_row(storage, arrival->table);
        for (const varve_bound_column *column = arrival->columns; column < end; column++) {
            const varve_type *type = column->binding->to;
            if (changes(column)) {
                varve_cell_fill(storage, varve_chunk_at(storage, location),
                                varve_table_column(arrival->table, type->id), varve_row_at(location),
                                column->values + row * type->desc.size);
            }
        }
        varve_row_move(storage, from->entities[row], varve_world_locate(world, from->entities[row]),
                       arrival->table);
        for (const varve_bound_column *column = arrival->columns; column < end; column++) {
            if (changes(column)) {
                varve_world_show_arrival(world, from->entities[row], column->binding->to->id);
            }
        }
    }
}

static void commit(adoption *work) {
    notify(work, VARVE_ON_REMOVE);
    for (size_t i = 0; i < work->count; i++) {
        move_rows(work->world, &work->departures[i], &work->arrivals[i]);
    }
    for (size_t i = 0; i < work->resource_count; i++) {
        const varve_bound_column *resource = &work->resources[i];
        if (work->resource_values[i]) {
            memcpy(work->resource_values[i], resource->values, resource->binding->to->desc.size);
            varve_resources_install(work->world, resource->binding->to, work->resource_values[i]);
            varve_resources_install(work->world, resource->saved, NULL);
        }
    }
    notify(work, VARVE_ON_ADD);
}

varve_status varve_adopt_unknown(varve_world *world, varve_file_report *report) {
    varve_notes_clear_report(report);
    varve_status status = varve_world_begin(world, "adopt unknown components");
    if (status != VARVE_OK) {
        return status;
    }
    adoption work = {.world = world};
    status = varve_binder_open(&work.binder, world, world->storage.registry.count,
                               (varve_allowance){.left = UINT64_MAX}, report);
    if (status == VARVE_OK) {
        status = prepare(&work);
    }
    if (status == VARVE_OK) {
        commit(&work);
    }
    for (size_t i = 0; status != VARVE_OK && i < work.resource_count; i++) {
        if (work.resource_values[i]) {
            varve_resource_release(world, work.resources[i].binding->to, work.resource_values[i]);
        }
    }
    varve_binder_close(&work.binder, status == VARVE_OK);
    varve_notes_close(work.binder.notes, status == VARVE_OK, work.entity_count, report);
    return varve_world_end(world, status);
}
