/* A hash map from 64-bit keys to pointers, with linear probing, at most half full. A key may repeat: callers
 * key on a hash and confirm each candidate. Zero is an empty map. */
#ifndef VARVE_STORAGE_BASE_MAP_H
#define VARVE_STORAGE_BASE_MAP_H

#include "storage/base/memory.h"

typedef struct varve_map_entry {
    uint64_t key;
    void *value; /* NULL in an empty entry */
} varve_map_entry;

typedef struct varve_map {
    varve_map_entry *entries;
    size_t capacity; /* a power of two */
    size_t count;
} varve_map;

/* Makes room for `more` inserts; false after reporting. */
bool varve_map_reserve(varve_memory *memory, varve_map *map, size_t more, const char *purpose);
void varve_map_insert(varve_map *map, uint64_t key, void *value);
void varve_map_remove(varve_map *map, uint64_t key, const void *value); /* the pair is there */
void varve_map_discard(varve_memory *memory, varve_map *map);

/* Frees the room of a map that is mostly empty. Without memory for that, it does nothing and reports nothing.
 */
void varve_map_shrink(varve_memory *memory, varve_map *map);

static inline size_t varve_map_home(uint64_t key) {
    return (size_t)(key * 0x9e3779b97f4a7c15U >> 32);
}

/* The next value under this key, or NULL. Start with *probe at 0. */
static inline void *varve_map_next(const varve_map *map, uint64_t key, size_t *probe) {
    if (map->count == 0) {
        return NULL;
    }
    for (;;) {
        const varve_map_entry *entry =
            &map->entries[(varve_map_home(key) + (*probe)++) & (map->capacity - 1)];
        if (entry->key == key || !entry->value) {
            return entry->value;
        }
    }
}

#endif
