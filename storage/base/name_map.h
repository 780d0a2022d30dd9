/* A varve_map by name. Each value starts with the characters of its name: it is a string, or a struct whose
 * first member is an array of char. */
#ifndef VARVE_STORAGE_BASE_NAME_MAP_H
#define VARVE_STORAGE_BASE_NAME_MAP_H

#include "storage/base/hash.h"
#include "storage/base/map.h"

#include <string.h>

/* The key under which to insert and remove a value of this name. */
static inline uint64_t varve_name_map_key(const char *name) {
    return varve_hash(name, strlen(name));
}

/* As varve_name_map_find, for a caller that has the name's key. */
static inline void *varve_name_map_find_keyed(const varve_map *map, const char *name, uint64_t key) {
    size_t probe = 0;
    void *value;
    while ((value = varve_map_next(map, key, &probe)) && strcmp(value, name) != 0) {
    }
    return value;
}

/* The value of this name, or NULL. */
static inline void *varve_name_map_find(const varve_map *map, const char *name) {
    return varve_name_map_find_keyed(map, name, varve_name_map_key(name));
}

#endif
