/* A list of tables in iteration order: by signature hash, which is the same in every process.
 *
 * The list is sorted lazily, since one new table may join a thousand lists: adding only appends, and the next
 * reader merges the new tables in. That reader may be one of many threads, so merging takes a spin lock and
 * allocates nothing. */
#ifndef VARVE_STORAGE_TABLE_LIST_H
#define VARVE_STORAGE_TABLE_LIST_H

#include "storage/base/memory.h"

typedef struct varve_table varve_table;

typedef struct varve_table_list {
    varve_table **items;
    size_t count;
    size_t capacity;
    varve_atomic ordered; /* how many, from the front, are in order */
    varve_atomic lock;
} varve_table_list;

/* Makes room for one more table; false after reporting. Lists that gain the same tables would otherwise all
 * reallocate in the same call, so each grows by its own factor between two and three, chosen by `hash`. */
static inline bool varve_table_list_reserve(varve_memory *memory, varve_table_list *list, uint64_t hash) {
    return list->count < list->capacity ||
           VARVE_RESERVE(memory, list, list->capacity * (128 + (size_t)(hash % 64)) / 64 + 1,
                         "a list of tables");
}

static inline void varve_table_list_append(varve_table_list *list, varve_table *table) {
    VARVE_APPEND(list, table);
}

bool varve_table_comes_before(const varve_table *table, const varve_table *other);

void varve_table_list_merge(varve_table_list *list);

/* Whether `items` may be read as it is. */
static inline bool varve_table_list_is_sorted(const varve_table_list *list) {
    return varve_atomic_load(&list->ordered) == list->count;
}

/* Returns the tables in order. Use it even where order does not matter, since another thread may be
 * merging. */
static inline varve_table *const *varve_table_list_read(const varve_table_list *list) {
    if (VARVE_UNLIKELY(!varve_table_list_is_sorted(list))) {
        varve_table_list_merge((varve_table_list *)list);
    }
    return list->items;
}

/* Marks the list as sorted. The caller appended its tables in order. */
static inline void varve_table_list_mark_sorted(varve_table_list *list) {
    varve_atomic_store(&list->ordered, (uint32_t)list->count);
}

size_t varve_table_list_rows(const varve_table_list *list);

/* Takes out a table that it has. */
void varve_table_list_remove(varve_memory *memory, varve_table_list *list, const varve_table *table);

/* Takes out the tables that are marked `doomed`. */
void varve_table_list_sweep(varve_memory *memory, varve_table_list *list);

#endif
