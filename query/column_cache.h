/* A query's column cache: for each of its tables, where each term lies in the first chunk.
 *
 * Most of a game's tables have one small chunk, and looking its columns up would cost as much as the loop
 * over its rows. Entries are in the order of the query's list of tables. One holds for as long as its table's
 * `binding` does, so rows that come and go leave it alone, and whatever moves a chunk voids it.
 *
 * The world's thread sizes the cache, and empties it, whenever the list changes. Iterators fill it in as they
 * go, from any thread: under a lock, for which none waits, and never over an entry that holds. A query goes
 * without one if the world's budget for them has run out, or if its terms are decided entity by entity. */
#ifndef VARVE_QUERY_COLUMN_CACHE_H
#define VARVE_QUERY_COLUMN_CACHE_H

#include "storage/storage.h"

#include <varve/query.h>

typedef struct varve_cached_table {
    varve_atomic binding; /* the table's, when the rest was written */
    const varve_entity *entities;
    varve_term_column columns[]; /* per term */
} varve_cached_table;

typedef struct varve_column_cache {
    char *entries;
    size_t stride;
    size_t capacity;
    varve_atomic filled; /* how many entries, from the front, have been written since the list changed */
    varve_atomic lock;
} varve_column_cache;

static inline varve_cached_table *varve_cached_table_at(const varve_column_cache *cache, size_t position) {
    return (varve_cached_table *)(void *)(cache->entries + position * cache->stride);
}

/* Whether an entry that has been filled may be read. */
static inline bool varve_cached_table_holds(const varve_cached_table *entry, const varve_table *table) {
    return varve_atomic_load(&entry->binding) == table->binding;
}

/* Makes room for as many tables as the query's list has room for; false after reporting. */
bool varve_column_cache_reserve(varve_query *query);

/* Call this whenever the query's list of tables has changed. */
void varve_column_cache_reset(varve_query *query);
void varve_column_cache_discard(varve_query *query);

/* Brings the entry at a position up to date, and fills in some after it. The list is sorted. Any thread. */
void varve_column_cache_fill(const varve_query *query, size_t position);

#endif
