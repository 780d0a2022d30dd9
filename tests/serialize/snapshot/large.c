/* Worlds of over 8 MiB, whose snapshots are copied around the cache and into a heap of their own. */
#include "tests/support/fixture.h"

#include <string.h>

/* Of an odd size, so that copies begin and end within cache lines. */
typedef struct Terrain {
    uint8_t heights[1003];
} Terrain;

enum {
    TILES = 9000,
    MIB = 1 << 20
};

static varve_entity tile(uint32_t index) {
    return index + 1;
}

static Terrain terrain_of(uint32_t index, uint32_t age) {
    Terrain terrain;
    memset(&terrain, (int)(index + age) % 251, sizeof terrain);
    memcpy(terrain.heights + index % (sizeof terrain - sizeof index), &index, sizeof index);
    return terrain;
}

static void shape_tiles(varve_world *world, uint32_t age) {
    const varve_component terrain = varve_lookup(world, "Terrain");
    for (uint32_t i = 0; i < TILES; i++) {
        *(Terrain *)varve_get_mut(world, tile(i), terrain) = terrain_of(i, age);
    }
}

static void check_tiles(varve_world *world, uint32_t age) {
    const varve_component terrain = varve_lookup(world, "Terrain");
    for (uint32_t i = 0; i < TILES; i++) {
        CHECK(memcmp(varve_get(world, tile(i), terrain), terrain_of(i, age).heights, sizeof(Terrain)) == 0);
    }
    CHECK_VALID(world);
}

static varve_world *create_large(counter *memory, bool no_huge_pages) {
    varve_world *world = varve_world_create(
        &(varve_world_desc){.allocator = counter_allocator(memory), .no_huge_pages = no_huge_pages});
    const varve_column column = {.component = VARVE_COMPONENT(world, Terrain)};
    CHECK_OK(world, varve_spawn_many(world, &column, 1, TILES, NULL));
    shape_tiles(world, 0);
    return world;
}

Test(large_world, is_restored_here_and_elsewhere_and_outlived_by_its_snapshots) {
    for (int no_huge_pages = 0; no_huge_pages < 2; no_huge_pages++) {
        counter memory = {0};
        varve_world *world = create_large(&memory, no_huge_pages);
        const uint64_t checksum = varve_checksum(world, 0);
        varve_snapshot *young = varve_snapshot_take(world, 0);
        CHECK_LE(8 * MIB, varve_snapshot_measure(young).copied_bytes);
        shape_tiles(world, 1);
        varve_snapshot *old = varve_snapshot_take(world, 0);
        CHECK_OK(world, varve_snapshot_restore(world, young, 0));
        check_tiles(world, 0);
        CHECK_EQ(varve_checksum(world, 0), checksum);

        varve_world *other = varve_world_create(&(varve_world_desc){.like = world, .chunk_size = 16384});
        varve_world_destroy(world);
        varve_snapshot_destroy(young);
        CHECK_OK(other, varve_snapshot_restore(other, old, 0));
        check_tiles(other, 1);
        varve_world_destroy(other);
        varve_snapshot_destroy(old);
        CHECK_EQ(memory.live_bytes, 0);
    }
}

Test(large_world, loses_nothing_to_a_take_that_runs_out_of_memory) {
    counter memory = {0};
    varve_world *world = create_large(&memory, false);
    varve_snapshot *first = varve_snapshot_take(world, 0);
    shape_tiles(world, 1);
    counter_fail_from(&memory, 2);
    CHECK_REFUSED(world, varve_snapshot_take(world, 0), VARVE_ERR_MEMORY, "snapshot");
    counter_recover(&memory);
    check_tiles(world, 1);
    CHECK_OK(world, varve_snapshot_restore(world, first, 0));
    check_tiles(world, 0);
    varve_snapshot_destroy(first);
    varve_world_destroy(world);
    CHECK_EQ(memory.live_bytes, 0);
}

Test(large_world, keeps_no_spare_memory_for_snapshots_once_it_is_small) {
    for (int compacts = 0; compacts < 2; compacts++) {
        counter memory = {0};
        varve_world *world = varve_world_create(&(varve_world_desc){.allocator = counter_allocator(&memory)});
        CHECK(VARVE_COMPONENT(world, Terrain).id);
        varve_snapshot *menu = varve_snapshot_take(world, 0), *later = NULL;
        varve_world *staging = create_large(&memory, false);
        CHECK_OK(world, varve_world_swap(world, staging));
        varve_snapshot *level = varve_snapshot_take(world, 0);
        CHECK_OK(world, varve_world_swap(world, staging));
        varve_world_destroy(staging);
        if (compacts) {
            CHECK_OK(world, varve_world_compact(world));
            varve_snapshot_destroy(level);
        } else {
            varve_snapshot_destroy(level);
            later = varve_snapshot_take(world, 0);
        }
        CHECK_LE(memory.live_bytes, MIB);
        varve_snapshot_destroy(later);
        varve_snapshot_destroy(menu);
        varve_world_destroy(world);
    }
}
