#include "query/column_cache.h"

#include "query/query.h"

enum {
    BUDGET = 32 << 20, /* bytes, for all of a world's queries */
    FILL_AHEAD = 32    /* entries: their cache misses overlap, and they share the cost of the lock */
};

/* ---- Sizing ---- */

void varve_column_cache_discard(varve_query *query) {
    varve_column_cache *cache = &query->column_cache;
    query->cache->column_bytes -= cache->capacity * cache->stride;
    varve_release(&varve_query_storage(query)->memory, cache->entries, cache->capacity, cache->stride);
    *cache = (varve_column_cache){0};
}

/* Gives the cache as much room as the list has, or none if that would pass the budget. */
static bool resize(varve_query *query, varve_host *host) {
    varve_memory *memory = &varve_query_storage(query)->memory;
    varve_column_cache *cache = &query->column_cache;
    const size_t capacity = query->tables.capacity;
    const size_t stride = sizeof(varve_cached_table) + query->head.term_count * sizeof(varve_term_column);
    const size_t allowed = BUDGET - query->cache->column_bytes + cache->capacity * stride;
    char *entries = NULL;
    if (capacity > 0 && capacity <= allowed / stride) {
        varve_memory own = {.allocator = memory->allocator, .host = host};
        if (!(entries = varve_allocate_aligned(&own, capacity * stride, VARVE_PLAIN_ALIGN, "a query"))) {
            return false;
        }
        memory->bytes += own.bytes;
        query->cache->column_bytes += own.bytes;
    }
    varve_column_cache_discard(query);
    *cache = (varve_column_cache){.entries = entries, .stride = stride, .capacity = entries ? capacity : 0};
    query->head.world->bindings++;
    return true;
}

bool varve_column_cache_reserve(varve_query *query) {
    return query->by_entity || query->column_cache.capacity >= query->tables.capacity ||
           resize(query, varve_query_storage(query)->memory.host);
}

void varve_column_cache_reset(varve_query *query) {
    if (query->column_cache.capacity > query->tables.capacity) {
        resize(query, NULL); /* or else it stays larger */
    }
    varve_atomic_store(&query->column_cache.filled, 0);
    query->head.world->bindings++;
}

/* ---- Filling ---- */

static varve_term_column find_column(const varve_query *query, const varve_table *table, uint32_t term) {
    const varve_column_layout *column = varve_table_column(table, query->ids[term]);
    if (column->id == 0 || table->rows.held_count == 0) {
        return (varve_term_column){0};
    }
    const bool is_plain_write = (query->head.writable >> term & 1) && !column->tracks_rows;
    return (varve_term_column){varve_table_values(table, 0, column),
                               is_plain_write ? &table->rows.stamps[column->index] : NULL};
}

static void fill_entry(const varve_query *query, size_t position) {
    const varve_table *table = query->tables.items[position];
    varve_cached_table *entry = varve_cached_table_at(&query->column_cache, position);
    entry->entities = table->rows.held_count > 0 ? varve_table_entities(table, 0) : NULL;
    for (uint32_t term = 0; term < query->head.term_count; term++) {
        entry->columns[term] = find_column(query, table, term);
    }
    varve_atomic_store(&entry->binding, table->binding);
}

static bool holds(const varve_query *query, size_t position) {
    return position < varve_atomic_load(&query->column_cache.filled) &&
           varve_cached_table_holds(varve_cached_table_at(&query->column_cache, position),
                                    query->tables.items[position]);
}

void varve_column_cache_fill(const varve_query *query, size_t position) {
    varve_column_cache *cache = (varve_column_cache *)&query->column_cache;
    if (position >= cache->capacity || holds(query, position) || varve_atomic_exchange(&cache->lock, 1)) {
        return;
    }
    const size_t filled = varve_atomic_load(&cache->filled);
    const size_t end = VARVE_MIN(position + FILL_AHEAD, query->tables.count);
    assert(end <= cache->capacity);
    for (size_t at = VARVE_MIN(position, filled); at < end; at++) {
        if (!holds(query, at)) {
            fill_entry(query, at);
        }
    }
    varve_atomic_store(&cache->filled, (uint32_t)VARVE_MAX(filled, end));
    varve_atomic_store(&cache->lock, 0);
}
