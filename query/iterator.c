/* Iterators: from chunk to chunk of a query's tables, and within a chunk from run to run of changed rows.
 *
 * A cursor holds numbers, not pointers, so a call that fails after reserving leaves it good. Handing out a
 * chunk also prefetches the start of the next, which the hardware cannot guess. */
#include "query/query.h"

static varve_iter begin(const varve_query *query, varve_tick since, bool filtered) {
    if (!query) {
        return (varve_iter){.status = VARVE_ERR_ARGUMENT, .cursor.finished = true};
    }
    return (varve_iter){.cursor = {.query = &query->head,
                                   .structure = query->head.world->structure,
                                   .since = since,
                                   .filtered = filtered && (query->changed | query->added)}};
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

/* ---- Change filters ---- */

/* The columns of one chunk whose rows decide what is visited. */
typedef struct row_filter {
    bool passes_all;
    uint32_t count;
    struct {
        const varve_column_layout *column;
        bool counts_writes;
    } terms[VARVE_MAX_TERMS];
} row_filter;

/* False if nothing in the chunk has changed. */
static bool filter_chunk(const varve_query *query, const varve_table *table, uint32_t ordinal,
                         varve_tick since, row_filter *filter) {
    const varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
    filter->count = 0;
    filter->passes_all = false;
    for (uint32_t terms = query->changed | query->added; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms);
        const varve_column_layout *column = varve_table_column(table, query->ids[term]);
        const bool counts_writes = query->changed >> term & 1;
        if (column->id == 0 ||
            (counts_writes ? stamps[column->index].written : stamps[column->index].added) <= since) {
            continue;
        }
        if (!column->tracks_rows || !(table->types[column->index]->desc.flags & VARVE_TRACK_ROWS)) {
            return filter->passes_all = true;
        }
        filter->terms[filter->count].column = column;
        filter->terms[filter->count++].counts_writes = counts_writes;
    }
    return filter->count > 0;
}

static bool row_passes(const row_filter *filter, const varve_chunk *chunk, uint32_t row, varve_tick since) {
    for (uint32_t i = 0; i < filter->count; i++) {
        const varve_row_ticks *ticks = varve_detail_row_ticks(chunk, filter->terms[i].column, row);
        if ((filter->terms[i].counts_writes ? ticks->written : ticks->added) > since) {
            return true;
        }
    }
    return false;
}

/* Narrows rows [*first, *end) of a chunk to the first run of changed ones. False if there is none. */
static bool narrow(const varve_query *query, const varve_table *table, uint32_t ordinal, varve_tick since,
                   uint32_t *first, uint32_t *end) {
    row_filter filter;
    if (!filter_chunk(query, table, ordinal, since, &filter)) {
        return false;
    }
    if (!filter.passes_all) {
        const varve_chunk *chunk = varve_table_chunk_at(varve_query_storage(query), table, ordinal);
        uint32_t row = *first;
        while (row < *end && !row_passes(&filter, chunk, row, since)) {
            row++;
        }
        *first = row;
        while (row < *end && row_passes(&filter, chunk, row, since)) {
            row++;
        }
        *end = row;
    }
    return *first < *end;
}

/* ---- Prefetch ---- */

/* Enough of a column's start to last until the hardware has picked up the stream. More would take the few
 * misses that can be outstanding from the run at hand, so a short column gets less. */
static size_t lead_of(size_t column_bytes) {
    const size_t lead = VARVE_MIN(4 * VARVE_CACHE_LINE + column_bytes / 16, 16 * VARVE_CACHE_LINE);
    return VARVE_MIN(lead, column_bytes);
}

/* Within a stripe the streams run on, and only the bookkeeping is asked for. */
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

/* Getting to a table's rows takes three dependent loads, so each is asked for a table before it is needed. */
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

bool varve_next(varve_iter *it) {
    varve_cursor *cursor = &it->cursor;
    if (cursor->finished || !cursor->query) {
        return false;
    }
    const varve_query *query = (const varve_query *)(const void *)cursor->query;
    varve_storage *storage = varve_query_storage(query);
    if (cursor->structure != storage->head.structure) {
        return finish_invalidated(it, storage);
    }
    varve_table *const *tables = varve_table_list_read(&query->tables);
    const size_t table_count = query->tables.count;
    uint32_t at = cursor->table;
    uint32_t ordinal = 0;
    if (cursor->chunk != 0) {
        const varve_chunk *chunk = &storage->head.chunks[cursor->chunk];
        ordinal = chunk->ordinal;
        while (tables[at] != varve_table_of(chunk)) {
            at++; /* a call that failed has left an empty table before this one */
        }
    }
    for (uint32_t first = cursor->end_row; at < table_count; at++, ordinal = 0, first = 0) {
        const varve_table *table = tables[at];
        for (const uint32_t chunk_count = varve_table_filled_chunks(table); ordinal < chunk_count;
             ordinal++, first = 0) {
            uint32_t end = varve_table_chunk_rows(table, ordinal);
            if (first >= end ||
                (cursor->filtered && !narrow(query, table, ordinal, cursor->since, &first, &end))) {
                continue;
            }
            if (!cursor->filtered && ordinal + 1 < chunk_count) {
                prefetch_chunk(query, table, ordinal + 1);
            } else if (!cursor->filtered) {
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

void varve_detail_refuse_write(varve_iter *it, size_t term, size_t row) {
    const varve_query *query = (const varve_query *)(const void *)it->cursor.query;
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
