/* More ways to use the world's scratch arena, which lasts until the structural call under way ends. */
#ifndef VARVE_CORE_WORLD_SCRATCH_MEMORY_H
#define VARVE_CORE_WORLD_SCRATCH_MEMORY_H

#include "storage/base/memory.h"

/* Returns zeroed items, or NULL after reporting. */
void *varve_world_scratch_zeroed(varve_world *world, size_t count, size_t size);

/* The arena as an allocator, for maps. Nothing from it needs releasing. A failure is reported to the world.
 */
varve_memory varve_scratch_memory(varve_world *world);

#endif
