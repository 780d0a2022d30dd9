#include "query/query.h"

#include "query/term.h"
#include "query/term_rule.h"
#include "storage/base/hash.h"

#include <assert.h>
#include <string.h>

/* ---- Matching ---- */

bool varve_query_matches_high_terms(const varve_query *query, const varve_table *table, bool has_any) {
    for (uint32_t terms = query->high; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms);
        const bool has = varve_table_has(table, query->ids[term]);
        if ((has ? query->table_excluded : query->table_required) >> term & 1) {
            return false;
        }
        has_any |= has && (query->table_any >> term & 1);
    }
    return has_any;
}

/* Counts the tables that match a query, and lists them unless `out` is NULL. */
static size_t filter_tables(const varve_query *query, const varve_table_list *candidates, varve_table **out) {
    varve_table *const *tables = varve_table_list_read(candidates);
    size_t count = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        if (varve_query_matches_table(query, tables[i])) {
            if (out) {
                out[count] = tables[i];
            }
            count++;
        }
    }
    return count;
}

/* Lists the tables that match a new query. It need only look at those of its rarest required component, which
 * are already in order. */
static bool match_tables(varve_storage *storage, varve_query *query) {
    const varve_table_list *candidates = &storage->tables;
    for (uint32_t terms = query->table_required; terms; terms &= terms - 1) {
        const varve_table_list *tables = &storage->registry.items[query->ids[varve_lowest_bit(terms)]].tables;
        candidates = tables->count < candidates->count ? tables : candidates;
    }
    const size_t count = filter_tables(query, candidates, NULL);
    /* The spare room differs from query to query, for the reason that varve_table_list_reserve gives. */
    const size_t capacity = count + count * (size_t)(query->hash % 64) / 64;
    if (!VARVE_RESERVE(&storage->memory, &query->tables, capacity, "a list of tables")) {
        return false;
    }
    query->tables.count = count;
    if (count == candidates->count && count > 0) {
        memcpy(query->tables.items, candidates->items, count * sizeof *candidates->items);
    } else {
        filter_tables(query, candidates, query->tables.items);
    }
    varve_table_list_mark_sorted(&query->tables);
    return true;
}

/* Steps through the queries that match a table. */
typedef struct match_walk {
    const varve_query_cache *cache;
    const varve_table *table;
    uint32_t column; /* the next one; that of the handles has id 0 */
    varve_query_list left;
} match_walk;

static varve_query *next_match(match_walk *walk) {
    for (;;) {
        while (walk->left.count > 0) {
            varve_query *query = walk->left.items[--walk->left.count];
            if (varve_query_matches_table(query, walk->table)) {
                return query;
            }
        }
        if (walk->column == walk->table->column_count) {
            return NULL;
        }
        const uint32_t id = walk->table->columns[walk->column++].id;
        if (id < walk->cache->by_key.count) {
            walk->left = walk->cache->by_key.items[id];
        }
    }
}

static void remove_table(varve_query *query, const varve_table *table) {
    varve_table_list_remove(&varve_query_storage(query)->memory, &query->tables, table);
    varve_column_cache_reset(query);
}

bool varve_query_cache_admit(varve_query_cache *cache, varve_table *table) {
    match_walk walk = {.cache = cache, .table = table};
    size_t joined = 0;
    for (varve_query *query; (query = next_match(&walk)); joined++) {
        if (!varve_table_list_reserve(&cache->storage->memory, &query->tables, query->hash) ||
            !varve_column_cache_reserve(query)) {
            for (walk = (match_walk){.cache = cache, .table = table}; joined > 0; joined--) {
                remove_table(next_match(&walk), table);
            }
            return false;
        }
        varve_table_list_append(&query->tables, table);
        varve_column_cache_reset(query);
    }
    return true;
}

void varve_query_cache_remove(varve_query_cache *cache, const varve_table *table) {
    match_walk walk = {.cache = cache, .table = table};
    for (varve_query *query; (query = next_match(&walk));) {
        remove_table(query, table);
    }
}

void varve_query_cache_sweep(varve_query_cache *cache) {
    for (size_t i = 0; i < cache->queries.count; i++) {
        varve_query *query = cache->queries.items[i];
        const size_t count = query->tables.count, capacity = query->tables.capacity;
        varve_table_list_sweep(&cache->storage->memory, &query->tables);
        if (query->tables.count != count || query->tables.capacity != capacity) {
            varve_column_cache_reset(query);
        }
    }
}

/* ---- Signatures ---- */

varve_status varve_query_count_terms(varve_host *host, const varve_query_desc *desc, uint32_t *count) {
    *count = 0;
    if (!desc) {
        return VARVE_OK;
    }
    uint32_t leading = 0; /* the terms before the first null */
    while (leading < VARVE_MAX_TERMS && desc->terms[leading].component.id != 0) {
        leading++;
    }
    /* A full list has no null to look for. A program for 0.1 may have set its terms and nothing else. */
    if (leading == VARVE_MAX_TERMS) {
        *count = leading;
        return VARVE_OK;
    }
    if (desc->term_count > VARVE_MAX_TERMS) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "a term_count of %zu is past the limit of %d terms",
                          desc->term_count, VARVE_MAX_TERMS);
    }
    uint32_t named = leading;
    if (!varve_is_all_zero(desc->terms + leading, (VARVE_MAX_TERMS - leading) * sizeof *desc->terms)) {
        for (size_t i = leading; i < VARVE_MAX_TERMS; i++) {
            named += desc->terms[i].component.id != 0;
        }
    }
    if (named > leading || leading < desc->term_count) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "query term %" PRIu32 " is the null component, but %s: did a lookup fail?", leading,
                          named > leading ? "another term follows it" : "term_count includes it");
    }
    if (desc->term_count != 0 && leading > desc->term_count) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "a query has %" PRIu32 " terms, but a term_count of %zu",
                          leading, desc->term_count);
    }
    *count = leading;
    return VARVE_OK;
}

varve_query_desc varve_query_desc_of(const varve_query *query) {
    varve_query_desc desc = {.term_count = query->head.term_count};
    for (size_t i = 0; i < desc.term_count; i++) {
        desc.terms[i] = (varve_term){{query->ids[i]}, query->flags[i]};
    }
    return desc;
}

varve_component varve_terms_write_inherited(const varve_query_desc *desc) {
    const varve_term *terms = desc->terms;
    for (size_t i = 0; i < VARVE_MAX_TERMS && terms[i].component.id; i++) {
        for (size_t k = 0; (terms[i].flags & VARVE_SOURCE_FLAGS) && k < VARVE_MAX_TERMS; k++) {
            if (terms[k].component.id == terms[i].component.id && (terms[k].flags & VARVE_WRITE)) {
                return terms[i].component;
            }
        }
    }
    return (varve_component){0};
}

/* Why a term cannot be read through a reference, as words that follow its name; or NULL. */
static const char *source_fault(const varve_storage *storage, const varve_term *terms, uint32_t index) {
    if (!(terms[index].flags & VARVE_FROM_REFERENCE)) {
        return NULL;
    }
    while (index > 0 && (terms[index].flags & VARVE_FROM_REFERENCE)) {
        index--;
    }
    if (terms[index].flags & (VARVE_FROM_REFERENCE | VARVE_WITHOUT)) {
        return "is read through a reference, so it must follow a term that reads one";
    }
    const varve_type *type = varve_type_of(storage, terms[index].component);
    if (!type || !(varve_field_kinds(&type->shape.whole) & VARVE_KIND_BIT(VARVE_ENTITY))) {
        return "is read through the term before it, which has no entity field";
    }
    return NULL;
}

static varve_status check_term(varve_storage *storage, const varve_term *terms, uint32_t index) {
    const varve_term *term = &terms[index];
    const varve_type *type = varve_type_of(storage, term->component);
    if (!type) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_ARGUMENT,
                          "unknown component %" PRIu32 " in query term %" PRIu32, term->component.id, index);
    }
    const char *fault = varve_term_fault(term->flags);
    if (fault || (fault = source_fault(storage, terms, index))) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_ARGUMENT, "query term %" PRIu32 ", component '%s', %s",
                          index, type->desc.name, fault);
    }
    return VARVE_OK;
}

static bool has_terms(const varve_query *query, const varve_term *terms, uint32_t count) {
    bool same = query->head.term_count == count;
    for (uint32_t i = 0; same && i < count; i++) {
        same = query->ids[i] == terms[i].component.id && query->flags[i] == terms[i].flags;
    }
    return same;
}

static void add_term(varve_query *query, varve_term term) {
    assert(query->head.term_count < VARVE_MAX_TERMS);
    const uint32_t index = query->head.term_count++;
    const uint32_t bit = 1U << index;
    query->ids[index] = term.component.id;
    query->flags[index] = term.flags;
    query->required |= varve_term_is_required(term.flags) ? bit : 0;
    query->excluded |= term.flags & VARVE_WITHOUT ? bit : 0;
    query->any |= term.flags & VARVE_ANY ? bit : 0;
    query->changed |= term.flags & VARVE_CHANGED ? bit : 0;
    query->added |= term.flags & VARVE_ADDED ? bit : 0;
    query->head.writable |= term.flags & VARVE_WRITE ? bit : 0;
    const varve_type *type = varve_type_of(varve_query_storage(query), term.component);
    query->sparse |= varve_type_is_sparse(type) ? bit : 0;
    query->toggled |= (type->desc.flags & VARVE_TOGGLE) && !(term.flags & VARVE_INCLUDE_OFF) ? bit : 0;
    query->inherited |= term.flags & VARVE_SOURCE_FLAGS ? bit : 0;
    query->by_parent |= term.flags & (VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR) ? bit : 0;
}

/* Works out which terms a table decides, and which are left to its rows. */
static void classify_terms(varve_query *query) {
    const uint32_t own = (uint32_t)varve_low_bits(query->head.term_count) & ~query->inherited;
    query->by_entity = query->sparse | query->toggled | query->inherited;
    query->columns = own & ~query->sparse;
    query->in_set = own & query->required & query->sparse;
    query->not_in_set = own & query->excluded & query->sparse & ~query->toggled;
    query->switched_on = own & query->required & query->toggled;
    query->table_required = query->required & query->columns;
    query->table_excluded = query->excluded & ~query->by_entity;
    query->table_any = query->any & ~query->columns ? 0 : query->any;

    uint64_t hidden = varve_low_id_bit(VARVE_PREFAB.id) | varve_low_id_bit(VARVE_DISABLED.id);
    for (uint32_t terms = query->columns; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms), bit = 1U << term;
        const uint64_t id_bit = varve_low_id_bit(query->ids[term]);
        query->high |= id_bit ? 0 : bit & (query->table_required | query->table_excluded | query->table_any);
        query->required_ids |= query->table_required & bit ? id_bit : 0;
        query->excluded_ids |= query->table_excluded & bit ? id_bit : 0;
        query->any_ids |= query->table_any & bit ? id_bit : 0;
        hidden &= ~id_bit;
    }
    query->excluded_ids |= hidden;
}

/* ---- The cache ---- */

static void release_query(varve_memory *memory, varve_query *query) {
    varve_column_cache_discard(query);
    VARVE_DISCARD(memory, &query->tables);
    varve_release(memory, query, 1, sizeof *query);
}

/* Lists a query under the required component that has the fewest tables and queries; false after reporting.
 */
static bool file_by_key(varve_query_cache *cache, varve_query *query) {
    size_t least = SIZE_MAX;
    for (uint32_t terms = query->table_required; terms; terms &= terms - 1) {
        const uint32_t id = query->ids[varve_lowest_bit(terms)];
        const size_t load = cache->storage->registry.items[id].tables.count +
                            (id < cache->by_key.count ? cache->by_key.items[id].count : 0);
        query->key = load <= least ? id : query->key;
        least = VARVE_MIN(least, load);
    }
    varve_memory *memory = &cache->storage->memory;
    if (!VARVE_RESERVE(memory, &cache->by_key, (size_t)query->key + 1, "the query cache")) {
        return false;
    }
    while (cache->by_key.count <= query->key) {
        VARVE_APPEND(&cache->by_key, (varve_query_list){0});
    }
    varve_query_list *list = &cache->by_key.items[query->key];
    if (!VARVE_RESERVE(memory, list, list->count + 1, "the query cache")) {
        return false;
    }
    query->key_place = list->count;
    VARVE_APPEND(list, query);
    return true;
}

static varve_query *create_query(varve_query_cache *cache, const varve_term *terms, uint32_t count,
                                 uint64_t hash) {
    varve_memory *memory = &cache->storage->memory;
    varve_query *query = NULL;
    if (!varve_map_reserve(memory, &cache->by_hash, 1, "the query cache") ||
        !VARVE_RESERVE(memory, &cache->queries, cache->queries.count + 1, "the query cache") ||
        !(query = varve_allocate(memory, 1, sizeof *query, "a query"))) {
        return NULL;
    }
    *query = (varve_query){.head = {.world = &cache->storage->head, .ids = query->ids},
                           .cache = cache,
                           .hash = hash,
                           .place = cache->queries.count};
    for (uint32_t i = 0; i < count; i++) {
        add_term(query, terms[i]);
    }
    classify_terms(query);
    if (!match_tables(cache->storage, query) || !varve_column_cache_reserve(query) ||
        !file_by_key(cache, query)) {
        release_query(memory, query);
        return NULL;
    }
    varve_column_cache_reset(query);
    varve_map_insert(&cache->by_hash, hash, query);
    cache->queries.items[cache->queries.count++] = query;
    return query;
}

varve_query *varve_query_cache_find(varve_query_cache *cache, const varve_query_desc *desc, bool pin) {
    varve_storage *storage = cache->storage;
    const varve_term *terms = desc ? desc->terms : NULL;
    uint64_t signature[VARVE_MAX_TERMS];
    uint32_t count;
    if (varve_query_count_terms(&storage->host, desc, &count) != VARVE_OK) {
        return NULL;
    }
    for (uint32_t i = 0; i < count; i++) {
        if (check_term(storage, terms, i) != VARVE_OK) {
            return NULL;
        }
        signature[i] = varve_type_of(storage, terms[i].component)->name_hash + terms[i].flags;
    }
    const uint64_t hash = count > 0 ? varve_hash(signature, count * sizeof *signature) : 0;

    size_t probe = 0;
    varve_query *query = varve_map_next(&cache->by_hash, hash, &probe);
    while (query && !has_terms(query, terms, count)) {
        query = varve_map_next(&cache->by_hash, hash, &probe);
    }
    if (query && pin && query->pinned) {
        return query;
    }
    if (varve_host_check_serial(&storage->host, "make a query", "call varve_query_get once beforehand") !=
        VARVE_OK) {
        return NULL;
    }
    if (!query && !(query = create_query(cache, terms, count, hash))) {
        return NULL;
    }
    query->pinned |= pin;
    query->owners += !pin;
    return query;
}

void varve_query_destroy(varve_query *query) {
    static const char action[] = "destroy a query";
    if (!query) {
        return;
    }
    varve_query_cache *cache = query->cache;
    varve_host *host = &cache->storage->host;
    if (query->owners == 0) {
        varve_report(host, VARVE_ERR_ARGUMENT,
                     "a query from varve_query_get belongs to its world and cannot be destroyed");
        return;
    }
    const bool is_last_owner = query->owners == 1 && !query->pinned;
    if (varve_host_check_serial(host, action, NULL) != VARVE_OK ||
        (is_last_owner && varve_busy_check(&query->in_each, host, action, NULL) != VARVE_OK)) {
        return;
    }
    query->owners--;
    if (is_last_owner) {
        assert(cache->queries.items[query->place] == query);
        varve_query *last = cache->queries.items[--cache->queries.count];
        last->place = query->place;
        cache->queries.items[last->place] = last;
        varve_query_list *keyed = &cache->by_key.items[query->key];
        last = keyed->items[--keyed->count];
        last->key_place = query->key_place;
        keyed->items[last->key_place] = last;
        varve_map_remove(&cache->by_hash, query->hash, query);
        release_query(&cache->storage->memory, query);
    }
}

bool varve_query_cache_is_held(const varve_query_cache *cache) {
    bool held = false;
    for (size_t i = 0; i < cache->queries.count; i++) {
        held |= varve_is_busy(&cache->queries.items[i]->in_each);
    }
    return held;
}

void varve_query_cache_discard(varve_query_cache *cache) {
    varve_memory *memory = &cache->storage->memory;
    for (size_t i = 0; i < cache->queries.count; i++) {
        release_query(memory, cache->queries.items[i]);
    }
    for (size_t id = 0; id < cache->by_key.count; id++) {
        VARVE_DISCARD(memory, &cache->by_key.items[id]);
    }
    VARVE_DISCARD(memory, &cache->by_key);
    VARVE_DISCARD(memory, &cache->queries);
    varve_map_discard(memory, &cache->by_hash);
}
