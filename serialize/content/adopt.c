/* Turning stand-ins into the types that have been registered since: a load whose source is the world itself,
 * so entities keep their handles and references need no remapping. */
#include "core/world/lifecycle.h"
#include "core/world/row_reservations.h"
#include "serialize/content/binding.h"
#include "serialize/content/keyed_rows.h"
#include "serialize/content/unknown.h"
#include "storage/rows.h"

#include <assert.h>
#include <stdlib.h>

/* Entities of one table that have the same sparse components, among those that adopting concerns. */
typedef struct departure {
    varve_table *table;
    varve_entity *entities;
    size_t arrival; /* its index */
} departure;

typedef struct adoption {
    varve_world *world;
    varve_binder binder;
    bool *is_concerned; /* by id: a sparse type that is a stand-in, or that a stand-in may become */
    bool has_sparse;    /* there is one */
    VARVE_VECTOR(departure) departures;
    VARVE_VECTOR(varve_arrival) arrivals;
    varve_bound_column *resources;
    void **resource_values; /* NULL for one that stays */
    size_t resource_count;
    size_t entity_count;
    varve_transitions transitions;
} adoption;

static const char purpose[] = "adopting components";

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

static bool find_concerned(adoption *work) {
    const varve_storage *storage = &work->world->storage;
    if (!(work->is_concerned =
              varve_workspace_take_zeroed(&work->binder.space, storage->registry.count, sizeof(bool)))) {
        return false;
    }
    for (size_t id = 0; id < storage->registry.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        const varve_type *target =
            type && varve_is_stand_in(type->desc.name) ? varve_binder_target(&work->binder, type) : NULL;
        if (target) {
            work->is_concerned[id] = varve_type_is_sparse(type);
            work->is_concerned[target->id] = varve_type_is_sparse(target);
            work->has_sparse |= varve_type_is_sparse(type) || varve_type_is_sparse(target);
        }
    }
    return true;
}

/* Gives a row the ids of its entity's sparse components that adopting concerns; false after reporting. */
static bool list_keys(adoption *work, varve_entity entity, varve_keyed_row *row) {
    varve_sparse_walk walk = varve_sparse_walk_of(&work->world->storage, entity);
    uint32_t *keys = NULL;
    for (const uint32_t most = walk.left; varve_sparse_walk_next(&walk);) {
        if (!work->is_concerned[walk.type->id]) {
            continue;
        }
        if (!keys && !(row->keys = keys = varve_binder_take(&work->binder, most, sizeof *keys))) {
            return false;
        }
        keys[row->key_count++] = walk.type->id;
    }
    return true;
}

/* Adds a departure for `count` rows that have the same keys. */
static bool bind_rows(adoption *work, varve_table *table, const varve_keyed_row *rows, size_t count) {
    varve_storage *storage = &work->world->storage;
    const size_t in_table = table->column_count - 1, column_count = in_table + rows->key_count;
    varve_entity *entities = varve_binder_take(&work->binder, count, sizeof *entities);
    varve_bound_column *columns =
        entities ? varve_binder_take(&work->binder, column_count, sizeof *columns) : NULL;
    if (!columns ||
        !VARVE_RESERVE(&storage->memory, &work->departures, work->departures.count + 1, purpose) ||
        !VARVE_RESERVE(&storage->memory, &work->arrivals, work->arrivals.count + 1, purpose)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        entities[i] = varve_table_entity(table, rows[i].row);
    }
    for (size_t i = 0; i < column_count; i++) {
        columns[i] = (varve_bound_column){
            .saved =
                i < in_table ? table->types[i + 1] : storage->registry.items[rows->keys[i - in_table]].type};
    }
    varve_binder_choose(&work->binder, columns, column_count, count);
    VARVE_APPEND(&work->departures, (departure){table, entities, work->arrivals.count});
    VARVE_APPEND(&work->arrivals,
                 (varve_arrival){.columns = columns, .column_count = column_count, .count = count});
    return true;
}

static bool bind_table(adoption *work, varve_table *table) {
    const size_t count = table->rows.count;
    varve_keyed_row *rows = varve_binder_take(&work->binder, count, sizeof *rows);
    if (!rows) {
        return false;
    }
    for (uint32_t row = 0; row < count; row++) {
        rows[row] = (varve_keyed_row){.row = row};
        if (work->has_sparse && !list_keys(work, varve_table_entity(table, row), &rows[row])) {
            return false;
        }
    }
    varve_keyed_rows_sort(rows, count);
    for (size_t at = 0, alike; at < count; at += alike) {
        alike = varve_keyed_rows_alike(rows + at, count - at);
        if ((rows[at].key_count > 0 || has_stand_in(table)) && !bind_rows(work, table, rows + at, alike)) {
            return false;
        }
    }
    return true;
}

static bool bind_tables(adoption *work) {
    const varve_table_list *list = &work->world->storage.tables;
    varve_table *const *tables = varve_table_list_read(list);
    for (size_t i = 0; i < list->count; i++) {
        if (tables[i]->rows.count > 0 && (work->has_sparse || has_stand_in(tables[i])) &&
            !bind_table(work, tables[i])) {
            return false;
        }
    }
    return true;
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
    for (size_t i = 0; i < work->arrivals.count; i++) {
        const varve_arrival *arrival = &work->arrivals.items[i];
        bool moves = false;
        for (size_t column = 0; column < arrival->column_count; column++) {
            moves |= changes(&arrival->columns[column]);
        }
        if (moves) {
            work->entity_count += arrival->count;
            work->arrivals.items[kept] = *arrival;
            work->departures.items[kept] = work->departures.items[i];
            work->departures.items[kept].arrival = kept;
            kept++;
        }
    }
    work->departures.count = work->arrivals.count = kept;
}

/* Stages from a copy of the values' bytes, since they are swapped around as others leave. */
static varve_status stage_column(adoption *work, const varve_entity *entities, size_t count,
                                 varve_bound_column *column) {
    if (!column->saved) {
        return varve_binder_stage(&work->binder, column, count, NULL);
    }
    const size_t size = column->saved->desc.size;
    char *values = varve_binder_take(&work->binder, count, size);
    if (!values) {
        return status_of(work);
    }
    for (size_t row = 0; size > 0 && row < count; row++) {
        memcpy(values + row * size,
               varve_get(work->world, entities[row], (varve_component){column->saved->id}), size);
    }
    column->values = values;
    const varve_status status = varve_binder_stage(&work->binder, column, count, NULL);
    return status != VARVE_OK || varve_removals_expect(work->world, column->saved->id, count)
               ? status
               : VARVE_ERR_MEMORY;
}

/* The set of a stand-in's switch, or NULL. */
static varve_sparse_set *old_off_set(const adoption *work, const varve_bound_column *column) {
    return column->saved ? varve_off_set_of(&work->world->storage, (varve_component){column->saved->id})
                         : NULL;
}

static bool reserve_pages(adoption *work, varve_sparse_set *set, const varve_entity *entities, size_t count) {
    for (size_t row = 0; set && row < count; row++) {
        if (!varve_sparse_set_reserve_page(&work->world->storage, set,
                                           varve_slot(entities[row]) >> VARVE_PAGE_SLOT_BITS)) {
            return false;
        }
    }
    return true;
}

static bool prepare_switches(adoption *work, const varve_entity *entities, size_t count,
                             const varve_bound_column *column) {
    const varve_sparse_set *old = old_off_set(work, column);
    varve_sparse_set *next = varve_binder_off_set(&work->binder, column);
    if (!old || next) {
        return !old || reserve_pages(work, next, entities, count);
    }
    size_t off_count = 0;
    for (size_t row = 0; row < count; row++) {
        off_count += varve_sparse_has_slot(old, varve_slot(entities[row]));
    }
    return off_count == 0 || varve_binder_note_switched_on(&work->binder, column, off_count);
}

static varve_status stage_departure(adoption *work, const departure *from) {
    const varve_arrival *arrival = &work->arrivals.items[from->arrival];
    for (varve_bound_column *column = arrival->columns; column < arrival->columns + arrival->column_count;
         column++) {
        if (!changes(column)) {
            continue;
        }
        const varve_status status = stage_column(work, from->entities, arrival->count, column);
        if (status != VARVE_OK) {
            return status;
        }
        if (!reserve_pages(work, varve_binder_set(&work->binder, column), from->entities, arrival->count) ||
            !prepare_switches(work, from->entities, arrival->count, column)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return VARVE_OK;
}

static bool reserve_sets(adoption *work) {
    const varve_storage *storage = &work->world->storage;
    size_t *totals =
        varve_workspace_take_zeroed(&work->binder.space, storage->registry.count, sizeof *totals); /* by id */
    if (!totals) {
        return false;
    }
    for (size_t i = 0; i < work->arrivals.count; i++) {
        const varve_arrival *arrival = &work->arrivals.items[i];
        for (size_t column = 0; column < arrival->column_count; column++) {
            totals[arrival->columns[column].binding->to->id] +=
                changes(&arrival->columns[column]) ? arrival->count : 0;
        }
    }
    return varve_world_reserve_sparse(work->world, totals, storage->registry.count);
}

/* How far a table is from having only stand-ins. Adopting always moves an entity to a table that is further.
 */
static int progress_of(const varve_table *table) {
    int progress = 0;
    for (uint32_t i = 1; i < table->column_count; i++) {
        progress += varve_is_stand_in(table->types[i]->desc.name) ? -1 : 1;
    }
    return progress;
}

/* With sparse types, a table can both gain and lose rows. It must gain them first, since a table that shrinks
 * gives back the chunks that were reserved for it. */
static int by_progress(const void *left, const void *right) {
    const departure *a = left, *b = right;
    const int order = progress_of(a->table) - progress_of(b->table);
    return order != 0 ? order : (a->arrival > b->arrival) - (a->arrival < b->arrival);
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

static bool list_transitions_of(adoption *work, varve_entity entity, const varve_bound_column *column) {
    varve_world *world = work->world;
    const varve_sparse_set *old = old_off_set(work, column),
                           *next = varve_binder_off_set(&work->binder, column);
    const bool stays_off = old && next && varve_sparse_has_slot(old, varve_slot(entity));
    return (!column->saved ||
            varve_transitions_add(world, &work->transitions, VARVE_ON_REMOVE, entity, column->saved->id)) &&
           varve_transitions_add(world, &work->transitions, VARVE_ON_ADD, entity, column->binding->to->id) &&
           (!stays_off ||
            varve_transitions_add(world, &work->transitions, VARVE_ON_ADD, entity, next->type->id));
}

static bool list_transitions(adoption *work) {
    for (size_t i = 0; work->world->observers.matchers && i < work->departures.count; i++) {
        const departure *from = &work->departures.items[i];
        const varve_arrival *arrival = &work->arrivals.items[from->arrival];
        for (size_t row = 0; row < arrival->count; row++) {
            for (size_t at = 0; at < arrival->column_count; at++) {
                if (changes(&arrival->columns[at]) &&
                    !list_transitions_of(work, from->entities[row], &arrival->columns[at])) {
                    return false;
                }
            }
        }
    }
    return true;
}

static varve_status prepare(adoption *work) {
    varve_status status = expect_stand_ins(work);
    if (status != VARVE_OK) {
        return status;
    }
    if (!find_concerned(work) || !bind_tables(work) || !bind_resources(work)) {
        return status_of(work);
    }
    if ((status = varve_binder_plan(&work->binder)) != VARVE_OK) {
        return status;
    }
    forget_unchanged(work);
    status = varve_binder_reserve(&work->binder, work->arrivals.items, work->arrivals.count, false);
    for (size_t i = 0; status == VARVE_OK && i < work->departures.count; i++) {
        status = stage_departure(work, &work->departures.items[i]);
    }
    if (status != VARVE_OK) {
        return status;
    }
    if (!reserve_sets(work)) {
        return status_of(work);
    }
    if (work->has_sparse && work->departures.count > 1) {
        qsort(work->departures.items, work->departures.count, sizeof(departure), by_progress);
    }
    return list_transitions(work) ? stage_resources(work) : VARVE_ERR_MEMORY;
}

/* ---- Committing ---- */

static void notify(const adoption *work, uint32_t event) {
    for (size_t i = 0; work->world->observers.list.count > 0 && i < work->departures.count; i++) {
        const departure *from = &work->departures.items[i];
        const varve_arrival *arrival = &work->arrivals.items[from->arrival];
        for (size_t row = 0; row < arrival->count; row++) {
            for (const varve_bound_column *column = arrival->columns;
                 column < arrival->columns + arrival->column_count; column++) {
                if (changes(column) && (column->saved || event == VARVE_ON_ADD)) {
                    varve_notify(work->world, event, from->entities[row],
                                 (event == VARVE_ON_ADD ? column->binding->to : column->saved)->id);
                }
            }
        }
    }
}

/* Releases a stand-in's value, and hands its switch to the type that replaces it. */
static void release_stand_in(const adoption *work, varve_entity entity, const varve_bound_column *column) {
    varve_storage *storage = &work->world->storage;
    varve_sparse_set *old = old_off_set(work, column), *next = varve_binder_off_set(&work->binder, column);
    if (old && varve_sparse_has_slot(old, varve_slot(entity))) {
        varve_sparse_set_remove(storage, old, entity);
        if (next) {
            varve_sparse_set_insert(storage, next, entity, next->type->initial);
        }
    }
    varve_value_release(work->world, entity, column->saved, NULL);
}

static void adopt_entity(const adoption *work, const departure *from, const varve_arrival *arrival,
                         size_t row) {
    varve_world *world = work->world;
    varve_storage *storage = &world->storage;
    const varve_entity entity = from->entities[row];
    const varve_bound_column *end = arrival->columns + arrival->column_count;
    const uint32_t location =
        arrival->table != from->table ? varve_table_open_row(storage, arrival->table) : 0;
    for (const varve_bound_column *column = arrival->columns; column < end; column++) {
        const varve_type *type = column->binding->to;
        if (!changes(column)) {
            continue;
        }
        if (column->saved) {
            release_stand_in(work, entity, column);
        }
        const char *value = column->values + row * type->desc.size;
        if (varve_goes_to_a_set(column)) {
            varve_sparse_set_insert(storage, varve_binder_set(&work->binder, column), entity, value);
        } else {
            assert(arrival->table != from->table);
            varve_cell_fill(storage, varve_chunk_at(storage, location),
                            varve_table_column(arrival->table, type->id), varve_row_at(location), value);
        }
    }
    if (arrival->table != from->table) {
        varve_row_move(storage, entity, varve_world_locate(world, entity), arrival->table);
    }
    for (const varve_bound_column *column = arrival->columns; column < end; column++) {
        if (changes(column)) {
            varve_world_show_arrival(world, entity, column->binding->to->id);
        }
    }
}

static void commit(adoption *work) {
    varve_transitions_announce(work->world, &work->transitions, VARVE_ON_LEAVE);
    notify(work, VARVE_ON_REMOVE);
    for (size_t i = 0; i < work->departures.count; i++) {
        const departure *from = &work->departures.items[i];
        const varve_arrival *arrival = &work->arrivals.items[from->arrival];
        for (size_t row = 0; row < arrival->count; row++) {
            adopt_entity(work, from, arrival, row);
        }
    }
    for (size_t i = 0; i < work->resource_count; i++) {
        const varve_bound_column *resource = &work->resources[i];
        if (work->resource_values[i]) {
            varve_type_relocate(resource->binding->to, work->resource_values[i], resource->values, 1);
            varve_resources_install(work->world, resource->binding->to, work->resource_values[i]);
            varve_resources_install(work->world, resource->saved, NULL);
        }
    }
    notify(work, VARVE_ON_ADD);
    varve_transitions_announce(work->world, &work->transitions, VARVE_ON_ENTER);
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
    VARVE_DISCARD(&world->storage.memory, &work.departures);
    VARVE_DISCARD(&world->storage.memory, &work.arrivals);
    varve_binder_close(&work.binder, status == VARVE_OK);
    varve_notes_close(work.binder.notes, status == VARVE_OK, work.entity_count, report);
    return varve_world_end(world, status);
}
