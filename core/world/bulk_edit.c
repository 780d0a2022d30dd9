#include "core/world/bulk_edit.h"

#include "core/world/group.h"
#include "storage/settings.h"
#include "storage/sparse_values.h"

#include <assert.h>
#include <stdlib.h>

varve_status varve_bulk_begin(varve_world *world, const varve_query *query, const char *action,
                              varve_component changed) {
    const varve_status status =
        changed.id ? varve_world_begin_local(world, action, changed) : varve_world_begin(world, action);
    if (status == VARVE_OK && (!query || varve_query_storage(query) != &world->storage)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "cannot %s: the query is %s", action,
                          query ? "another world's" : "NULL");
    }
    return status;
}

varve_entity *varve_bulk_list(varve_world *world, const varve_selection *selection, size_t *count) {
    varve_entity *entities = varve_world_scratch(world, varve_selection_count(selection), sizeof *entities);
    varve_table *const *tables = varve_table_list_read(selection->tables);
    *count = 0;
    for (size_t i = 0; entities && i < selection->tables->count; i++) {
        *count += varve_selection_list(selection, tables[i], entities + *count);
    }
    return entities;
}

/* The selected rows of one table, on their way to another. */
typedef struct move {
    varve_table *from;
    varve_table *to;
    varve_row_change change;
    uint32_t count;
    uint32_t first;     /* the row of `to` at which they arrive */
    uint32_t arrivals;  /* the first move to a table counts the rows of all moves to it, and the others 0 */
    varve_entity *rows; /* their entities if they move one by one; NULL if the table moves whole */
} move;

typedef struct plan {
    varve_selection selection;
    varve_column named;
    move *moves; /* for a component that is stored in tables */
    size_t move_count;
    varve_entity *entities; /* for a sparse one */
    size_t entity_count;    /* for both */
    varve_transitions transitions;
} plan;

/* Tables that differ only in their member of a group have the same destination. A table may be reserved in
 * only once, so the first move to it reserves for all. */
static bool pool_arrivals(varve_storage *storage, const plan *work) {
    varve_map first_moves = {0}; /* by the table's address, so a candidate needs no confirming */
    if (!varve_map_reserve(&storage->memory, &first_moves, work->move_count, "a list of tables")) {
        return false;
    }
    for (move *step = work->moves; step < work->moves + work->move_count; step++) {
        move *first = varve_map_next(&first_moves, (uintptr_t)step->to, &(size_t){0});
        if (first) {
            step->first += first->arrivals;
            step->arrivals = 0;
            first->arrivals += step->count;
        } else {
            varve_map_insert(&first_moves, (uintptr_t)step->to, step);
        }
    }
    varve_map_discard(&storage->memory, &first_moves);
    return true;
}

static varve_status reserve_move(varve_world *world, const plan *work, move *step) {
    const bool is_whole = step->count == step->from->rows.count;
    if (is_whole && step->arrivals == step->count) {
        return varve_table_reserve_move(&world->storage, step->from, step->to);
    }
    /* A whole table goes row by row too if its destination is empty and expects more. Otherwise the
     * destination would take its chunks over, and give up those reserved for the moves that follow. */
    if (!is_whole || step->first == 0) {
        if (!(step->rows = varve_world_scratch(world, step->count, sizeof *step->rows))) {
            return VARVE_ERR_MEMORY;
        }
        varve_selection_list(&work->selection, step->from, step->rows);
    }
    return varve_table_reserve(&world->storage, step->to, step->arrivals);
}

/* A row that leaves has another moved into its place, so values with a relocate hook last until then. */
static void destroy_relocating_values(varve_world *world, const move *step, varve_entity entity) {
    for (size_t i = 0; i < step->change.remove_count; i++) {
        const varve_type *type = varve_type_of(&world->storage, step->change.remove[i]);
        if (type->desc.relocate) {
            varve_type_destroy(varve_world_host(world), type,
                               (void *)varve_get(world, entity, step->change.remove[i]), 1);
        }
    }
}

static void move_rows(varve_world *world, const move *step) {
    assert(step->to->rows.count == step->first);
    if (!step->rows) {
        assert(step->from->rows.count == step->count);
        varve_table_move_all(&world->storage, step->from, step->to);
    }
    for (uint32_t i = 0; step->rows && i < step->count; i++) {
        destroy_relocating_values(world, step, step->rows[i]);
        varve_table_open_row(&world->storage, step->to);
        assert(varve_table_has_room(step->to));
        varve_row_move(&world->storage, step->rows[i], varve_world_locate(world, step->rows[i]), step->to);
    }
}

static varve_status plan_moves(varve_world *world, bool adds, plan *work) {
    const varve_component *component = &work->named.component;
    const varve_type *type = varve_type_of(&world->storage, *component);
    const bool grouped = varve_type_is_grouped(type), has_rules = grouped || varve_type_is_setting(type);
    size_t count;
    varve_table **tables = varve_world_filled_tables(world, work->selection.tables, &count);
    if (!tables || !(work->moves = varve_world_scratch(world, count, sizeof *work->moves))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        if (varve_table_has(tables[i], component->id) == adds) {
            continue;
        }
        move step = {.from = tables[i],
                     .change = {&work->named, adds, component, !adds},
                     .count = varve_selection_count_in(&work->selection, tables[i])};
        if (step.count == 0) {
            continue;
        }
        const varve_status status = has_rules
                                        ? varve_row_change_plan(world, step.from, &step.change, &step.to)
                                        : varve_world_neighbour(world, step.from, *component, &step.to);
        if (status != VARVE_OK) {
            return status;
        }
        step.arrivals = step.count;
        step.first = step.to->rows.count;
        work->moves[work->move_count++] = step;
        work->entity_count += step.count;
    }
    varve_status status = !grouped || pool_arrivals(&world->storage, work) ? VARVE_OK : VARVE_ERR_MEMORY;
    for (size_t i = 0; status == VARVE_OK && i < work->move_count; i++) {
        status = reserve_move(world, work, &work->moves[i]);
    }
    return status;
}

typedef struct holder {
    const varve_table *table;
    uint32_t position; /* rises with the row */
    varve_entity entity;
} holder;

static int compare_holders(const void *left, const void *right) {
    const holder *a = left, *b = right;
    if (a->table != b->table) {
        return varve_table_comes_before(a->table, b->table) ? -1 : 1;
    }
    return (a->position > b->position) - (a->position < b->position);
}

/* Lists all that have a sparse component, in iteration order, without a look at those that lack it. */
static varve_status plan_holders(varve_world *world, const varve_sparse_set *sparse, plan *work) {
    holder *holders = varve_world_scratch(world, sparse->count, sizeof *holders);
    if (!holders || !(work->entities = varve_world_scratch(world, sparse->count, sizeof *work->entities))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < sparse->count; i++) {
        const varve_entity entity = *varve_sparse_set_entity(sparse, i);
        const uint32_t location = varve_world_locate(world, entity);
        const varve_chunk *chunk = varve_chunk_at(&world->storage, location);
        holders[i] = (holder){varve_table_of(chunk),
                              (uint32_t)chunk->ordinal << VARVE_ROW_BITS | varve_row_at(location), entity};
    }
    qsort(holders, sparse->count, sizeof *holders, compare_holders);
    for (; work->entity_count < sparse->count; work->entity_count++) {
        work->entities[work->entity_count] = holders[work->entity_count].entity;
    }
    return VARVE_OK;
}

static varve_status plan_sparse(varve_world *world, varve_sparse_set *sparse, bool adds, plan *work) {
    const varve_selection *selection = &work->selection;
    /* Sorting costs more for each entity than going through the tables does. */
    if (!adds && selection->tables == &world->storage.tables &&
        sparse->count < world->storage.index.count / 8 + world->storage.tables.count) {
        return plan_holders(world, sparse, work);
    }
    size_t selected;
    if (!(work->entities = varve_bulk_list(world, selection, &selected))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < selected; i++) {
        const varve_entity entity = work->entities[i];
        if ((varve_sparse_set_find(sparse, entity) != NULL) == adds) {
            continue;
        }
        work->entities[work->entity_count++] = entity;
        if (!varve_sparse_set_reserve_page(&world->storage, sparse,
                                           varve_slot(entity) >> VARVE_PAGE_SLOT_BITS)) {
            return VARVE_ERR_MEMORY;
        }
    }
    return !adds || varve_sparse_set_reserve(&world->storage, sparse, work->entity_count) ? VARVE_OK
                                                                                          : VARVE_ERR_MEMORY;
}

/* The entity in one row of a move that has not been made yet. */
static varve_entity departing(const move *step, uint32_t row) {
    return step->rows ? step->rows[row] : varve_table_entity(step->from, row);
}

static size_t change_count(const move *step, uint32_t event) {
    return event == VARVE_ON_ADD ? step->change.set_count : step->change.remove_count;
}

static uint32_t changed_id(const move *step, uint32_t event, size_t i) {
    return event == VARVE_ON_ADD ? step->change.set[i].component.id : step->change.remove[i].id;
}

/* Whether observers want any of `wishes` for a component that a move adds or removes. */
static bool is_wanted(const varve_world *world, const move *step, uint32_t event, uint32_t wishes) {
    bool wanted = false;
    for (size_t i = 0; i < change_count(step, event); i++) {
        wanted |= varve_observers_want(&world->observers, wishes, changed_id(step, event, i));
    }
    return wanted;
}

static bool list_transitions(varve_world *world, uint32_t event, plan *work) {
    bool listed = true;
    for (size_t n = 0; n < work->move_count; n++) {
        const move *step = &work->moves[n];
        const uint32_t count = is_wanted(world, step, event, VARVE_MATCHES_PRESENCE) ? step->count : 0;
        for (uint32_t row = 0; row < count; row++) {
            for (size_t i = 0; listed && i < change_count(step, event); i++) {
                listed = varve_transitions_add(world, &work->transitions, event, departing(step, row),
                                               changed_id(step, event, i));
            }
        }
    }
    const uint32_t id = work->named.component.id;
    const bool is_followed =
        work->entities && varve_observers_want(&world->observers, VARVE_MATCHES_PRESENCE, id);
    for (size_t i = 0; listed && is_followed && i < work->entity_count; i++) {
        listed = varve_transitions_add(world, &work->transitions, event, work->entities[i], id);
    }
    return listed;
}

static varve_status prepare(varve_world *world, varve_selection selection, varve_component component,
                            bool adds, plan *work) {
    assert(varve_type_of(&world->storage, component));
    varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, component);
    *work = (plan){.selection = selection, .named.component = component};
    const varve_status status =
        sparse ? plan_sparse(world, sparse, adds, work) : plan_moves(world, adds, work);
    return status != VARVE_OK || list_transitions(world, adds ? VARVE_ON_ADD : VARVE_ON_REMOVE, work)
               ? status
               : VARVE_ERR_MEMORY;
}

/* Tells observers, entity by entity, what each is about to lose or has just gained. */
static void notify_rows(varve_world *world, uint32_t event, const move *step) {
    const bool wanted = is_wanted(world, step, event, event);
    for (uint32_t row = 0; wanted && row < step->count; row++) {
        const varve_entity entity =
            event == VARVE_ON_ADD ? varve_table_entity(step->to, step->first + row) : departing(step, row);
        for (size_t i = 0; i < change_count(step, event); i++) {
            varve_notify(world, event, entity, changed_id(step, event, i));
        }
    }
}

static void notify_sparse(varve_world *world, uint32_t event, const plan *work, uint32_t id) {
    for (size_t i = 0; work->entities && i < work->entity_count; i++) {
        varve_notify(world, event, work->entities[i], id);
    }
}

/* Stages the values of the named type and of each of its bases, by depth, for the entities that gain them. */
static varve_status stage_path(varve_world *world, const plan *work, const void *value,
                               varve_staged *staged) {
    const varve_type *named = varve_type_of(&world->storage, work->named.component);
    for (const varve_type *type = named; type; type = type->base) {
        size_t count = work->entity_count;
        for (size_t i = 0; type != named && i < work->move_count; i++) {
            count -= varve_table_has(work->moves[i].from, type->id) ? work->moves[i].count : 0;
        }
        /* Even a plain value is copied, once: it may point into a chunk that is about to be emptied. */
        const varve_status status = varve_stage(world, &staged[type->depth],
                                                (varve_column){{type->id}, type == named ? value : NULL, 0},
                                                type->owns ? count : 1, VARVE_STAGE_DETACH);
        if (status != VARVE_OK) {
            varve_unstage(world, staged + type->depth + 1, named->depth - type->depth);
            return status;
        }
        staged[type->depth].stride = type->owns ? staged[type->depth].stride : 0;
    }
    return VARVE_OK;
}

varve_status varve_bulk_edit_add(varve_world *world, varve_selection selection, varve_component component,
                                 const void *value) {
    varve_storage *storage = &world->storage;
    plan work;
    varve_status status = prepare(world, selection, component, true, &work);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(storage, component);
    if (value && varve_type_is_move_only(type)) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_ARGUMENT,
                          "component '%s' is move-only, so one value cannot go to all of a query",
                          type->desc.name);
    }
    varve_staged *staged = varve_world_scratch(world, type->depth + 1, sizeof *staged);
    if (!staged || (status = stage_path(world, &work, value, staged)) != VARVE_OK) {
        return staged ? status : VARVE_ERR_MEMORY;
    }
    varve_transitions_announce(world, &work.transitions, VARVE_ON_LEAVE);
    for (size_t n = 0; n < work.move_count; n++) {
        const move *step = &work.moves[n];
        move_rows(world, step);
        for (size_t i = 0; i < step->change.set_count; i++) {
            varve_staged *values = &staged[varve_type_of(storage, step->change.set[i].component)->depth];
            varve_table_fill(storage, step->to, values->type->id, step->first, values->data, values->stride);
            values->data += step->count * values->stride;
        }
    }
    for (size_t i = 0; work.entities && i < work.entity_count; i++) {
        varve_sparse_set_insert(storage, varve_sparse_set_of(storage, component), work.entities[i],
                                staged->data + i * staged->stride);
    }
    for (size_t i = 0; i < work.move_count; i++) {
        notify_rows(world, VARVE_ON_ADD, &work.moves[i]);
    }
    notify_sparse(world, VARVE_ON_ADD, &work, component.id);
    varve_transitions_announce(world, &work.transitions, VARVE_ON_ENTER);
    return VARVE_OK;
}

/* Logs the removal of one component from the rows of a move, and destroys their values. */
static void release_values(varve_world *world, const move *step, varve_component component) {
    varve_storage *storage = &world->storage;
    const varve_sparse_set *off = varve_off_set_of(storage, component);
    for (uint32_t row = 0; off && off->count > 0 && row < step->count; row++) {
        varve_switch_drop(storage, component, varve_slot(departing(step, row)));
    }
    if (!step->rows) {
        varve_removals_record_table(world, component.id, step->from);
        varve_table_destroy_column(storage, step->from, varve_table_column(step->from, component.id)->index);
        return;
    }
    const varve_type *type = varve_type_of(storage, component);
    for (uint32_t i = 0; i < step->count; i++) {
        varve_removals_record(world, component.id, step->rows[i]);
        varve_type_destroy(&storage->host, type, (void *)varve_get(world, step->rows[i], component),
                           !type->desc.relocate);
    }
}

varve_status varve_bulk_edit_remove(varve_world *world, varve_selection selection,
                                    varve_component component) {
    varve_storage *storage = &world->storage;
    plan work;
    const varve_status status = prepare(world, selection, component, false, &work);
    if (status != VARVE_OK) {
        return status;
    }
    bool expected = !work.entities || varve_removals_expect(world, component.id, work.entity_count);
    for (size_t i = 0; i < work.move_count; i++) {
        const move *step = &work.moves[i];
        for (size_t n = 0; expected && n < step->change.remove_count; n++) {
            expected = varve_removals_expect(world, step->change.remove[n].id, step->count);
        }
    }
    if (!expected) {
        return VARVE_ERR_MEMORY;
    }
    varve_transitions_announce(world, &work.transitions, VARVE_ON_LEAVE);
    for (size_t i = 0; i < work.move_count; i++) {
        notify_rows(world, VARVE_ON_REMOVE, &work.moves[i]);
    }
    notify_sparse(world, VARVE_ON_REMOVE, &work, component.id);

    for (size_t i = 0; i < work.move_count; i++) {
        const move *step = &work.moves[i];
        for (size_t n = 0; n < step->change.remove_count; n++) {
            release_values(world, step, step->change.remove[n]);
        }
        move_rows(world, step);
    }
    for (size_t i = 0; work.entities && i < work.entity_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
        varve_removals_record(world, component.id, work.entities[i]);
        varve_type_destroy(&storage->host, sparse->type, varve_sparse_set_find(sparse, work.entities[i]), 1);
        varve_sparse_set_remove(storage, sparse, work.entities[i]);
        varve_switch_drop(storage, component, varve_slot(work.entities[i]));
    }
    varve_transitions_announce(world, &work.transitions, VARVE_ON_ENTER);
    return VARVE_OK;
}
