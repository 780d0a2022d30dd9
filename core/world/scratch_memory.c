#include "core/world/scratch_memory.h"

#include "core/world/world.h"

void *varve_world_scratch_zeroed(varve_world *world, size_t count, size_t size) {
    void *items = varve_world_scratch(world, count, size);
    return items ? memset(items, 0, count * size) : NULL;
}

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
