/* Kept runs: the runs that a propagation over the whole world gathered, for later ones to hand out again.
 *
 * They point at values, so they hold only while no row moves and no link changes. A propagation that finds
 * the world as the last one left it records its runs, and those after it follow no link at all. So a world
 * whose structure changes in every frame records nothing, and pays only for counting.
 *
 * It is a cache for the last few pairs of components: no snapshot holds it, and running out of memory for it
 * is no error. A parallel system cannot allocate, so it asks for room to be made before the next one runs.
 * The calls here are for the propagation that has the world's `marks_in_use`. */
#ifndef VARVE_CORE_LINKS_KEPT_RUNS_H
#define VARVE_CORE_LINKS_KEPT_RUNS_H

#include "core/world/world.h"

typedef enum varve_kept_state {
    VARVE_KEPT_COUNTING,  /* the world has changed, so only `count` is worked out */
    VARVE_KEPT_WANTED,    /* it has not changed since, but there is no room yet */
    VARVE_KEPT_RECORDING, /* the propagation under way fills the list */
    VARVE_KEPT_READY
} varve_kept_state;

typedef struct varve_kept_runs {
    varve_component local, global;
    uint64_t structure, links_version; /* the world's, when the runs were counted */
    varve_kept_state state;
    varve_propagation *items;
    size_t count, capacity;
} varve_kept_runs;

/* The runs for a pair of components, or NULL if none can be kept now. Unless they are ready, the caller adds
 * all that it gathers, and then ends them. */
varve_kept_runs *varve_kept_runs_begin(varve_world *world, varve_component local, varve_component global);
void varve_kept_runs_add(varve_kept_runs *kept, const varve_propagation *runs, size_t count);
void varve_kept_runs_end(varve_kept_runs *kept);

#endif
