/* A head start on a world's first snapshot, which has nothing to share and so copies everything.
 *
 * Each step saves some more index pages, chunks or sparse words in a partial snapshot, and makes that the
 * store's base. The world runs on between steps, and what it writes to a saved piece is dirty as usual. So
 * the take that follows shares the rest. The pieces are from different times: nothing may read or restore the
 * partial snapshot as a whole. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_HEAD_START_H
#define VARVE_SERIALIZE_SNAPSHOT_HEAD_START_H

#include "serialize/snapshot/snapshot.h"

/* Zero is one that has not begun. */
typedef struct varve_head_start {
    varve_snapshot *partial;
    uint32_t stage; /* the index, then the chunks, then the sparse set of each component id */
    uint32_t next;  /* the stage's first piece that has not been saved */
} varve_head_start;

/* Whether no step is left to make, or the world has another snapshot to share with. */
bool varve_head_start_is_done(const varve_head_start *start, const varve_world *world);

/* Saves pieces until the deadline, by varve_nanoseconds, and at least one. Call it only where a take is
 * allowed. As after a take, mutable pointers must be asked for again. False after reporting. */
bool varve_head_start_step(varve_head_start *start, varve_world *world, uint64_t deadline);

/* Call it after the take, or to give up. */
void varve_head_start_discard(varve_head_start *start);

#endif
