/* Destroying entities: one with its subtree, or whole tables with all that hangs under them.
 *
 * Whole tables are emptied at once. Their entities are listed one by one only if something needs that: an
 * observer, a reader, a link or a local value. What is left afterwards is the same either way, row for row.
 */
#ifndef VARVE_CORE_WORLD_PURGE_H
#define VARVE_CORE_WORLD_PURGE_H

#include "core/world/world.h"

typedef struct varve_purge {
    /* What to destroy beside the tables. */
    bool everything;                /* the tables are all that there are, and the index is cleared too */
    bool keeps_chunks;              /* as reserved rows, for the caller to fill again */
    const varve_sparse_set *sparse; /* the entities that have this local component */
    uint32_t spared;                /* the component whose values the caller takes before the commit */

    varve_table **tables;
    size_t table_count;
    varve_entity *listed; /* children before parents */
    size_t listed_count;
} varve_purge;

varve_status varve_purge_prepare(varve_world *world, varve_purge *purge, const varve_table_list *tables);

/* The same for one entity and its subtree, and no table; false after reporting. */
bool varve_purge_prepare_subtree(varve_world *world, varve_purge *purge, varve_entity entity);

void varve_purge_announce(varve_world *world, const varve_purge *purge);
void varve_purge_commit(varve_world *world, const varve_purge *purge);

/* Destroys an entity's local values, but for that of the component `spared`, which is only forgotten. */
void varve_purge_sparse(varve_storage *storage, varve_entity entity, uint32_t spared);

#endif
