/* Propagation from parents to children. Nodes are gathered as runs of neighbouring rows with one parent, a
 * batch at a time, so that the host's arithmetic runs in a tight loop of its own. Gathering allocates
 * nothing, since it may run in a parallel system.
 *
 * propagate_gather.c visits a subtree or the whole world. propagate_changes.c finds the changed subtrees.
 * Both are for components in tables, and propagate_sparse.c is for the rest. kept_runs.h saves a
 * world that stands still from being gathered again. */
#ifndef VARVE_CORE_LINKS_PROPAGATE_H
#define VARVE_CORE_LINKS_PROPAGATE_H

#include "core/links/hierarchy.h"
#include "core/links/kept_runs.h"

enum {
    VARVE_PROPAGATION_BATCH = 128
};

typedef struct varve_propagator {
    varve_storage *storage;
    varve_propagate_desc desc; /* a copy, which `combine` cannot change */
    const varve_table *table;  /* whose rows are being taken; NULL in a call that only walks, with no marks */
    uint32_t position;         /* in it, of the row that a walk was begun for */
    bool has_marks;            /* they have been cleared, and some may be set */
    const varve_chunk *chunk;  /* whose rows have been stamped ahead of being gathered, or NULL */
    varve_kept_runs *kept;     /* gets each batch, or NULL */
    varve_propagation *end;
    varve_propagation runs[VARVE_PROPAGATION_BATCH];
} varve_propagator;

/* A live slot's global value, or NULL. */
static inline const void *varve_global_at(const varve_propagator *work, uint32_t slot) {
    const varve_world_head *head = &work->storage->head;
    return varve_detail_read_at(head, varve_index_record(head, slot)->location, work->desc.global);
}

/* The global value of this slot or of its nearest ancestor that has one. NULL if none has, and for slot 0. */
const void *varve_nearest_global(const varve_propagator *work, uint32_t slot);

/* The next slot after this one that may inherit from `ancestor`, or 0. `descends` is whether the children of
 * this one do. */
static inline uint32_t varve_next_heir(const varve_index *index, uint32_t ancestor, uint32_t slot,
                                       bool descends) {
    return descends ? varve_next_below(index, ancestor, slot) : varve_next_beside(index, ancestor, slot);
}

/* Gathers and stamps `count` rows of one chunk, which has global values, if it has local ones too. */
void varve_gather_run(varve_propagator *work, uint32_t location, uint32_t count, const void *inherited);

/* Gathers and stamps a slot and all under it. `inherited` is the nearest global value above it. */
void varve_gather_subtree(varve_propagator *work, uint32_t root, const void *inherited);

/* Gathers and stamps every entity that has both components. */
void varve_gather_world(varve_propagator *work, varve_world *world);

/* Gathers and stamps the subtrees that have changed since the desc's tick, within its root. Returns false,
 * with nothing gathered, if everything must be visited instead. */
bool varve_gather_changes(varve_propagator *work, varve_world *world);

/* Hands what has been gathered to the callback. */
void varve_gather_flush(varve_propagator *work);

/* The whole of a propagation with a checked desc, in which either component is sparse. */
void varve_propagate_sparse(varve_world *world, const varve_propagate_desc *desc);

#endif
