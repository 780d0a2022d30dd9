#include "core/world/scratch_memory.h"

#include "core/world/world.h"

static void *take_scratch(size_t size, size_t align, void *world) {
    (void)align;
    return varve_world_scratch(world, size, 1);
}

static void keep_scratch(void *block, size_t size, size_t align, void *world) {
    (void)block, (void)size, (void)align, (void)world;
}

varve_memory varve_scratch_memory(varve_world *world) {
    return (varve_memory){.allocator = {take_scratch, keep_scratch, world}};
}
