/* Queries and their cache.
 *
 * A query is its terms and the list of tables that match them, which grows as tables appear. It keeps nothing
 * else per table: an iterator finds a column as varve_get does. The cache finds a query by the XXH3 hash of
 * its terms, made from component names, and confirms a hit term by term. */
#ifndef VARVE_QUERY_QUERY_H
#define VARVE_QUERY_QUERY_H

#include "storage/base/holds.h"
#include "storage/storage.h"

#include <varve/query.h>

typedef struct varve_query_cache varve_query_cache;

struct varve_query {
    varve_query_head head;
    varve_table_list tables;
    /* Each a bit per term. */
    uint32_t required;
    uint32_t excluded;
    uint32_t any;
    uint32_t changed;
    uint32_t added;
    uint32_t high; /* those that a table's `low_ids` cannot decide */
    /* The rest, each a bit per component id. */
    uint64_t required_ids;
    uint64_t excluded_ids;
    uint64_t any_ids;
    uint32_t ids[VARVE_MAX_TERMS];
    uint8_t flags[VARVE_MAX_TERMS];

    varve_query_cache *cache;
    uint64_t hash;
    size_t place;      /* in the cache's list */
    size_t owners;     /* calls of varve_query_create not yet ended */
    varve_holds holds; /* by varve_each */
    bool pinned;       /* by varve_query_get */
};

struct varve_query_cache {
    varve_storage *storage;
    varve_map by_hash;
    VARVE_VECTOR(varve_query *) queries;
};

static inline varve_storage *varve_query_storage(const varve_query *query) {
    return (varve_storage *)(void *)query->head.world;
}

/* Finds or makes the query, and pins it or counts one more owner. NULL after reporting. */
varve_query *varve_query_cache_find(varve_query_cache *cache, const varve_query_desc *desc, bool pin);

/* Adds a new table to every query that matches it, or to none; false after reporting. */
bool varve_query_cache_admit(varve_query_cache *cache, varve_table *table);

/* Takes the tables that are marked `doomed` out of every query. */
void varve_query_cache_sweep(varve_query_cache *cache);

bool varve_query_cache_is_held(const varve_query_cache *cache);
void varve_query_cache_discard(varve_query_cache *cache);
varve_status varve_query_cache_validate(const varve_query_cache *cache);

#endif
