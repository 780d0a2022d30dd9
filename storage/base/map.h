/* A hash map from 64-bit keys to pointers. A key may repeat: callers key on a hash and confirm each
 * candidate. Zero is an empty map. See hash_table.h for how it grows. */
#ifndef VARVE_STORAGE_BASE_MAP_H
#define VARVE_STORAGE_BASE_MAP_H

#include "storage/base/hash_table.h"

typedef struct varve_map_entry {
    uint64_t key;
    void *value; /* not NULL */
} varve_map_entry;

typedef varve_hash_table varve_map;

/* Makes room for `more` inserts; false after reporting. A map that lasts should reserve one at a time. */
bool varve_map_reserve(varve_memory *memory, varve_map *map, size_t more, const char *purpose);
void varve_map_insert(varve_map *map, uint64_t key, void *value);
void varve_map_remove(varve_map *map, uint64_t key, const void *value); /* the pair is there */
void varve_map_discard(varve_memory *memory, varve_map *map);

/* Frees the room of a map that is mostly empty. Without memory for that, it does nothing and reports nothing.
 */
void varve_map_shrink(varve_memory *memory, varve_map *map);

/* The next value under this key, or NULL. Start with *probe at 0. */
static inline void *varve_map_next(const varve_map *map, uint64_t key, size_t *probe) {
    const varve_map_entry *entry = varve_hash_table_next(map, sizeof *entry, key, probe);
    return entry ? entry->value : NULL;
}

#endif
