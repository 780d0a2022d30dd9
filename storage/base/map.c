#include "storage/base/map.h"

bool varve_map_reserve(varve_memory *memory, varve_map *map, size_t more, const char *purpose) {
    return varve_hash_table_reserve(memory, map, sizeof(varve_map_entry), more, purpose);
}

void varve_map_shrink(varve_memory *memory, varve_map *map) {
    varve_hash_table_shrink(memory, map, sizeof(varve_map_entry));
}

void varve_map_insert(varve_map *map, uint64_t key, void *value) {
    assert(value);
    varve_map_entry *entry = varve_hash_table_insert(map, sizeof *entry, key);
    entry->value = value;
}

void varve_map_remove(varve_map *map, uint64_t key, const void *value) {
    size_t probe = 0;
    varve_map_entry *entry;
    do {
        entry = varve_hash_table_next(map, sizeof *entry, key, &probe);
    } while (entry && entry->value != value);
    assert(entry);
    varve_hash_table_remove(map, sizeof *entry, entry);
}

void varve_map_discard(varve_memory *memory, varve_map *map) {
    varve_hash_table_discard(memory, map, sizeof(varve_map_entry));
}
