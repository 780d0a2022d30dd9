/* A walk over the entities that have a component: by table and row, or for a sparse component by slot, since
 * its dense order depends on history. The loop may write values, but make no structural call. */
#ifndef VARVE_CORE_WORLD_HOLDERS_H
#define VARVE_CORE_WORLD_HOLDERS_H

#include "core/world/world.h"
#include "storage/links.h"
#include "storage/rows.h"

typedef struct varve_holders {
    varve_entity entity;
    const varve_storage *storage;
    varve_component component;
    size_t table; /* with `row`, the place of the next entity */
    uint32_t row;
} varve_holders;

static inline varve_holders varve_holders_of(const varve_world *world, varve_component component) {
    assert(world);
    return (varve_holders){.storage = &world->storage, .component = component};
}

static inline bool varve_holders_next(varve_holders *walk) {
    const varve_registration *registration = &walk->storage->registry.items[walk->component.id];
    if (registration->sparse) {
        const uint32_t slot = varve_sparse_next_slot(registration->sparse, varve_slot(walk->entity));
        walk->entity = varve_handle_at(&walk->storage->index, slot);
        return slot != 0;
    }
    for (; walk->table < registration->tables.count; walk->table++, walk->row = 0) {
        const varve_table *table = varve_table_list_read(&registration->tables)[walk->table];
        if (walk->row < table->rows.count) {
            walk->entity = varve_table_entity(table, walk->row++);
            return true;
        }
    }
    return false;
}

#endif
