#include "storage/base/map.h"

#include <assert.h>

static bool rehash(varve_memory *memory, varve_map *map, size_t needed, const char *purpose) {
    varve_map resized = {.capacity = 8};
    while (resized.capacity < needed) {
        resized.capacity *= 2;
    }
    resized.entries = varve_allocate(memory, resized.capacity, sizeof *resized.entries, purpose);
    if (!resized.entries) {
        return false;
    }
    for (size_t i = 0; i < map->capacity; i++) {
        if (map->entries[i].value) {
            varve_map_insert(&resized, map->entries[i].key, map->entries[i].value);
        }
    }
    varve_map_discard(memory, map);
    *map = resized;
    return true;
}

bool varve_map_reserve(varve_memory *memory, varve_map *map, size_t more, const char *purpose) {
    const size_t needed = (map->count + more) * 2;
    return needed <= map->capacity || rehash(memory, map, needed, purpose);
}

void varve_map_shrink(varve_memory *memory, varve_map *map) {
    varve_memory quiet = varve_memory_quiet(memory);
    if (map->count * 8 + 8 < map->capacity && rehash(&quiet, map, map->count * 2, "")) {
        memory->bytes = quiet.bytes;
    }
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
