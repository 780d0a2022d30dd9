/* Add, remove and set. Each has short paths for one plain component that nothing watches, and leaves all else
 * to the general edit. */
#include "core/world/edit.h"
#include "core/world/lifecycle.h"
#include "storage/sparse_values.h"

static VARVE_NEVER_INLINE varve_status set_general(varve_world *world, varve_entity entity,
                                                   varve_component component, const void *value,
                                                   bool only_add) {
    return varve_world_edit(
        world, entity,
        &(varve_edit){.set = &(varve_value){component, value}, .set_count = 1, .only_add = only_add});
}

static VARVE_NEVER_INLINE varve_status remove_general(varve_world *world, varve_entity entity,
                                                      varve_component component) {
    return varve_reshape(world, entity, NULL, 0, &component, 1);
}

/* Whether no callback is running, and no observer wants this event. */
VARVE_ALWAYS_INLINE bool is_quiet(varve_world *world, uint32_t event, varve_component component) {
    return VARVE_LIKELY(
        !varve_host_is_busy(varve_world_host(world)) &&
        !(event == VARVE_ON_REMOVE
              ? varve_loss_is_watched(world, component.id)
              : varve_observers_want(&world->observers,
                                     event == VARVE_ON_ADD ? VARVE_GAIN_EVENTS : VARVE_SET_EVENTS,
                                     component.id)));
}

/* is_quiet for an add or a remove, from the filters alone. It leaves their "maybe" to a longer path. */
VARVE_ALWAYS_INLINE bool is_surely_quiet(varve_world *world, varve_component component, bool adds) {
    const uint64_t watched =
        world->observers.filter.components | (adds ? 0 : world->removals.filter.components);
    return VARVE_LIKELY(!(watched >> component.id % 64 & 1)) &&
           VARVE_LIKELY(!varve_host_is_busy(varve_world_host(world)));
}

/* ---- In a sparse set, once the slot's page exists ---- */

/* The page of a live entity, or NULL if the short path does not apply. */
VARVE_ALWAYS_INLINE varve_sparse_page *open_page(const varve_world *world, const varve_sparse_set *sparse,
                                                 varve_entity entity) {
    return VARVE_LIKELY(!sparse->type->owns && !sparse->type->is_switch &&
                        varve_is_live(varve_world_locate(world, entity)))
               ? varve_sparse_page_at(sparse, varve_slot(entity) >> VARVE_PAGE_SLOT_BITS)
               : NULL;
}

/* These two end a short path whose checks have passed, in a word that need not be dirty yet. */
static VARVE_NEVER_INLINE varve_status insert(varve_storage *storage, varve_sparse_set *sparse,
                                              varve_entity entity, const void *value) {
    varve_sparse_set_insert(storage, sparse, entity, value ? value : sparse->type->initial);
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status erase(varve_storage *storage, varve_sparse_set *sparse,
                                             varve_entity entity) {
    varve_sparse_set_remove(storage, sparse, entity);
    return VARVE_OK;
}

/* These two take any plain value, and leave the rest to the general path. */
static VARVE_NEVER_INLINE varve_status add_plain(varve_world *world, varve_entity entity,
                                                 varve_component component, const void *value,
                                                 varve_sparse_set *sparse) {
    const varve_sparse_page *page =
        is_quiet(world, VARVE_ON_ADD, component) ? open_page(world, sparse, entity) : NULL;
    if (!page || varve_sparse_page_has(page, varve_slot(entity)) || !varve_sparse_set_has_room(sparse)) {
        return set_general(world, entity, component, value, true);
    }
    return insert(&world->storage, sparse, entity, value);
}

static VARVE_NEVER_INLINE varve_status remove_plain(varve_world *world, varve_entity entity,
                                                    varve_component component, varve_sparse_set *sparse) {
    if (!is_quiet(world, VARVE_ON_REMOVE, component) || !open_page(world, sparse, entity)) {
        return remove_general(world, entity, component);
    }
    if (varve_sparse_has_slot(sparse, varve_slot(entity))) {
        varve_switch_drop(&world->storage, component, varve_slot(entity));
        varve_sparse_set_remove(&world->storage, sparse, entity);
    }
    return VARVE_OK;
}

/* The rest are shorter still, for a small value. They make no call if its word is dirty already. */
VARVE_ALWAYS_INLINE varve_sparse_page *open_small_page(varve_world *world, const varve_sparse_set *sparse,
                                                       varve_entity entity, varve_component component,
                                                       bool adds) {
    varve_sparse_page *page =
        is_surely_quiet(world, component, adds) && VARVE_LIKELY(sparse->type->desc.size <= VARVE_SMALL_VALUE)
            ? open_page(world, sparse, entity)
            : NULL;
    return VARVE_LIKELY(page) && VARVE_LIKELY(varve_sparse_page_has(page, varve_slot(entity)) != adds) &&
                   VARVE_LIKELY(!adds || varve_sparse_set_has_room(sparse))
               ? page
               : NULL;
}

VARVE_ALWAYS_INLINE varve_status append_small(varve_storage *storage, const varve_sparse_cursor *cursor,
                                              varve_entity entity, const void *value) {
    char *cell = varve_sparse_append(storage, cursor, entity);
    const varve_type *type = cursor->set->type;
    varve_copy_fresh_value(cell, value ? value : type->initial, type->desc.size);
    return VARVE_OK;
}

/* These two are for a call like the one that opened the storage's cursor. */
static VARVE_NEVER_INLINE varve_status add_at_cursor(varve_world *world, varve_entity entity,
                                                     varve_component component, const void *value) {
    const varve_sparse_cursor *cursor = &world->storage.sparse_cursor;
    return is_surely_quiet(world, component, true) &&
                   varve_sparse_cursor_can_edit(cursor, entity, VARVE_SPARSE_ADD) &&
                   VARVE_LIKELY(varve_sparse_set_has_room(cursor->set))
               ? append_small(&world->storage, cursor, entity, value)
               : add_plain(world, entity, component, value, cursor->set);
}

static VARVE_NEVER_INLINE varve_status remove_at_cursor(varve_world *world, varve_entity entity,
                                                        varve_component component) {
    const varve_sparse_cursor *cursor = &world->storage.sparse_cursor;
    if (!is_surely_quiet(world, component, false) ||
        !varve_sparse_cursor_can_edit(cursor, entity, VARVE_SPARSE_REMOVE)) {
        return remove_plain(world, entity, component, cursor->set);
    }
    varve_sparse_erase(&world->storage, cursor, varve_slot(entity), true);
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status add_sparse(varve_world *world, varve_entity entity,
                                                  varve_component component, const void *value,
                                                  varve_sparse_set *sparse) {
    varve_storage *storage = &world->storage;
    varve_sparse_page *page = open_small_page(world, sparse, entity, component, true);
    if (VARVE_UNLIKELY(!page)) {
        return add_plain(world, entity, component, value, sparse);
    }
    if (!varve_sparse_page_is_touched(storage, page, varve_slot(entity))) {
        return insert(storage, sparse, entity, value);
    }
    const varve_sparse_cursor cursor =
        varve_sparse_open_touched(storage, sparse, page, varve_slot(entity), true);
    return append_small(storage, &cursor, entity, value);
}

/* The component has no switch. */
static VARVE_NEVER_INLINE varve_status remove_sparse(varve_world *world, varve_entity entity,
                                                     varve_component component, varve_sparse_set *sparse) {
    varve_storage *storage = &world->storage;
    varve_sparse_page *page = open_small_page(world, sparse, entity, component, false);
    if (VARVE_UNLIKELY(!page)) {
        return remove_plain(world, entity, component, sparse);
    }
    if (!varve_sparse_page_is_touched(storage, page, varve_slot(entity))) {
        return erase(storage, sparse, entity);
    }
    const varve_sparse_cursor cursor =
        varve_sparse_open_touched(storage, sparse, page, varve_slot(entity), false);
    varve_sparse_erase(storage, &cursor, varve_slot(entity), true);
    return VARVE_OK;
}

/* An add or a remove that opens the storage's cursor for those after it, if it can. */
static VARVE_NEVER_INLINE varve_status edit_opening_cursor(varve_world *world, varve_entity entity,
                                                           varve_component component, const void *value,
                                                           varve_sparse_set *sparse, bool adds) {
    if (!open_small_page(world, sparse, entity, component, adds)) {
        return adds ? add_plain(world, entity, component, value, sparse)
                    : remove_plain(world, entity, component, sparse);
    }
    varve_sparse_cursor_open(&world->storage, component, varve_slot(entity),
                             adds ? VARVE_SPARSE_ADD : VARVE_SPARSE_REMOVE);
    return adds ? add_at_cursor(world, entity, component, value) : remove_at_cursor(world, entity, component);
}

static VARVE_NEVER_INLINE varve_status set_sparse(varve_world *world, varve_entity entity,
                                                  varve_component component, const void *value) {
    varve_sparse_set *sparse = varve_sparse_set_of(&world->storage, component);
    const varve_sparse_page *page = sparse ? open_page(world, sparse, entity) : NULL;
    if (VARVE_UNLIKELY(!page)) {
        return set_general(world, entity, component, value, false);
    }
    if (!varve_sparse_page_has(page, varve_slot(entity))) {
        return add_sparse(world, entity, component, value, sparse);
    }
    varve_copy_value(varve_sparse_write(&world->storage, sparse, page, varve_slot(entity)),
                     value ? value : sparse->type->initial, sparse->type->desc.size);
    return VARVE_OK;
}

/* ---- In tables, once the one to move to is known and has room ---- */

/* The table that an entity moves to, or NULL if the short path cannot move it. */
VARVE_ALWAYS_INLINE varve_table *follow_edge(const varve_storage *storage, uint32_t location,
                                             varve_component component, bool adds) {
    varve_table *table =
        varve_is_live(location)
            ? varve_table_edge(storage, varve_table_at(storage, location), component.id, adds)
            : NULL;
    return VARVE_LIKELY(table && varve_table_has_room(table)) ? table : NULL;
}

static VARVE_NEVER_INLINE varve_status add_by_edge(varve_world *world, varve_entity entity,
                                                   varve_component component, const void *value) {
    const uint32_t location =
        is_quiet(world, VARVE_ON_ADD, component) ? varve_world_locate(world, entity) : 0;
    varve_table *table = follow_edge(&world->storage, location, component, true);
    if (VARVE_UNLIKELY(!table)) {
        return set_general(world, entity, component, value, true);
    }
    varve_storage *storage = &world->storage;
    const varve_chunk *chunk = &storage->head.chunks[table->rows.tail];
    const varve_column_layout *column = varve_table_column(table, component.id);
    varve_cell_fill(storage, chunk, column, table->rows.tail_rows,
                    value ? value : table->types[column->index]->initial);
    varve_row_move(storage, entity, location, table);
    varve_move_plan *repeat = &storage->move_plan;
    if (repeat->structure == storage->head.structure && !column->tracks_rows &&
        column->size <= VARVE_SMALL_VALUE) {
        repeat->edge = varve_edge_key(component.id, true);
        repeat->gained = varve_detail_cell(chunk, column, 0);
        repeat->gained_size = column->size;
    }
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status remove_by_edge(varve_world *world, varve_entity entity,
                                                      varve_component component) {
    const uint32_t location =
        is_quiet(world, VARVE_ON_REMOVE, component) ? varve_world_locate(world, entity) : 0;
    varve_table *table = follow_edge(&world->storage, location, component, false);
    if (VARVE_UNLIKELY(!table)) {
        return remove_general(world, entity, component);
    }
    varve_row_move(&world->storage, entity, location, table);
    varve_move_plan *repeat = &world->storage.move_plan;
    if (repeat->structure == world->storage.head.structure) {
        repeat->edge = varve_edge_key(component.id, false);
    }
    return VARVE_OK;
}

/* Whether a move repeats the last one, so that the plan has all that it needs. */
VARVE_ALWAYS_INLINE bool repeats(varve_world *world, varve_entity entity, varve_component component,
                                 bool adds, uint32_t *location) {
    const varve_storage *storage = &world->storage;
    if (VARVE_UNLIKELY(storage->move_plan.edge != varve_edge_key(component.id, adds)) ||
        !is_surely_quiet(world, component, adds)) {
        return false;
    }
    *location = varve_world_locate(world, entity);
    return varve_move_plan_is_ready(&storage->move_plan, &storage->head, *location);
}

static VARVE_NEVER_INLINE varve_status add_column(varve_world *world, varve_entity entity,
                                                  varve_component component, const void *value) {
    uint32_t location = 0;
    if (VARVE_UNLIKELY(!repeats(world, entity, component, true, &location))) {
        return add_by_edge(world, entity, component, value);
    }
    const varve_move_plan *repeat = &world->storage.move_plan;
    varve_copy_fresh_value(repeat->gained + (size_t)repeat->to.table->rows.tail_rows * repeat->gained_size,
                           value ? value : world->storage.registry.items[component.id].type->initial,
                           repeat->gained_size);
    return varve_row_move_as_planned(&world->storage, entity, location);
}

static VARVE_NEVER_INLINE varve_status remove_column(varve_world *world, varve_entity entity,
                                                     varve_component component) {
    uint32_t location = 0;
    return VARVE_LIKELY(repeats(world, entity, component, false, &location))
               ? varve_row_move_as_planned(&world->storage, entity, location)
               : remove_by_edge(world, entity, component);
}

/* ---- Choosing a path. These only jump, so that no path pays to save another's registers. ---- */

varve_status varve_add(varve_world *world, varve_entity entity, varve_component component,
                       const void *value) {
    if (VARVE_UNLIKELY(!world)) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_storage *storage = &world->storage;
    if (varve_sparse_cursor_is_at(storage, entity, component, VARVE_SPARSE_ADD)) {
        return add_at_cursor(world, entity, component, value);
    }
    varve_sparse_set *sparse =
        storage->head.sparse_type_count ? varve_sparse_set_of(storage, component) : NULL;
    if (!sparse) {
        return add_column(world, entity, component, value);
    }
    return varve_sparse_cursor_is_wanted(storage, varve_slot(entity), VARVE_SPARSE_ADD)
               ? edit_opening_cursor(world, entity, component, value, sparse, true)
               : add_sparse(world, entity, component, value, sparse);
}

varve_status varve_remove(varve_world *world, varve_entity entity, varve_component component) {
    if (VARVE_UNLIKELY(!world)) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_storage *storage = &world->storage;
    if (varve_sparse_cursor_is_at(storage, entity, component, VARVE_SPARSE_REMOVE)) {
        return remove_at_cursor(world, entity, component);
    }
    if (!storage->head.sparse_type_count) {
        return remove_column(world, entity, component);
    }
    varve_sparse_set *sparse = varve_sparse_set_of(storage, component);
    const varve_sparse_set *off = varve_off_set_of(storage, component);
    if (sparse && VARVE_UNLIKELY(off)) {
        return remove_plain(world, entity, component, sparse);
    }
    if (sparse) {
        return varve_sparse_cursor_is_wanted(storage, varve_slot(entity), VARVE_SPARSE_REMOVE)
                   ? edit_opening_cursor(world, entity, component, NULL, sparse, false)
                   : remove_sparse(world, entity, component, sparse);
    }
    return VARVE_UNLIKELY(off) && varve_sparse_has_slot(off, varve_slot(entity))
               ? remove_general(world, entity, component)
               : remove_column(world, entity, component);
}

varve_status varve_set(varve_world *world, varve_entity entity, varve_component component,
                       const void *value) {
    if (VARVE_UNLIKELY(!world || !is_quiet(world, VARVE_ON_SET, component))) {
        return set_general(world, entity, component, value, false);
    }
    if (VARVE_UNLIKELY(!varve_plain_hash(&world->storage, component.id))) {
        return set_sparse(world, entity, component, value);
    }
    const uint32_t location = varve_world_locate(world, entity);
    if (VARVE_UNLIKELY(!varve_is_live(location) || !value)) {
        return set_general(world, entity, component, value, false);
    }
    char *cell = varve_detail_write_at(&world->storage.head, location, component, false);
    if (!cell) {
        return add_column(world, entity, component, value);
    }
    varve_copy_value(cell, value, world->storage.registry.items[component.id].type->desc.size);
    return VARVE_OK;
}

void *varve_ensure(varve_world *world, varve_entity entity, varve_component component) {
    if (!varve_has(world, entity, component) &&
        !varve_took_effect(varve_add(world, entity, component, NULL))) {
        return NULL;
    }
    return varve_get_mut(world, entity, component);
}
