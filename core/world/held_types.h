/* A walk over the types of a live entity's components: those of its table, and then the sparse ones, switches
 * and local ones included. */
#ifndef VARVE_CORE_WORLD_HELD_TYPES_H
#define VARVE_CORE_WORLD_HELD_TYPES_H

#include "core/world/world.h"

typedef struct varve_held_types {
    const varve_type *type;
    const varve_table *table;
    uint32_t column;
    varve_sparse_walk sparse;
} varve_held_types;

static inline varve_held_types varve_held_types_of(const varve_world *world, varve_entity entity) {
    return (varve_held_types){.table = varve_entity_table(world, entity),
                              .sparse = varve_sparse_walk_of(&world->storage, entity)};
}

static inline bool varve_held_types_next(varve_held_types *held) {
    if (held->column + 1 < held->table->column_count) {
        held->type = held->table->types[++held->column];
        return true;
    }
    const bool has_more = varve_sparse_walk_next(&held->sparse);
    held->type = held->sparse.type;
    return has_more;
}

/* 0 if the entity is not alive. */
static inline size_t varve_count_held_types(const varve_world *world, varve_entity entity) {
    const uint32_t location = varve_world_locate(world, entity);
    if (!varve_is_live(location)) {
        return 0;
    }
    const varve_table *table = varve_table_at(&world->storage, location);
    return (size_t)table->column_count - 1 + varve_sparse_count(&world->storage, varve_slot(entity));
}

#endif
