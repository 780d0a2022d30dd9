/* Iterators: from chunk to chunk of a query's tables, and within a chunk from run to run of selected rows.
 *
 * A cursor holds numbers, not pointers, so it stays valid when a call reserves memory and then fails.
 * Handing out a whole chunk also prefetches the start of the next, which the hardware cannot guess. */
#include "query/selection.h"

#include <assert.h>

static varve_iter begin(const varve_query *query, varve_tick since, bool filtered) {
    if (!query) {
        return (varve_iter){.status = VARVE_ERR_ARGUMENT, .cursor.finished = true};
    }
    return (varve_iter){.cursor = {.query = &query->head,
                                   .structure = query->head.world->structure,
                                   .since = since,
                                   .filtered = filtered}};
}

varve_iter varve_query_iter(const varve_query *query) {
    return begin(query, 0, false);
}

varve_iter varve_query_since(const varve_query *query, varve_tick since) {
    return begin(query, since, true);
}

static bool finish(varve_iter *it, varve_status status) {
    it->count = 0;
    it->entities = NULL;
    it->status = status;
    it->cursor.chunk = 0;
    it->cursor.finished = true;
    return false;
}

static VARVE_COLD bool finish_invalidated(varve_iter *it, varve_storage *storage) {
    return finish(
        it, VARVE_FAIL(
                &storage->host, VARVE_ERR_INVALIDATED,
                "the world's structure changed under an iterator: defer such changes with a command buffer"));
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

VARVE_ALWAYS_INLINE const varve_query *query_of(const varve_cursor *cursor) {
    return (const varve_query *)(const void *)cursor->query;
}

VARVE_ALWAYS_INLINE varve_selection selection_of(const varve_cursor *cursor) {
    return cursor->filtered ? varve_select_since(query_of(cursor), cursor->since)
                            : varve_select(query_of(cursor));
}

/* Moves to the next run. It is compiled twice, so that a loop over whole chunks never tests a row. */
VARVE_ALWAYS_INLINE bool step(varve_iter *it, const varve_selection *selection, bool is_whole) {
    varve_cursor *cursor = &it->cursor;
    const varve_query *query = query_of(cursor);
    varve_table *const *tables = varve_table_list_read(selection->tables);
    const size_t table_count = selection->tables->count;
    uint32_t at = cursor->table;
    uint32_t ordinal = 0;
    if (cursor->chunk != 0) {
        const varve_chunk *chunk = &query->head.world->chunks[cursor->chunk];
        ordinal = chunk->ordinal;
        if (VARVE_UNLIKELY(at >= table_count || tables[at] != varve_table_of(chunk))) {
            /* A call that failed has inserted or freed an empty table before this one. */
            for (at = 0; tables[at] != varve_table_of(chunk); at++) {
                assert(at + 1 < table_count);
            }
        }
    }
    for (uint32_t first = cursor->end_row; at < table_count; at++, ordinal = 0, first = 0) {
        const varve_table *table = tables[at];
        for (const uint32_t chunk_count = varve_table_filled_chunks(table); ordinal < chunk_count;
             ordinal++, first = 0) {
            uint32_t end = varve_table_chunk_rows(table, ordinal);
            if (first >= end ||
                (!is_whole && !varve_selection_narrow(selection, table, ordinal, &first, &end))) {
                continue;
            }
            if (is_whole && ordinal + 1 < chunk_count) {
                prefetch_chunk(query, table, ordinal + 1);
            } else if (is_whole) {
                prefetch_tables(query, tables + at + 1, table_count - at - 1);
            }
            cursor->table = at;
            cursor->chunk = table->rows.chunks[ordinal].number;
            cursor->first_row = first;
            cursor->end_row = end;
            it->count = end - first;
            it->entities = varve_table_entities(table, ordinal) + first;
            return true;
        }
    }
    return finish(it, VARVE_OK);
}

static VARVE_NEVER_INLINE bool step_by_row(varve_iter *it) {
    const varve_selection selection = selection_of(&it->cursor);
    return step(it, &selection, false);
}

static VARVE_NEVER_INLINE bool step_by_chunk(varve_iter *it) {
    const varve_selection selection = varve_select(query_of(&it->cursor));
    return step(it, &selection, true);
}

bool varve_next(varve_iter *it) {
    const varve_cursor *cursor = &it->cursor;
    if (cursor->finished || !cursor->query) {
        return false;
    }
    if (cursor->structure != cursor->query->world->structure) {
        return finish_invalidated(it, varve_query_storage(query_of(cursor)));
    }
    const varve_selection selection = selection_of(cursor);
    return varve_selection_is_whole(&selection) ? step_by_chunk(it) : step_by_row(it);
}

/* ---- Refusals ---- */

void varve_detail_refuse_write(varve_iter *it, size_t term, size_t row) {
    const varve_query *query = query_of(&it->cursor);
    if (!query || it->status != VARVE_OK) {
        return;
    }
    varve_storage *storage = varve_query_storage(query);
    varve_host *host = &storage->host;
    if (it->cursor.structure != storage->head.structure) {
        finish_invalidated(it, storage);
        return;
    }
    if (it->cursor.chunk == 0) {
        varve_report(host, VARVE_ERR_ARGUMENT,
                     "cannot write through an iterator that stands on no run: call varve_next first");
    } else if (term >= query->head.term_count) {
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot write term %zu of a query with %" PRIu32 " terms",
                     term, query->head.term_count);
    } else if (!(query->head.writable >> term & 1)) {
        const varve_type *type = varve_type_of(storage, (varve_component){query->ids[term]});
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot write term %zu, component '%s', without VARVE_WRITE",
                     term, type ? type->desc.name : "(unregistered)");
    } else {
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot write row %zu of a run of %zu", row, it->count);
    }
    finish(it, VARVE_ERR_ARGUMENT);
}
