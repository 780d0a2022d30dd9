/* Iterators along an array of entities. */
#include "query/iterator.h"

enum {
    LOOK_AHEAD = 16 /* entities: the array's order is random to the index, so its records are prefetched */
};

VARVE_ALWAYS_INLINE void prefetch_record(const varve_world_head *head, varve_entity entity) {
    const uint32_t slot = (uint32_t)entity;
    if (slot >> VARVE_PAGE_SLOT_BITS < head->page_count) {
        varve_prefetch(varve_index_record(head, slot));
    }
}

/* Compiled twice, so that a query which tables decide never tests a row. */
VARVE_ALWAYS_INLINE bool step(varve_iter *it, const varve_selection *selection) {
    varve_cursor *cursor = &it->cursor;
    const varve_query *query = varve_cursor_query(cursor);
    const varve_storage *storage = varve_query_storage(query);
    const varve_entity *end = cursor->list_end;
    for (const varve_entity *at = cursor->list; at < end; at++) {
        if (end - at > LOOK_AHEAD) {
            prefetch_record(&storage->head, at[LOOK_AHEAD]);
        }
        const uint32_t location = varve_detail_locate(&storage->head, *at);
        uint32_t present = 0, next_present = 0;
        if (!varve_is_live(location) ||
            !varve_query_matches_table(query, varve_table_at(storage, location)) ||
            (selection && !varve_selection_has(selection, (uint32_t)*at, &present))) {
            continue;
        }
        uint32_t count = 1;
        if (!selection || varve_terms_allow_runs(query, present)) {
            while (at + count < end && varve_detail_locate(&storage->head, at[count]) == location + count &&
                   varve_row_at(location + count) != 0 &&
                   (!selection || (varve_selection_has(selection, (uint32_t)at[count], &next_present) &&
                                   next_present == present))) {
                count++;
            }
        }
        cursor->list = at + count;
        varve_iter_stand_at(it, location, count, present);
        it->entities = at; /* the same handles, without a cache miss */
        return true;
    }
    return varve_iter_finish(it, VARVE_OK);
}

static bool step_by_table(varve_iter *it) {
    const varve_cursor *cursor = &it->cursor;
    if (cursor->list_version && *cursor->list_version != cursor->versions) {
        return varve_iter_invalidate(it);
    }
    return step(it, NULL);
}

static bool step_by_entity(varve_iter *it) {
    if (!varve_cursor_versions_hold(&it->cursor)) {
        return varve_iter_invalidate(it);
    }
    const varve_selection selection = varve_cursor_selection(&it->cursor);
    return step(it, &selection);
}

varve_iter varve_iter_among(varve_iter it, const varve_entity *entities, size_t count,
                            const uint64_t *version) {
    static const varve_entity none[1];
    varve_cursor *cursor = &it.cursor;
    if (!cursor->step) {
        return it;
    }
    assert(cursor->chunk == 0 && !cursor->list);
    const varve_selection selection = varve_cursor_selection(cursor);
    if (!entities && count > 0) {
        varve_iter_finish(&it, VARVE_FAIL(&varve_query_storage(selection.query)->host, VARVE_ERR_ARGUMENT,
                                          "cannot iterate over %zu entities at NULL", count));
        return it;
    }
    cursor->step = varve_selection_is_whole(&selection) ? step_by_table : step_by_entity;
    cursor->list = entities ? entities : none;
    cursor->list_end = cursor->list + count;
    cursor->list_version = version;
    cursor->versions += version ? *version : 0;
    return it;
}

varve_iter varve_query_among(const varve_query *query, const varve_entity *entities, size_t count) {
    return varve_iter_among(varve_query_iter(query), entities, count, NULL);
}
