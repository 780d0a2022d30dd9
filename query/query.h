/* Queries and their cache.
 *
 * A query is its terms and the list of tables that can match them, which grows as tables appear. selection.h
 * says which rows of those tables match. For each table it also caches where its terms lie: see
 * column_cache.h. The query cache finds a query by the XXH3 hash of its terms, which is made from component
 * names, and confirms a hit term by term. */
#ifndef VARVE_QUERY_QUERY_H
#define VARVE_QUERY_QUERY_H

#include "query/column_cache.h"
#include "storage/storage.h"

#include <varve/query.h>

typedef struct varve_query_cache varve_query_cache;

struct varve_query {
    varve_query_head head;
    varve_table_list tables;
    varve_column_cache column_cache;
    /* Masks with a bit per term. */
    uint32_t required;
    uint32_t excluded;
    uint32_t any;
    uint32_t changed;
    uint32_t added;
    uint32_t sparse;    /* its component is in a sparse set */
    uint32_t toggled;   /* its component counts as absent while it is off */
    uint32_t inherited; /* it looks in another entity */
    uint32_t by_entity; /* any of those three, so a table does not decide it */
    uint32_t by_parent; /* it is inherited, and siblings get the same answer */
    uint32_t columns;   /* neither sparse nor inherited */
    /* Terms that whole words of a bitmap by slot decide: see varve_query_gate. */
    uint32_t in_set;
    uint32_t not_in_set;
    uint32_t switched_on;
    /* What a table must have, lack, and have one of, for any of its rows to match. */
    uint32_t table_required;
    uint32_t table_excluded;
    uint32_t table_any;
    uint32_t high; /* those of the last three whose component ids are too high for the masks below */
    /* Masks with a bit per component id under 64, to test against a table's `low_ids`. */
    uint64_t required_ids;
    uint64_t excluded_ids;
    uint64_t any_ids;
    uint32_t ids[VARVE_MAX_TERMS];
    uint32_t flags[VARVE_MAX_TERMS];

    varve_query_cache *cache;
    uint64_t hash;
    size_t place;       /* in the cache's list */
    uint32_t key;       /* one of the components in `table_required`, or 0 if it has none */
    size_t key_place;   /* in that component's list */
    size_t owners;      /* calls of varve_query_create not yet ended */
    varve_busy in_each; /* varve_each is using it, so it cannot be destroyed */
    bool pinned;        /* by varve_query_get */
};

typedef VARVE_VECTOR(varve_query *) varve_query_list;

struct varve_query_cache {
    varve_storage *storage;
    varve_map by_hash;
    varve_query_list queries;
    /* By component id. A table can match only the queries whose key is one of its components, or 0. */
    VARVE_VECTOR(varve_query_list) by_key;
    size_t column_bytes; /* in the column caches of all its queries */
};

static inline varve_storage *varve_query_storage(const varve_query *query) {
    return (varve_storage *)(void *)query->head.world;
}

/* The slow half of the function below. `has_any` says whether the VARVE_ANY terms are satisfied already. */
bool varve_query_matches_high_terms(const varve_query *query, const varve_table *table, bool has_any);

/* Whether a table has the components that the query asks for, and so is in its list. */
static inline bool varve_query_matches_table(const varve_query *query, const varve_table *table) {
    if ((query->required_ids & ~table->low_ids) | (query->excluded_ids & table->low_ids)) {
        return false;
    }
    const bool has_any = query->table_any == 0 || (query->any_ids & table->low_ids);
    return query->high ? varve_query_matches_high_terms(query, table, has_any) : has_any;
}

/* Counts the terms of a desc, which may be NULL. Refuses a null component that would cut the list short, and
 * a `term_count` that disagrees with it. Whatever reads a desc's terms must ask this first. */
varve_status varve_query_count_terms(varve_host *host, const varve_query_desc *desc, uint32_t *count);

/* A desc that finds this query again. */
varve_query_desc varve_query_desc_of(const varve_query *query);

/* A component that the terms both write and read from another entity, or the null one. Threads cannot share
 * out such a loop. */
varve_component varve_terms_write_inherited(const varve_query_desc *desc);

/* Finds or makes the query, and pins it or counts one more owner. NULL after reporting. */
varve_query *varve_query_cache_find(varve_query_cache *cache, const varve_query_desc *desc, bool pin);

/* Adds a new table to every query that matches it, or to none; false after reporting. */
bool varve_query_cache_admit(varve_query_cache *cache, varve_table *table);

/* Takes one table out of every query. */
void varve_query_cache_remove(varve_query_cache *cache, const varve_table *table);

/* Takes the tables that are marked `doomed` out of every query. */
void varve_query_cache_sweep(varve_query_cache *cache);

/* Whether varve_each is using any of the queries. */
bool varve_query_cache_is_held(const varve_query_cache *cache);
void varve_query_cache_discard(varve_query_cache *cache);
varve_status varve_query_cache_validate(const varve_query_cache *cache);

#endif
