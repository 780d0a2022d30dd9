/* The sparse values and switches that a clone or an instance takes from its source. Local values stay behind.
 * The steps are those of prefab.c: list, reserve and stage, and then insert, which cannot fail. */
#ifndef VARVE_CORE_LINKS_PREFAB_SPARSE_H
#define VARVE_CORE_LINKS_PREFAB_SPARSE_H

#include "core/world/world.h"

/* Start from zero. It lies in scratch memory. */
typedef struct varve_sparse_originals {
    struct varve_sparse_original *first;
} varve_sparse_originals;

/* Lists the values of one entity, which is the subtree's node of this number. */
varve_status varve_sparse_originals_add(varve_world *world, varve_sparse_originals *list, varve_entity entity,
                                        size_t node);

/* Reserves and stages for `count` copies of a subtree, whose slots have been reserved. Unless this and all
 * later steps succeed, call varve_sparse_originals_unstage. */
varve_status varve_sparse_originals_stage(varve_world *world, const varve_sparse_originals *list,
                                          size_t node_count, size_t count);
void varve_sparse_originals_unstage(varve_world *world, const varve_sparse_originals *list);

/* Gives the next copy its values. `handles` has its entities by node, and `remap` is for entity fields. */
void varve_sparse_originals_insert(varve_world *world, const varve_sparse_originals *list,
                                   const varve_entity *handles, varve_entity (*remap)(varve_entity, void *),
                                   void *user);

#endif
