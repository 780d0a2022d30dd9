#include "storage/base/map.h"

#include <assert.h>

bool varve_map_reserve(varve_memory *memory, varve_map *map, size_t more, const char *purpose) {
    const size_t needed = (map->count + more) * 2;
    if (needed <= map->capacity) {
        return true;
    }
    varve_map grown = {.capacity = 8};
    while (grown.capacity < needed) {
        grown.capacity *= 2;
    }
    grown.entries = varve_allocate(memory, grown.capacity, sizeof *grown.entries, purpose);
    if (!grown.entries) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value) {
            varve_map_insert(&grown, map->entries[i].key, map->entries[i].value);
        }
    }
    varve_map_discard(memory, map);
    *map = grown;
    return true;
}

void varve_map_insert(varve_map *map, uint64_t key, void *value) {
    assert(value && (map->count + 1) * 2 <= map->capacity);
    const size_t mask = map->capacity - 1;
    size_t at = varve_map_home(key) & mask;
    while (map->entries[at].value) {
        at = (at + 1) & mask;
    }
    map->entries[at] = (varve_map_entry){key, value};
    map->count++;
}

void varve_map_remove(varve_map *map, uint64_t key, const void *value) {
    assert(value && map->count > 0);
    const size_t mask = map->capacity - 1;
    size_t hole = varve_map_home(key) & mask;
    while (map->entries[hole].key != key || map->entries[hole].value != value) {
        assert(map->entries[hole].value);
        hole = (hole + 1) & mask;
    }
    /* Entries that probed past the hole move back into it, so there are no tombstones. */
    for (size_t at = (hole + 1) & mask; map->entries[at].value; at = (at + 1) & mask) {
        if (((at - varve_map_home(map->entries[at].key)) & mask) >= ((at - hole) & mask)) {
            map->entries[hole] = map->entries[at];
            hole = at;
        }
    }
    map->entries[hole] = (varve_map_entry){0};
    map->count--;
}

void varve_map_discard(varve_memory *memory, varve_map *map) {
    varve_release(memory, map->entries, map->capacity, sizeof *map->entries);
    *map = (varve_map){0};
}
