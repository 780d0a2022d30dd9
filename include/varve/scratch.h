/* Scratch memory: a bump arena that is reclaimed all at once. It belongs to one thread at a time. */
#ifndef VARVE_SCRATCH_H
#define VARVE_SCRATCH_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_scratch varve_scratch;

/** An empty arena on the world's allocator, for a loop of your own: a system has one in its context.
 * Refused where structural calls are. */
VARVE_API varve_scratch *varve_scratch_create(varve_world *world);

/** Ends one varve_scratch_create, on the world's thread and before its world ends. NULL is fine. */
VARVE_API void varve_scratch_destroy(varve_scratch *scratch);

/** An uninitialised array that lasts until the reset. The arena grows if it must, and nothing in it moves.
 * `align` is a power of two up to VARVE_MAX_ALIGN, and 0 is 16. NULL with VARVE_ERR_ARGUMENT,
 * VARVE_ERR_LIMIT if the size overflows, or VARVE_ERR_MEMORY. */
VARVE_API void *varve_scratch_take(varve_scratch *scratch, size_t count, size_t size, size_t align);

/** Reclaims everything, and keeps the memory. A context's arena is reset by its schedule, and refuses. */
VARVE_API varve_status varve_scratch_reset(varve_scratch *scratch);

/** The most bytes that were taken between two resets, counting one alignment for each array. */
VARVE_API size_t varve_scratch_peak(const varve_scratch *scratch);

VARVE_END_DECLARATIONS

#endif
