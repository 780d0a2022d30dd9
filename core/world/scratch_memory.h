/* The world's scratch arena as an allocator, for maps that last until the structural call under way ends. */
#ifndef VARVE_CORE_WORLD_SCRATCH_MEMORY_H
#define VARVE_CORE_WORLD_SCRATCH_MEMORY_H

#include "storage/base/memory.h"

/* Nothing from it needs releasing. A failure is reported to the world. */
varve_memory varve_scratch_memory(varve_world *world);

#endif
