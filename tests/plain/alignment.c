/* Alignment: what the default allocator gives, whichever heap it is built on, and what a world asks for. */
#include "tests/support/default_allocator.h"

#include <assert.h>
#include <stdio.h>

enum {
    MIB = 1 << 20
};

/* Several at once, since only the first block of a heap's page may be aligned. */
static void check_blocks(varve_allocator allocator, size_t size, size_t align) {
    char *blocks[5];
    for (int i = 0; i < 5; i++) {
        blocks[i] = allocator.allocate(size, align, allocator.user);
        assert(blocks[i] && (uintptr_t)blocks[i] % align == 0);
        blocks[i][0] = blocks[i][size - 1] = (char)i;
    }
    for (int i = 0; i < 5; i++) {
        assert(blocks[i][0] == i && blocks[i][size - 1] == i);
        allocator.release(blocks[i], size, align, allocator.user);
    }
}

static void check_alignment_of_blocks(void) {
    const varve_allocator allocator = find_default_allocator();
    for (size_t align = 1; align <= VARVE_MAX_ALIGN; align *= 2) {
        for (size_t size = 1; size <= 70000; size = size < 2048 ? size + 1 : size + size / 8) {
            check_blocks(allocator, size, align);
            check_blocks(allocator, (size + align - 1) / align * align, align);
        }
    }
    check_blocks(allocator, 2 * MIB, 2 * MIB);
    check_blocks(allocator, 3 * MIB + 48, 2 * MIB);
}

static void check_alignment_of_components(void) {
    for (size_t align = 1; align <= VARVE_MAX_ALIGN; align *= 2) {
        varve_world *world = varve_world_create(NULL);
        const varve_component type =
            varve_register(world, &(varve_component_desc){.name = "Aligned", .size = align, .align = align});
        for (int i = 0; i < 300; i++) {
            const void *value = varve_get(world, varve_spawn(world, &(varve_value){type, NULL}, 1), type);
            assert(value && (uintptr_t)value % align == 0);
        }
        varve_world_destroy(world);
    }
}

/* A world of 32 MiB of values. */
static varve_world *create_large(varve_world_desc desc) {
    varve_world *world = varve_world_create(&desc);
    const varve_component type = varve_register(world, &(varve_component_desc){.name = "Tile", .size = 256});
    assert(varve_spawn_many(world, &(varve_column){type, NULL, 0}, 1, 32 * MIB / 256, NULL) == VARVE_OK);
    return world;
}

/* ---- Slabs are aligned only where that brings huge pages ---- */

static size_t widest_align;

static void *allocate_and_note(size_t size, size_t align, void *source) {
    widest_align = align > widest_align ? align : widest_align;
    return ((varve_allocator *)source)->allocate(size, align, ((varve_allocator *)source)->user);
}

static void release_to_source(void *block, size_t size, size_t align, void *source) {
    ((varve_allocator *)source)->release(block, size, align, ((varve_allocator *)source)->user);
}

static void check_alignment_of_slabs(bool no_huge_pages) {
    varve_allocator source = find_default_allocator();
    const varve_allocator noting = {allocate_and_note, release_to_source, &source};
    widest_align = 0;
    varve_world *world =
        create_large((varve_world_desc){.allocator = noting, .no_huge_pages = no_huge_pages});
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    assert(snapshot);
#if defined(__linux__) || defined(__FreeBSD__)
    assert(widest_align == (no_huge_pages ? 64 : 2 * MIB));
#else
    assert(widest_align == 64);
#endif
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(world);
}

int main(void) {
    check_alignment_of_blocks();
    check_alignment_of_components();
    check_alignment_of_slabs(false);
    check_alignment_of_slabs(true);
    puts("every block is aligned");
    return 0;
}
