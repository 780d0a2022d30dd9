/* Iterators over all that a query matches: by table and row, or by slot. See iterator.h.
 *
 * A game's tables are mostly small, so the usual step is a short one from the end of one table to the start
 * of the next, through the query's column cache. It also prefetches what later steps will need, which the
 * hardware cannot guess. */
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

enum {
    FEW_TABLES = 32,             /* these stay in the cache from one loop to the next */
    LARGE_WORLD = 1 << 18,       /* entities: its columns come from memory, and not from a cache */
    LONG_RUN = 32,               /* rows: a loop over fewer is too short to hide a long prefetch */
    LEAD = 48 * VARVE_CACHE_LINE /* what a loop reads of a column before the hardware prefetcher takes over */
};

/* How many tables ahead each stage of prefetch_tables looks. */
enum {
    VALUES_AHEAD = 2,
    CHUNK_AHEAD = 4,
    TABLE_AHEAD = 6
};

static bool is_world_large(const varve_query *query) {
    return varve_query_storage(query)->index.count >= LARGE_WORLD;
}

/* The address need not be valid. */
VARVE_ALWAYS_INLINE void prefetch_at(const void *base, size_t offset) {
    varve_prefetch((const void *)((uintptr_t)base + offset));
}

/* Getting from a table to its values takes three loads in a row, each a likely cache miss. So each is
 * prefetched two tables before the next needs it. It guesses that ids do not collide in a lookup, and that
 * the tables' lookups are of one size. */
VARVE_ALWAYS_INLINE void prefetch_tables(const varve_query *query, varve_table *const *tables, size_t count) {
    if (count <= TABLE_AHEAD) {
        return;
    }
    const varve_chunk *chunks = query->head.world->chunks;
    const varve_chunk *chunk = &chunks[tables[VALUES_AHEAD]->rows.tail];
    const varve_table *table = tables[TABLE_AHEAD];
    varve_prefetch(&chunks[tables[CHUNK_AHEAD]->rows.tail]);
    varve_prefetch(&table->rows.count);
    varve_prefetch(&table->rows.chunk_count);
    for (uint32_t term = 0; term < query->head.term_count; term++) {
        const size_t entry = query->ids[term] & chunk->lookup_mask;
        const varve_column_layout *column = &chunk->lookup[entry];
        prefetch_at(table->lookup, entry * sizeof *column);
        prefetch_at(chunk->block, column->offset);
        if (query->head.writable >> term & 1) {
            prefetch_at(chunk->stamps, column->index * sizeof(varve_stamp));
        }
    }
}

/* prefetch_tables for tables that have cache entries, which spare it the directory and the lookup. */
VARVE_ALWAYS_INLINE void prefetch_cached(const varve_query *query, size_t position) {
    varve_table *const *tables = query->tables.items + position;
    const varve_cached_table *entry = varve_cached_table_at(&query->column_cache, position + VALUES_AHEAD);
    varve_prefetch(&tables[TABLE_AHEAD]->page_shift);
    varve_prefetch(&tables[TABLE_AHEAD]->rows.chunk_count);
    if (VARVE_LIKELY(varve_cached_table_holds(entry, tables[VALUES_AHEAD]))) {
        for (uint32_t term = 0; term < query->head.term_count; term++) {
            if (entry->columns[term].values) {
                varve_prefetch(entry->columns[term].values);
            }
            if (entry->columns[term].stamp) {
                varve_prefetch(entry->columns[term].stamp);
            }
        }
    }
}

/* Prefetches the stamps of a chunk, if it has rows, and the start of each column unless it is in a stripe.
 * There the streams are long, and a prefetch far from them slows the hardware's own. */
VARVE_ALWAYS_INLINE void prefetch_chunk(const varve_query *query, const varve_table *table,
                                        uint32_t ordinal) {
    if (ordinal >= varve_table_filled_chunks(table)) {
        return;
    }
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    const size_t rows = chunk->span == 1 ? varve_table_chunk_rows(table, ordinal) : 0;
    varve_prefetch(&query->head.world->chunks[chunk->number]);
    for (uint32_t term = 0; term < query->head.term_count; term++) {
        const varve_column_layout *column = varve_table_column(table, query->ids[term]);
        varve_prefetch(table->rows.stamps + (size_t)ordinal * table->column_count + column->index);
        varve_prefetch_bytes(varve_table_values(table, ordinal, column),
                             VARVE_MIN(rows * column->size, LEAD));
    }
}

/* ---- Stepping ---- */

/* Puts an iterator on rows [first, end) of a chunk, in the query's table at `position`. */
VARVE_ALWAYS_INLINE void stand_on(varve_iter *it, size_t position, uint32_t chunk, uint32_t first,
                                  uint32_t end) {
    varve_cursor *cursor = &it->cursor;
    it->count = end - first;
    it->entities = varve_chunk_entities(&cursor->query->world->chunks[chunk]) + first;
    cursor->position = (uint32_t)position;
    cursor->chunk = chunk;
    cursor->first_row = first;
    cursor->end_row = end;
}

/* Moves to the next run from anywhere. It is compiled twice, so that a loop over whole chunks never tests a
 * row. */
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
            if (!is_whole && !varve_selection_may_have_chunk(selection, table, ordinal)) {
                continue;
            }
            uint32_t end = varve_table_chunk_rows(table, ordinal);
            if (first >= end ||
                (!is_whole && !varve_selection_find_run(selection, table, ordinal, &first, &end, &present))) {
                continue;
            }
            stand_on(it, at, table->rows.chunks[ordinal].number, first, end);
            if (!is_whole) {
                varve_cursor_set_terms(cursor, present);
                return true;
            }
            cursor->columns = query->columns;
            cursor->bindings = 0;
            if (ordinal == 0) {
                varve_column_cache_fill(query, at);
                prefetch_tables(query, tables + at, table_count - at);
            }
            if (is_world_large(query)) {
                const bool ends_table = ordinal + 1 == chunk_count && at + 1 < table_count;
                prefetch_chunk(query, tables[at + ends_table], ends_table ? 0 : ordinal + 1);
            }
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
    if (it->cursor.chunk == 0 && !varve_selection_may_have_rows(&selection)) {
        return finish(it);
    }
    return step(it, &selection, false);
}

static VARVE_NEVER_INLINE bool step_by_chunk(varve_iter *it) {
    const varve_selection selection = varve_select(varve_cursor_query(&it->cursor));
    return step(it, &selection, true);
}

/* Whether the cursor's run ends the table at its position, which the cache has. */
static bool ends_cached_table(const varve_cursor *cursor, const varve_query *query, size_t filled) {
    const varve_rows *rows = cursor->position < filled ? &query->tables.items[cursor->position]->rows : NULL;
    return rows && rows->tail == cursor->chunk && rows->tail_rows == cursor->end_row;
}

/* The short step, from the last row of a table to the whole of a table that has one chunk and a cache entry
 * that holds. It leaves all else to step_by_chunk. */
VARVE_ALWAYS_INLINE bool step_to_cached_table(varve_iter *it, bool prefetches) {
    varve_cursor *cursor = &it->cursor;
    const varve_query *query = varve_cursor_query(cursor);
    const size_t filled = varve_atomic_load(&query->column_cache.filled);
    size_t at = (size_t)cursor->position + 1;
    if (VARVE_UNLIKELY(!varve_detail_is_cached(cursor))) {
        if (cursor->chunk != 0 && !ends_cached_table(cursor, query, filled)) {
            return step_by_chunk(it);
        }
        at = cursor->chunk != 0 ? at : 0;
    }
    while (at < filled && VARVE_UNLIKELY(query->tables.items[at]->rows.count == 0)) {
        at++;
    }
    if (VARVE_UNLIKELY(at >= filled)) {
        return at >= query->tables.count ? finish(it) : step_by_chunk(it);
    }
    const varve_table *table = query->tables.items[at];
    const varve_cached_table *entry = varve_cached_table_at(&query->column_cache, at);
    const uint32_t count = table->rows.count;
    if (VARVE_UNLIKELY(table->rows.chunk_count > 1 || !varve_cached_table_holds(entry, table) ||
                       (prefetches && count >= LONG_RUN && is_world_large(query)))) {
        return step_by_chunk(it);
    }
    it->count = count;
    it->entities = entry->entities;
    cursor->position = (uint32_t)at;
    cursor->chunk = table->rows.tail;
    cursor->first_row = 0;
    cursor->end_row = count;
    cursor->columns = query->columns;
    cursor->cached = entry->columns;
    cursor->pages = varve_detail_pages(0, count, table->page_shift);
    cursor->bindings = query->head.world->bindings;
    if (prefetches && at + TABLE_AHEAD < filled) {
        prefetch_cached(query, at);
    }
    return true;
}

static bool step_among_few(varve_iter *it) {
    return step_to_cached_table(it, false);
}

static bool step_among_many(varve_iter *it) {
    return step_to_cached_table(it, true);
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
    if (filtered && (query->changed | query->added)) {
        return begin_with(query, since, filtered, step_by_row, 0);
    }
    return begin_with(query, since, filtered,
                      query->tables.count > FEW_TABLES ? step_among_many : step_among_few, 0);
}

varve_iter varve_query_iter(const varve_query *query) {
    return begin(query, 0, false);
}

varve_iter varve_query_since(const varve_query *query, varve_tick since) {
    return begin(query, since, true);
}
