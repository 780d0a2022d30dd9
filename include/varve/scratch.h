/* Scratch memory: a bump arena that is reclaimed all at once. It belongs to one thread at a time. */
#ifndef VARVE_SCRATCH_H
#define VARVE_SCRATCH_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_scratch varve_scratch;

/** Creates an empty arena on the world's allocator, for a loop of your own. A system already has one in its
 * context. Refused where structural calls are. */
VARVE_API varve_scratch *varve_scratch_create(varve_world *world);

/** Destroys an arena from varve_scratch_create. Call it on the world's thread, before the world is destroyed.
 * NULL is fine. */
VARVE_API void varve_scratch_destroy(varve_scratch *scratch);

/** Allocates an uninitialised array, valid until the arena is reset. The arena grows as needed, without
 * moving earlier arrays. `align` is a power of two up to VARVE_MAX_ALIGN, and 0 means 16. On failure it
 * returns NULL, with VARVE_ERR_ARGUMENT, VARVE_ERR_LIMIT if the size overflows, or VARVE_ERR_MEMORY. */
VARVE_API void *varve_scratch_take(varve_scratch *scratch, size_t count, size_t size, size_t align);

/** Frees every array at once, and keeps the memory for reuse. VARVE_ERR_ARGUMENT for a context's arena, which
 * the schedule resets. */
VARVE_API varve_status varve_scratch_reset(varve_scratch *scratch);

/** Returns the most bytes that were allocated between two resets, counting `align` bytes of padding for each
 * array. */
VARVE_API size_t varve_scratch_peak(const varve_scratch *scratch);

VARVE_END_DECLARATIONS

#endif
