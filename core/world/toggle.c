#include "core/world/toggle.h"

#include "core/world/bulk_edit.h"
#include "storage/sparse_values.h"

varve_status varve_check_toggle(const varve_world *world, varve_host *host, varve_component component) {
    const varve_status status = varve_check_component(world, host, component);
    if (status == VARVE_OK && !varve_off_set_of(&world->storage, component)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "cannot toggle component '%s': it was registered without the flag VARVE_TOGGLE",
                          varve_describe(world, component)->name);
    }
    return status;
}

bool varve_is_on(const varve_world *world, varve_entity entity, varve_component component) {
    if (!varve_has(world, entity, component)) {
        return false;
    }
    const varve_sparse_set *off = varve_off_set_of(&world->storage, component);
    if (!off) {
        return true;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, false);
    return !varve_sparse_has_slot(off, varve_slot(entity));
}

/* ---- One entity ---- */

static varve_status check(varve_world *world, varve_entity entity, varve_component component) {
    varve_host *host = varve_world_host(world);
    varve_status status = varve_world_check_entity(world, entity);
    if (status != VARVE_OK || (status = varve_check_toggle(world, host, component)) != VARVE_OK ||
        (status = varve_world_check_local(world, component)) != VARVE_OK) {
        return status;
    }
    /* Such a hook runs in the middle of a change, which has already decided what becomes of each switch. */
    if (!host->parallel && varve_host_is_in_value_hook(host)) {
        varve_report_busy(host, "toggle a component", "from inside a copy or destroy hook", NULL);
        return VARVE_ERR_BUSY;
    }
    if (varve_toggle_is_heard(world, component) && !host->parallel && varve_host_is_busy(host) &&
        !varve_host_is_in_local_system(host)) {
        return VARVE_FAIL(host, VARVE_ERR_BUSY,
                          "cannot toggle component '%s' from inside an observer, hook or callback while an "
                          "observer of a query follows it: use varve_defer_toggle",
                          varve_describe(world, component)->name);
    }
    return varve_has(world, entity, component) ? VARVE_OK
                                               : varve_world_report_missing(world, entity, component);
}

static varve_status reserve(varve_world *world, varve_sparse_set *off, varve_entity entity,
                            varve_component component) {
    const uint32_t page = varve_slot(entity) >> VARVE_PAGE_SLOT_BITS;
    if (!varve_world_host(world)->parallel) {
        return varve_sparse_set_reserve_page(&world->storage, off, page) ? VARVE_OK : VARVE_ERR_MEMORY;
    }
    if (!varve_sparse_page_at(off, page) ||
        (varve_toggle_is_heard(world, component) &&
         !world->observers.matchers->can_note_toggle(world, entity, component))) {
        return VARVE_FAIL(
            varve_world_host(world), VARVE_ERR_BUSY,
            "cannot toggle component '%s' from a parallel system or loop that does not write it",
            varve_describe(world, component)->name);
    }
    return VARVE_OK;
}

/* Gives an entity that has the component the other state. The page of its slot exists. */
static void flip(varve_world *world, varve_sparse_set *off, varve_entity entity, varve_component component,
                 bool on) {
    if (varve_world_host(world)->parallel) {
        varve_switch_flip_shared(&world->storage, off, varve_slot(entity), on);
    } else {
        varve_switch_flip(&world->storage, off, varve_slot(entity), on);
    }
    if (on) {
        varve_get_mut(world, entity, component);
    }
}

/* Tells observers of queries of a flip, and returns whether any may have heard. */
static bool announce(varve_world *world, varve_entity entity, varve_component component) {
    const bool is_heard = varve_toggle_is_heard(world, component);
    if (is_heard) {
        world->observers.matchers->hear_toggle(world, entity, component);
    }
    return is_heard;
}

static VARVE_NEVER_INLINE varve_status toggle_general(varve_world *world, varve_entity entity,
                                                      varve_component component, bool on) {
    varve_status status = world ? check(world, entity, component) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, true);
    varve_sparse_set *off = varve_off_set_of(&world->storage, component);
    if (varve_sparse_has_slot(off, varve_slot(entity)) != on ||
        (status = reserve(world, off, entity, component)) != VARVE_OK) {
        return status;
    }
    flip(world, off, entity, component, on);
    return announce(world, entity, component) && !varve_world_host(world)->parallel
               ? varve_world_end(world, VARVE_OK)
               : VARVE_OK;
}

/* ---- The short path: outside any callback, and unheard ---- */

static VARVE_NEVER_INLINE varve_status mark_written(varve_world *world, varve_entity entity,
                                                    varve_component component) {
    varve_get_mut(world, entity, component);
    return VARVE_OK;
}

/* Whether marking its page is all that a write to a column still needs. */
VARVE_ALWAYS_INLINE bool is_marked_by_page(const varve_storage *storage, const varve_column_layout *column,
                                           const varve_stamp *stamp) {
    return VARVE_LIKELY(!column->tracks_rows) && VARVE_LIKELY(stamp->written == storage->head.tick);
}

/* Flips a switch in the word and the chunk of the storage's cursor. What comes on counts as written. */
VARVE_ALWAYS_INLINE varve_status flip_at_cursor(varve_storage *storage, varve_entity entity,
                                                uint32_t location, bool on) {
    const varve_sparse_cursor *cursor = &storage->sparse_cursor;
    varve_sparse_flip(cursor, varve_slot(entity), !on);
    if (on) {
        varve_detail_mark(&cursor->stamp->dirty,
                          (uint64_t)1 << (varve_row_at(location) >> cursor->page_shift));
    }
    return VARVE_OK;
}

/* Flips the switch of a live entity in the cursor's word, and moves the cursor to its chunk if it can. */
static VARVE_NEVER_INLINE varve_status flip_in_word(varve_world *world, varve_entity entity,
                                                    varve_component component, bool on, uint32_t location) {
    varve_storage *storage = &world->storage;
    varve_sparse_cursor *cursor = &storage->sparse_cursor;
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, component.id);
    varve_stamp *stamp = &chunk->stamps[column->index];
    if (VARVE_UNLIKELY(column->id == 0)) {
        return toggle_general(world, entity, component, on);
    }
    if (on && !is_marked_by_page(storage, column, stamp)) {
        varve_sparse_flip(cursor, varve_slot(entity), false);
        return mark_written(world, entity, component);
    }
    cursor->chunk = location >> VARVE_ROW_BITS;
    cursor->page_shift = chunk->page_shift;
    cursor->stamp = stamp;
    return flip_at_cursor(storage, entity, location, on);
}

/* The first flip in a word since the tick moved, as most are in a game. */
static VARVE_NEVER_INLINE varve_status flip_first(varve_world *world, varve_entity entity,
                                                  varve_component component, bool on, varve_sparse_set *off) {
    flip(world, off, entity, component, on);
    return VARVE_OK;
}

/* Flips a switch in any word. `on` is a constant. */
VARVE_ALWAYS_INLINE varve_status flip_anywhere(varve_world *world, varve_entity entity,
                                               varve_component component, bool on) {
    varve_storage *storage = &world->storage;
    const uint32_t slot = varve_slot(entity);
    varve_sparse_set *off = varve_off_set_of(storage, component);
    varve_sparse_page *page =
        VARVE_LIKELY(off) ? varve_sparse_page_at(off, slot >> VARVE_PAGE_SLOT_BITS) : NULL;
    if (VARVE_UNLIKELY(!page) || VARVE_UNLIKELY(varve_sparse_page_has(page, slot) != on) ||
        varve_toggle_is_heard(world, component)) {
        return toggle_general(world, entity, component, on);
    }
    const uint32_t location = varve_world_locate(world, entity);
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, component.id);
    /* An entity that has the switch has the component, which may be sparse. */
    if (VARVE_UNLIKELY(on ? !varve_is_live(location) : column->id == 0)) {
        return toggle_general(world, entity, component, on);
    }
    if (!varve_sparse_page_is_touched(storage, page, slot)) {
        return flip_first(world, entity, component, on, off);
    }
    const varve_sparse_cursor cursor = varve_sparse_open_touched(storage, off, page, slot, !on);
    varve_sparse_flip(&cursor, slot, !on);
    if (on) {
        if (VARVE_UNLIKELY(column->id == 0) ||
            !is_marked_by_page(storage, column, &chunk->stamps[column->index])) {
            return mark_written(world, entity, component);
        }
        varve_detail_mark(&chunk->stamps[column->index].dirty,
                          (uint64_t)1 << (varve_row_at(location) >> chunk->page_shift));
    }
    const varve_sparse_edit edit = on ? VARVE_SPARSE_SWITCH_ON : VARVE_SPARSE_SWITCH_OFF;
    if (varve_sparse_cursor_is_wanted(storage, slot, edit)) {
        varve_sparse_cursor_open(storage, component, slot, edit);
    }
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status switch_on(varve_world *world, varve_entity entity,
                                                 varve_component component) {
    return flip_anywhere(world, entity, component, true);
}

static VARVE_NEVER_INLINE varve_status switch_off(varve_world *world, varve_entity entity,
                                                  varve_component component) {
    return flip_anywhere(world, entity, component, false);
}

/* `on` is a constant. Its only calls are its last steps, so it saves no register. */
VARVE_ALWAYS_INLINE varve_status toggle_short(varve_world *world, varve_entity entity,
                                              varve_component component, bool on) {
    varve_storage *storage = &world->storage;
    const varve_sparse_cursor *cursor = &storage->sparse_cursor;
    const varve_sparse_edit edit = on ? VARVE_SPARSE_SWITCH_ON : VARVE_SPARSE_SWITCH_OFF;
    if (!varve_sparse_cursor_is_at(storage, entity, component, edit) ||
        varve_filter_has_component(&world->observers.filter, component.id) ||
        !varve_sparse_cursor_can_edit(cursor, entity, edit)) {
        return on ? switch_on(world, entity, component) : switch_off(world, entity, component);
    }
    const uint32_t location = cursor->records[entity % 64].location;
    return VARVE_LIKELY(location >> VARVE_ROW_BITS == cursor->chunk)
               ? flip_at_cursor(storage, entity, location, on)
               : flip_in_word(world, entity, component, on, location);
}

varve_status varve_toggle(varve_world *world, varve_entity entity, varve_component component, bool on) {
    if (VARVE_UNLIKELY(!world) || VARVE_UNLIKELY(varve_host_is_busy(varve_world_host(world)))) {
        return toggle_general(world, entity, component, on);
    }
    return on ? toggle_short(world, entity, component, true) : toggle_short(world, entity, component, false);
}

/* ---- All of a query ---- */

/* Lists them all first, since the query may depend on the switches that are flipped. */
static varve_status toggle_selection(varve_world *world, varve_selection selection, varve_component component,
                                     bool on) {
    varve_sparse_set *off = varve_off_set_of(&world->storage, component);
    size_t selected, count = 0;
    varve_entity *entities = varve_bulk_list(world, &selection, &selected);
    if (!entities) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < selected; i++) {
        if (varve_sparse_has_slot(off, varve_slot(entities[i])) != on ||
            !varve_has(world, entities[i], component)) {
            continue;
        }
        if (!on && reserve(world, off, entities[i], component) != VARVE_OK) {
            return VARVE_ERR_MEMORY;
        }
        entities[count++] = entities[i];
    }
    for (size_t i = 0; i < count; i++) {
        flip(world, off, entities[i], component, on);
    }
    for (size_t i = 0; i < count; i++) {
        announce(world, entities[i], component);
    }
    return VARVE_OK;
}

varve_status varve_toggle_all(varve_world *world, const varve_query *query, varve_component component,
                              bool on) {
    varve_status status = varve_bulk_begin(world, query, "toggle a component in all of a query", component);
    if (status != VARVE_OK ||
        (status = varve_check_toggle(world, varve_world_host(world), component)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, toggle_selection(world, varve_select(query), component, on));
}
