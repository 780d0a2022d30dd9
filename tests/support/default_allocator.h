/* The library's default allocator, for tests that link the shared library, which does not export it. */
#ifndef VARVE_TESTS_DEFAULT_ALLOCATOR_H
#define VARVE_TESTS_DEFAULT_ALLOCATOR_H

#include <varve/varve.h>

/** A saved file remembers the allocator of its world. */
static inline varve_allocator find_default_allocator(void) {
    varve_world *world = varve_world_create(NULL);
    varve_bytes file = {0};
    varve_save_memory(world, &file, NULL);
    const varve_allocator allocator = file.allocator;
    varve_bytes_release(&file);
    varve_world_destroy(world);
    return allocator;
}

#endif
