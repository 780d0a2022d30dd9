#include "core/world/bulk_edit.h"

#include "core/world/group.h"
#include "core/world/purge.h"
#include "storage/rows.h"

typedef struct move {
    varve_table *from;
    varve_table *to;
    varve_change change;
    uint32_t count;
    uint32_t first;     /* the row of `to` at which they arrive */
    uint32_t arrivals;  /* in the first move to a table, the rows of all of them; otherwise 0 */
    varve_entity *rows; /* listed if they are to go one by one */
} move;

typedef struct plan {
    varve_column named;
    move *moves; /* for a component in tables */
    size_t move_count;
    varve_entity *entities; /* for a local one */
    size_t entity_count;    /* for both */
} plan;

/* Tables that differ only within a group have one destination, which is to be reserved in once. */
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

static varve_status reserve_move(varve_world *world, move *step) {
    if (step->arrivals == step->count) {
        return varve_table_reserve_move(&world->storage, step->from, step->to);
    }
    /* An empty table would take whole chunks over, and give up those reserved for the rows that follow. */
    if (step->first == 0) {
        if (!(step->rows = varve_world_scratch(world, step->count, sizeof *step->rows))) {
            return VARVE_ERR_MEMORY;
        }
        varve_table_copy_entities(&world->storage, step->from, 0, step->rows);
    }
    return varve_table_reserve(&world->storage, step->to, step->arrivals);
}

static void move_rows(varve_world *world, const move *step) {
    if (!step->rows) {
        varve_table_move_all(&world->storage, step->from, step->to);
    }
    for (uint32_t i = 0; step->rows && i < step->count; i++) {
        varve_table_open_row(&world->storage, step->to);
        varve_row_move(&world->storage, step->rows[i], varve_world_locate(world, step->rows[i]), step->to);
    }
}

static varve_status plan_moves(varve_world *world, varve_table **tables, size_t count, bool adds,
                               plan *work) {
    const varve_component *component = &work->named.component;
    const bool grouped = varve_type_is_grouped(varve_type_of(&world->storage, *component));
    if (!(work->moves = varve_world_scratch(world, count, sizeof *work->moves))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        if (varve_table_has(tables[i], component->id) == adds) {
            continue;
        }
        move step = {.from = tables[i], .change = {&work->named, adds, component, !adds}};
        const varve_status status = grouped ? varve_change_plan(world, step.from, &step.change, &step.to)
                                            : varve_world_neighbour(world, step.from, *component, &step.to);
        if (status != VARVE_OK) {
            return status;
        }
        step.count = step.arrivals = step.from->rows.count;
        step.first = step.to->rows.count;
        work->moves[work->move_count++] = step;
        work->entity_count += step.count;
    }
    varve_status status = !grouped || pool_arrivals(&world->storage, work) ? VARVE_OK : VARVE_ERR_MEMORY;
    for (size_t i = 0; status == VARVE_OK && i < work->move_count; i++) {
        status = reserve_move(world, &work->moves[i]);
    }
    return status;
}

static varve_status plan_sparse(varve_world *world, varve_table **tables, size_t count,
                                varve_sparse_set *sparse, bool adds, plan *work) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most += tables[i]->rows.count;
    }
    bool reserved = (work->entities = varve_world_scratch(world, most, sizeof *work->entities));
    for (size_t i = 0; i < count; i++) {
        for (uint32_t row = 0; reserved && row < tables[i]->rows.count; row++) {
            const varve_entity entity = varve_table_entity(tables[i], row);
            if (!varve_sparse_set_find(sparse, entity) == adds) {
                work->entities[work->entity_count++] = entity;
                reserved = varve_sparse_set_reserve_page(&world->storage, sparse,
                                                         varve_slot(entity) >> VARVE_PAGE_SLOT_BITS);
            }
        }
    }
    return reserved && (!adds || varve_sparse_set_reserve(&world->storage, sparse, work->entity_count))
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

static varve_status prepare(varve_world *world, const varve_table_list *list, varve_component component,
                            bool adds, plan *work) {
    size_t count;
    varve_table **tables = varve_world_filled_tables(world, list, &count);
    varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, component);
    *work = (plan){.named.component = component};
    if (!tables) {
        return VARVE_ERR_MEMORY;
    }
    return sparse ? plan_sparse(world, tables, count, sparse, adds, work)
                  : plan_moves(world, tables, count, adds, work);
}

/* Tells of each entity in turn: of what it is about to lose, or of what it has gained. */
static void notify_rows(varve_world *world, uint32_t event, const move *step) {
    const varve_change *change = &step->change;
    const bool adds = event == VARVE_ON_ADD;
    const size_t count = adds ? change->set_count : change->remove_count;
    bool wanted = false;
    for (size_t i = 0; i < count; i++) {
        wanted |= varve_observers_want(&world->observers, event,
                                       adds ? change->set[i].component.id : change->remove[i].id);
    }
    for (uint32_t row = 0; wanted && row < step->count; row++) {
        const varve_entity entity =
            adds ? varve_table_entity(step->to, step->first + row) : varve_table_entity(step->from, row);
        for (size_t i = 0; i < count; i++) {
            varve_notify(world, event, entity, adds ? change->set[i].component.id : change->remove[i].id);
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
        /* A plain value is set aside once: it may lie in a chunk that is about to be emptied. */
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

varve_status varve_bulk_edit_add(varve_world *world, const varve_table_list *tables,
                                 varve_component component, const void *value) {
    varve_storage *storage = &world->storage;
    plan work;
    varve_status status = prepare(world, tables, component, true, &work);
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
    return VARVE_OK;
}

varve_status varve_bulk_edit_remove(varve_world *world, const varve_table_list *tables,
                                    varve_component component) {
    varve_storage *storage = &world->storage;
    plan work;
    const varve_status status = prepare(world, tables, component, false, &work);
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
    for (size_t i = 0; i < work.move_count; i++) {
        notify_rows(world, VARVE_ON_REMOVE, &work.moves[i]);
    }
    notify_sparse(world, VARVE_ON_REMOVE, &work, component.id);

    for (size_t i = 0; i < work.move_count; i++) {
        const move *step = &work.moves[i];
        for (size_t n = 0; n < step->change.remove_count; n++) {
            const uint32_t id = step->change.remove[n].id;
            varve_removals_record_table(world, id, step->from);
            varve_table_destroy_column(storage, step->from, varve_table_column(step->from, id)->index);
        }
        move_rows(world, step);
    }
    for (size_t i = 0; work.entities && i < work.entity_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
        varve_removals_record(world, component.id, work.entities[i]);
        varve_type_destroy(&storage->host, sparse->type, varve_sparse_set_find(sparse, work.entities[i]), 1);
        varve_sparse_set_remove(storage, sparse, work.entities[i]);
    }
    return VARVE_OK;
}
