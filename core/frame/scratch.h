/* Scratch memory is an arena that counts what is taken from it. A user's is attached to its world, and a
 * schedule keeps one for each worker. */
#ifndef VARVE_CORE_FRAME_SCRATCH_H
#define VARVE_CORE_FRAME_SCRATCH_H

#include "core/world/world.h"

struct varve_scratch {
    varve_attachment attachment; /* its kind is NULL if the arena belongs to a schedule */
    varve_world *world;
    varve_memory memory; /* counted apart from the world's, since it grows on any thread */
    varve_arena arena;
    size_t taken; /* with room for the worst padding, so one page of this size would hold it all */
    size_t peak;
    size_t reserved;
    char padding[VARVE_CACHE_LINE]; /* keeps the next worker's arena off this cache line */
};

void varve_scratch_init(varve_scratch *scratch, varve_world *world);
void varve_scratch_discard(varve_scratch *scratch);

/* Reclaims everything, and tries to make sure that this many bytes can be taken without allocating. */
void varve_scratch_reclaim(varve_scratch *scratch, size_t bytes);

#endif
