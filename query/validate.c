/* Validating queries. It is apart from query.c, so that only a program that validates links it. */
#include "query/query.h"

static bool lists_its_tables(const varve_query *query) {
    const varve_storage *storage = varve_query_storage(query);
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    varve_table *const *listed = varve_table_list_read(&query->tables);
    size_t matched = 0;
    for (size_t i = 0; i < storage->tables.count; i++) {
        if (varve_query_matches_table(query, tables[i]) &&
            (matched == query->tables.count || listed[matched++] != tables[i])) {
            return false;
        }
    }
    return matched == query->tables.count;
}

static bool is_entry_right(const varve_query *query, const varve_cached_table *entry,
                           const varve_table *table) {
    const varve_chunk *chunk = varve_table_chunk_at(varve_query_storage(query), table, 0);
    for (uint32_t term = 0; term < query->head.term_count; term++) {
        const varve_column_layout *column = varve_detail_column(chunk, query->ids[term]);
        const varve_term_column *cached = &entry->columns[term];
        if (cached->values != (column->id ? varve_detail_cell(chunk, column, 0) : NULL) ||
            (cached->stamp && (cached->stamp != &chunk->stamps[column->index] || column->tracks_rows))) {
            return false;
        }
    }
    return entry->entities == varve_chunk_entities(chunk);
}

static bool has_right_columns(const varve_query *query) {
    const size_t filled = varve_atomic_load(&query->column_cache.filled);
    if (filled > VARVE_MIN(query->tables.count, query->column_cache.capacity)) {
        return false;
    }
    for (size_t i = 0; i < filled; i++) {
        const varve_cached_table *entry = varve_cached_table_at(&query->column_cache, i);
        const varve_table *table = query->tables.items[i];
        if (table->rows.count > 0 && varve_cached_table_holds(entry, table) &&
            !is_entry_right(query, entry, table)) {
            return false;
        }
    }
    return true;
}

varve_status varve_query_cache_validate(const varve_query_cache *cache) {
    for (size_t i = 0; i < cache->queries.count; i++) {
        if (!lists_its_tables(cache->queries.items[i])) {
            return VARVE_FAIL(&cache->storage->host, VARVE_ERR_MISMATCH,
                              "a query is corrupt: it does not list the tables that match it, in order");
        }
        if (!has_right_columns(cache->queries.items[i])) {
            return VARVE_FAIL(&cache->storage->host, VARVE_ERR_MISMATCH,
                              "a query is corrupt: its cache of columns disagrees with its tables");
        }
    }
    return VARVE_OK;
}
