/* Making entities. */
#ifndef VARVE_CORE_WORLD_SPAWN_H
#define VARVE_CORE_WORLD_SPAWN_H

#include "core/world/staging.h"
#include "storage/storage.h"

#include <varve/entity.h>

enum {
    VARVE_SPAWN_CACHE_CELLS = 8
};

typedef struct varve_spawn_cache_cell {
    char *values; /* from the run's first row on */
    const void *initial;
    uint32_t id;
    uint32_t size;
} varve_spawn_cache_cell;

/* Cache for a run of spawns with the same components. Its rows and slots from `done` to `length` are known to
 * be free and are already stamped, so such a spawn only copies its values. Anything that could make this
 * untrue must either move the world's `structure` or call varve_spawn_cache_clear. */
typedef struct varve_spawn_cache {
    uint64_t structure; /* the world's, after the last spawn */
    uint32_t done;
    uint32_t length;
    uint32_t location; /* of the run's first row */
    size_t count;      /* of cells */
    varve_table *table;
    varve_entity *entities;
    varve_slot_run slots;
    varve_spawn_cache_cell cells[VARVE_SPAWN_CACHE_CELLS];
} varve_spawn_cache;

static inline void varve_spawn_cache_clear(varve_spawn_cache *cache) {
    cache->length = 0;
}

/* varve_spawn with its status. `stage_flags` are as for varve_stage. */
varve_status varve_world_spawn(varve_world *world, const varve_value *values, size_t count,
                               uint32_t stage_flags, varve_entity *entity);

#endif
