/* Iterators over all that a query matches: by table and row, or by slot. See iterator.h.
 *
 * Handing out a whole chunk also prefetches the start of the next, which the hardware cannot guess. */
#include "query/iterator.h"

#include <assert.h>

/* ---- Ending ---- */

VARVE_ALWAYS_INLINE bool finish(varve_iter *it) {
    it->count = 0;
    it->entities = NULL;
    it->cursor.chunk = it->cursor.columns = it->cursor.present = 0;
    it->cursor.step = NULL;
    return false;
}

bool varve_iter_finish(varve_iter *it, varve_status status) {
    it->status = status;
    return finish(it);
}

bool varve_iter_invalidate(varve_iter *it) {
    const varve_cursor *cursor = &it->cursor;
    varve_storage *storage = varve_query_storage(varve_cursor_query(cursor));
    const char *what = "the world's structure changed";
    if (cursor->structure == storage->head.structure) {
        what = cursor->list_version ? "the order changed, or a sparse component of the query came or went,"
                                    : "a sparse component that the query names was added or removed";
    }
    return varve_iter_finish(it, VARVE_FAIL(&storage->host, VARVE_ERR_INVALIDATED,
                                            "%s under an iterator: defer such changes with a command buffer",
                                            what));
}

/* ---- Prefetch ---- */

/* How many bytes to prefetch from a column's start: enough to last until the hardware prefetcher takes over.
 * Only a few cache misses can be outstanding, and the current run needs them too, so a short column gets
 * less.
 */
static size_t lead_of(size_t column_bytes) {
    const size_t lead = VARVE_MIN(4 * VARVE_CACHE_LINE + column_bytes / 16, 16 * VARVE_CACHE_LINE);
    return VARVE_MIN(lead, column_bytes);
}

/* Inside a stripe each column continues from the chunk before, so only its stamps need prefetching. */
VARVE_ALWAYS_INLINE void prefetch_chunk(const varve_query *query, const varve_table *table,
                                        uint32_t ordinal) {
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    const size_t rows = chunk->first_row == 0 ? varve_table_chunk_rows(table, ordinal) : 0;
    varve_prefetch(&query->head.world->chunks[chunk->number]);
    for (uint32_t term = 0; term < query->head.term_count; term++) {
        const varve_column_layout *column = varve_table_column(table, query->ids[term]);
        if (column->size > 0) {
            varve_prefetch_bytes(varve_table_values(table, ordinal, column), lead_of(rows * column->size));
            varve_prefetch(table->rows.stamps + (size_t)ordinal * table->column_count + column->index);
        }
    }
}

/* Getting to a table's rows takes three dependent loads, so each is prefetched one table early. */
VARVE_ALWAYS_INLINE void prefetch_tables(const varve_query *query, varve_table *const *tables, size_t count) {
    if (count > 2) {
        varve_prefetch(tables[2]);
        varve_prefetch(&tables[2]->rows.stamps);
        varve_prefetch(&tables[2]->lookup_mask);
    }
    if (count > 1) {
        varve_prefetch(tables[1]->rows.chunks);
        for (uint32_t term = 0; term < query->head.term_count; term++) {
            varve_prefetch(&tables[1]->lookup[query->ids[term] & tables[1]->lookup_mask]);
        }
    }
    if (count > 0 && tables[0]->rows.count > 0) {
        prefetch_chunk(query, tables[0], 0);
    }
}

/* ---- Stepping ---- */

/* Moves to the next run. It is compiled twice, so that a loop over whole chunks never tests a row. */
VARVE_ALWAYS_INLINE bool step(varve_iter *it, const varve_selection *selection, bool is_whole) {
    varve_cursor *cursor = &it->cursor;
    const varve_query *query = varve_cursor_query(cursor);
    varve_table *const *tables = varve_table_list_read(selection->tables);
    const size_t table_count = selection->tables->count;
    uint32_t ordinal, present = 0;
    uint32_t at = varve_cursor_resume(cursor, tables, table_count, &ordinal);
    for (uint32_t first = cursor->end_row; at < table_count; at++, ordinal = 0, first = 0) {
        const varve_table *table = tables[at];
        for (const uint32_t chunk_count = varve_table_filled_chunks(table); ordinal < chunk_count;
             ordinal++, first = 0) {
            uint32_t end = varve_table_chunk_rows(table, ordinal);
            if (first >= end ||
                (!is_whole && !varve_selection_find_run(selection, table, ordinal, &first, &end, &present))) {
                continue;
            }
            if (is_whole && ordinal + 1 < chunk_count) {
                prefetch_chunk(query, table, ordinal + 1);
            } else if (is_whole) {
                prefetch_tables(query, tables + at + 1, table_count - at - 1);
            }
            cursor->position = at;
            if (is_whole) {
                cursor->columns = query->columns;
            } else {
                varve_cursor_set_terms(cursor, present);
            }
            cursor->chunk = table->rows.chunks[ordinal].number;
            cursor->first_row = first;
            cursor->end_row = end;
            it->count = end - first;
            it->entities = varve_table_entities(table, ordinal) + first;
            return true;
        }
    }
    return finish(it);
}

static bool step_by_row(varve_iter *it) {
    if (!varve_cursor_versions_hold(&it->cursor)) {
        return varve_iter_invalidate(it);
    }
    const varve_selection selection = varve_cursor_selection(&it->cursor);
    return step(it, &selection, false);
}

static bool step_by_chunk(varve_iter *it) {
    const varve_selection selection = varve_select(varve_cursor_query(&it->cursor));
    return step(it, &selection, true);
}

static bool step_by_slot(varve_iter *it) {
    varve_cursor *cursor = &it->cursor;
    if (!varve_cursor_versions_hold(cursor)) {
        return varve_iter_invalidate(it);
    }
    const varve_selection selection = varve_cursor_selection(cursor);
    const varve_storage *storage = varve_query_storage(selection.query);
    uint32_t present, next_present;
    const uint32_t slot = varve_selection_next_slot(&selection, cursor->position, &present);
    if (slot == 0) {
        return varve_iter_finish(it, VARVE_OK);
    }
    const uint32_t location = varve_slot_location(storage, slot);
    uint32_t count = 1;
    if (varve_terms_allow_runs(selection.query, present)) {
        const varve_chunk *chunk = varve_chunk_at(storage, location);
        const varve_entity *entities = varve_chunk_entities(chunk) + varve_row_at(location);
        const uint32_t most =
            varve_table_chunk_rows(varve_table_of(chunk), chunk->ordinal) - varve_row_at(location);
        while (count < most && (uint32_t)entities[count] == slot + count &&
               varve_selection_has(&selection, slot + count, &next_present) && next_present == present) {
            count++;
        }
    }
    cursor->position = slot + count - 1;
    return varve_iter_stand_at(it, location, count, present);
}

bool varve_next(varve_iter *it) {
    const varve_cursor *cursor = &it->cursor;
    if (!cursor->step) {
        return false;
    }
    return cursor->structure == cursor->query->world->structure ? cursor->step(it)
                                                                : varve_iter_invalidate(it);
}

/* ---- Beginning ---- */

VARVE_ALWAYS_INLINE varve_iter begin_with(const varve_query *query, varve_tick since, bool filtered,
                                          bool (*stepper)(varve_iter *it), uint64_t versions) {
    return (varve_iter){.cursor = {.query = &query->head,
                                   .step = stepper,
                                   .structure = query->head.world->structure,
                                   .versions = versions,
                                   .since = since,
                                   .filtered = filtered}};
}

static VARVE_NEVER_INLINE varve_iter begin_by_entity(const varve_query *query, varve_tick since,
                                                     bool filtered) {
    varve_query_audit_switches(query);
    return begin_with(query, since, filtered, query->in_set ? step_by_slot : step_by_row,
                      varve_query_versions(query));
}

VARVE_ALWAYS_INLINE varve_iter begin(const varve_query *query, varve_tick since, bool filtered) {
    if (!query) {
        return (varve_iter){.status = VARVE_ERR_ARGUMENT};
    }
    if (VARVE_UNLIKELY(query->by_entity)) {
        return begin_by_entity(query, since, filtered);
    }
    return begin_with(query, since, filtered,
                      filtered && (query->changed | query->added) ? step_by_row : step_by_chunk, 0);
}

varve_iter varve_query_iter(const varve_query *query) {
    return begin(query, 0, false);
}

varve_iter varve_query_since(const varve_query *query, varve_tick since) {
    return begin(query, since, true);
}
