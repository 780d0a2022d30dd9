#include "core/world/retag.h"

#include "core/world/purge.h"
#include "storage/rows.h"

typedef struct move {
    varve_table *from;
    varve_table *to;
    uint32_t first; /* the row of `to` at which they arrive */
} move;

typedef struct plan {
    move *moves; /* for a component in tables */
    size_t move_count;
    varve_entity *entities; /* for a local one */
    size_t entity_count;    /* for both */
} plan;

static varve_status plan_moves(varve_world *world, varve_table **tables, size_t count,
                               varve_component component, bool adds, plan *work) {
    if (!(work->moves = varve_world_scratch(world, count, sizeof *work->moves))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < count; i++) {
        varve_table *to;
        if (varve_table_has(tables[i], component.id) == adds) {
            continue;
        }
        varve_status status = varve_world_neighbour(world, tables[i], component, &to);
        if (status != VARVE_OK ||
            (status = varve_table_reserve_move(&world->storage, tables[i], to)) != VARVE_OK) {
            return status;
        }
        work->moves[work->move_count++] = (move){tables[i], to, to->rows.count};
        work->entity_count += tables[i]->rows.count;
    }
    return VARVE_OK;
}

static varve_status plan_locals(varve_world *world, varve_table **tables, size_t count, varve_local *local,
                                bool adds, plan *work) {
    size_t most = 0;
    for (size_t i = 0; i < count; i++) {
        most += tables[i]->rows.count;
    }
    bool reserved = (work->entities = varve_world_scratch(world, most, sizeof *work->entities));
    for (size_t i = 0; i < count; i++) {
        for (uint32_t row = 0; reserved && row < tables[i]->rows.count; row++) {
            const varve_entity entity = varve_table_entity(tables[i], row);
            if (!varve_local_find(local, entity) == adds) {
                work->entities[work->entity_count++] = entity;
                reserved = varve_local_reserve_page(&world->storage, local,
                                                    varve_slot(entity) >> VARVE_PAGE_SLOT_BITS);
            }
        }
    }
    return reserved && (!adds || varve_local_reserve(&world->storage, local, work->entity_count))
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

static varve_status prepare(varve_world *world, const varve_table_list *list, varve_component component,
                            bool adds, plan *work) {
    size_t count;
    varve_table **tables = varve_world_filled_tables(world, list, &count);
    varve_local *local = varve_local_of(&world->storage, component);
    *work = (plan){0};
    if (!tables) {
        return VARVE_ERR_MEMORY;
    }
    return local ? plan_locals(world, tables, count, local, adds, work)
                 : plan_moves(world, tables, count, component, adds, work);
}

static void notify_rows(varve_world *world, uint32_t event, const varve_table *table, uint32_t first,
                        uint32_t id) {
    for (uint32_t row = first; row < table->rows.count && varve_observers_want(&world->observers, event, id);
         row++) {
        varve_notify(world, event, varve_table_entity(table, row), id);
    }
}

static void notify_locals(varve_world *world, uint32_t event, const plan *work, uint32_t id) {
    for (size_t i = 0; work->entities && i < work->entity_count; i++) {
        varve_notify(world, event, work->entities[i], id);
    }
}

varve_status varve_retag_add(varve_world *world, const varve_table_list *tables, varve_component component,
                             const void *value) {
    varve_storage *storage = &world->storage;
    plan work;
    varve_staged staged;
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
    /* A plain value is set aside once: it may lie in a chunk that is about to be emptied. */
    status = varve_stage(world, &staged, (varve_column){component, value, 0},
                         type->owns ? work.entity_count : 1, VARVE_STAGE_DETACH);
    if (status != VARVE_OK) {
        return status;
    }
    const size_t stride = type->owns ? staged.stride : 0;
    const char *values = staged.data;
    for (size_t i = 0; i < work.move_count; i++) {
        const move *step = &work.moves[i];
        varve_table_move_all(storage, step->from, step->to);
        varve_table_fill(storage, step->to, component.id, step->first, values, stride);
        values += (step->to->rows.count - step->first) * stride;
    }
    for (size_t i = 0; work.entities && i < work.entity_count; i++) {
        varve_local_insert(storage, varve_local_of(storage, component), work.entities[i],
                           values + i * stride);
    }
    for (size_t i = 0; i < work.move_count; i++) {
        notify_rows(world, VARVE_ON_ADD, work.moves[i].to, work.moves[i].first, component.id);
    }
    notify_locals(world, VARVE_ON_ADD, &work, component.id);
    return VARVE_OK;
}

varve_status varve_retag_remove(varve_world *world, const varve_table_list *tables,
                                varve_component component) {
    varve_storage *storage = &world->storage;
    plan work;
    const varve_status status = prepare(world, tables, component, false, &work);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_removals_expect(world, component.id, work.entity_count)) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < work.move_count; i++) {
        notify_rows(world, VARVE_ON_REMOVE, work.moves[i].from, 0, component.id);
    }
    notify_locals(world, VARVE_ON_REMOVE, &work, component.id);

    for (size_t i = 0; i < work.move_count; i++) {
        varve_table *from = work.moves[i].from;
        varve_removals_record_table(world, component.id, from);
        varve_table_destroy_column(storage, from, varve_table_column(from, component.id)->index);
        varve_table_move_all(storage, from, work.moves[i].to);
    }
    for (size_t i = 0; work.entities && i < work.entity_count; i++) {
        varve_local *local = varve_local_of(storage, component);
        varve_removals_record(world, component.id, work.entities[i]);
        varve_type_destroy(&storage->host, local->type, varve_local_find(local, work.entities[i]), 1);
        varve_local_remove(storage, local, work.entities[i]);
    }
    return VARVE_OK;
}
