/* What a diff allocates and reads when little has changed, and what it does when memory runs out. */
#include "tests/serialize/diff/large.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAP_BYTES = 4 << 20,
    LITTLE = 32 << 10 /* bytes */
};

typedef struct Atlas {
    uint8_t tiles[MAP_BYTES];
    varve_list heights; /* of uint8_t, and as long */
} Atlas;

/* A world that adds up all the bytes that it asks for, freed or not. */
typedef struct metered {
    varve_world *world;
    counter memory;
    size_t asked;
} metered;

static void *allocate(size_t size, size_t align, void *user) {
    metered *m = user;
    const varve_allocator inner = counter_allocator(&m->memory);
    m->asked += size;
    return inner.allocate(size, align, inner.user);
}

static void release(void *block, size_t size, size_t align, void *user) {
    const varve_allocator inner = counter_allocator(&((metered *)user)->memory);
    inner.release(block, size, align, inner.user);
}

static void open_metered(metered *m) {
    *m = (metered){0};
    m->world = varve_world_create(
        &(varve_world_desc){.allocator = {.allocate = allocate, .release = release, .user = m}});
}

static varve_component add_atlas(varve_world *world) {
    const varve_component atlas = VARVE_COMPONENT(world, Atlas, VARVE_ARRAY(Atlas, tiles, VARVE_U8),
                                                  VARVE_LIST_FIELD(Atlas, heights, uint8_t, VARVE_U8));
    Atlas *value = calloc(1, sizeof *value);
    CHECK(value != NULL);
    value->heights = (varve_list){.items = value->tiles, .count = MAP_BYTES};
    CHECK_OK(world, varve_resource_set(world, atlas, value));
    free(value);
    return atlas;
}

/* The most that the diff since a snapshot asks for, to the world or to a new snapshot. It prints as `text`.
 */
static size_t cost_since(metered *m, const varve_snapshot *before, bool fields_only, const char *text) {
    m->asked = 0;
    CHECK_DIFF(varve_diff_to_world_with(before, m->world, &(varve_diff_desc){.fields_only = fields_only}),
               text);
    const size_t to_world = m->asked;
    varve_snapshot *after = take(m->world);
    m->asked = 0;
    CHECK_DIFF(varve_diff_snapshots_with(before, after, &(varve_diff_desc){.fields_only = fields_only}, NULL),
               text);
    const size_t to_snapshot = m->asked;
    varve_snapshot_destroy(after);
    return to_world > to_snapshot ? to_world : to_snapshot;
}

Test(diff_costs, a_large_value_costs_only_the_fields_that_changed) {
    metered m;
    open_metered(&m);
    const varve_component atlas = add_atlas(m.world);
    varve_snapshot *before = take(m.world);
    varve_resource_mut(m.world, atlas);
    CHECK_LE(cost_since(&m, before, false, ""), LITTLE);
    const Atlas *value = varve_resource(m.world, atlas);
    *(uint8_t *)varve_resource_mut_range(m.world, atlas, 70000, 1) = 1;
    *(uint8_t *)varve_resource_list_mut_range(m.world, atlas, &value->heights, 90000, 1) = 2;
    CHECK_LE(cost_since(&m, before, true,
                        "resource Atlas.tiles[70000] 0 -> 1\nresource Atlas.heights[90000] 0 -> 2\n"),
             LITTLE);
    varve_snapshot_destroy(before);
    varve_world_destroy(m.world);
}

Test(diff_costs, both_whole_values_share_a_long_list_that_did_not_change) {
    metered m;
    open_metered(&m);
    const varve_component atlas = add_atlas(m.world);
    varve_snapshot *before = take(m.world);
    *(uint8_t *)varve_resource_mut_range(m.world, atlas, 5, 1) = 1;
    varve_diff *diff = varve_diff_to_world(before, m.world, 0);
    varve_snapshot_destroy(before);
    varve_world_destroy(m.world);
    const Atlas *was = varve_diff_at(diff, 0)->before.value, *is = varve_diff_at(diff, 0)->after.value;
    CHECK(was->tiles[5] == 0 && is->tiles[5] == 1 && varve_diff_at(diff, 0)->after.field == &is->tiles[5]);
    CHECK(is->heights.count == MAP_BYTES && ((const uint8_t *)is->heights.items)[MAP_BYTES - 1] == 0);
    CHECK_LE(m.memory.live_bytes, MAP_BYTES * 7 / 2);
    varve_diff_destroy(diff);
}

/* Writes that the world is not told of show which pages are read. */
Test(diff_costs, reads_only_the_pages_of_a_ranged_write) {
    metered m;
    open_metered(&m);
    const varve_component atlas = add_atlas(m.world);
    varve_snapshot *before = take(m.world);
    Atlas *value = (Atlas *)varve_resource(m.world, atlas);
    value->tiles[500000] = ((uint8_t *)value->heights.items)[500000] = 9;
    *(uint8_t *)varve_resource_mut_range(m.world, atlas, 5, 1) = 1;
    *(uint8_t *)varve_resource_list_mut_range(m.world, atlas, &value->heights, 6, 1) = 2;
    CHECK_DIFF(varve_diff_to_world_with(before, m.world, &(varve_diff_desc){.fields_only = true}),
               "resource Atlas.tiles[5] 0 -> 1\nresource Atlas.heights[6] 0 -> 2\n");
    varve_snapshot_destroy(before);
    varve_world_destroy(m.world);
}

static varve_component register_health(varve_world *world, const char *name) {
    const varve_field points = VARVE_FIELD(Health, points, VARVE_I32);
    return varve_register(
        world,
        &(varve_component_desc){.name = name, .size = sizeof(Health), .fields = &points, .field_count = 1});
}

Test(diff_costs, one_write_costs_nothing_per_table_or_resource) {
    metered m;
    open_metered(&m);
    varve_component types[1000];
    for (size_t i = 0; i < LENGTH(types); i++) {
        char name[16];
        snprintf(name, sizeof name, "C%zu", i);
        types[i] = register_health(m.world, name);
        spawn_one(m.world, types[i], NULL);
        CHECK_OK(m.world, varve_resource_set(m.world, types[i], NULL));
    }
    varve_snapshot *before = take(m.world);
    CHECK_OK(m.world, varve_set(m.world, 500, types[499], &(Health){1}));
    CHECK_OK(m.world, varve_resource_remove(m.world, types[7], NULL));
    CHECK_LE(cost_since(&m, before, false, "500 C499.points 0 -> 1\nresource removed C7 {points: 0}\n"),
             LITTLE);
    varve_snapshot_destroy(before);
    varve_world_destroy(m.world);
}

Test(diff_costs, one_write_costs_nothing_per_index_page) {
    metered m;
    open_metered(&m);
    const varve_component health = register_health(m.world, "Health");
    const varve_entity near = varve_create(m.world), far = 100000000;
    CHECK_EQ(varve_create_at(m.world, varve_slot(far)), far);
    CHECK_OK(m.world, varve_set(m.world, far, health, NULL));
    varve_snapshot *before = take(m.world);
    CHECK_OK(m.world, varve_set(m.world, far, health, &(Health){1}));
    CHECK_OK(m.world, varve_set_parent(m.world, near, far));
    CHECK_LE(cost_since(&m, before, false, "1 parent none -> 100000000\n100000000 Health.points 0 -> 1\n"),
             LITTLE);
    varve_snapshot_destroy(before);
    varve_world_destroy(m.world);
}

/* Fails each allocation in turn. `after` is NULL for the world. */
static void fail_each_allocation(fixture *f, const varve_snapshot *before, const varve_snapshot *after,
                                 bool fields_only, size_t count) {
    const size_t live_bytes = f->memory.live_bytes;
    varve_diff *diff = NULL;
    for (size_t nth = 1; !diff; nth++) {
        varve_error error;
        check_context("fields only %d, allocation %zu", fields_only, nth);
        CHECK_EQ(f->memory.live_bytes, live_bytes);
        counter_fail_at(&f->memory, nth);
        diff = after ? varve_diff_snapshots_with(before, after,
                                                 &(varve_diff_desc){.fields_only = fields_only}, &error)
                     : varve_diff_to_world_with(before, f->world,
                                                &(varve_diff_desc){.fields_only = fields_only});
        CHECK_EQ(counter_recover(&f->memory), diff == NULL);
        CHECK(diff || (after ? &error : varve_last_error(f->world))->status == VARVE_ERR_MEMORY);
    }
    CHECK_EQ(varve_diff_count(diff), count);
    varve_diff_destroy(diff);
}

Test(diff_costs, a_diff_of_large_values_that_runs_out_of_memory_leaves_nothing) {
    fixture f;
    fixture_open(&f, 0);
    const varve_component land = register_land(f.world), blob = register_blob(f.world);
    const varve_entity entity = spawn_one(f.world, land, sample_land());
    CHECK_OK(f.world, varve_set_name(f.world, entity, sample_land()->motto.text));
    CHECK_OK(f.world, varve_resource_set(f.world, blob, NULL));
    varve_snapshot *before = take(f.world);
    Land *value = varve_get_mut_range(f.world, entity, land, 0, sizeof(Land) - sizeof(varve_list));
    value->notes[0] = 'x';
    CHECK_OK(f.world, varve_string_set(f.world, &value->motto, "short"));
    CHECK_OK(f.world, varve_list_append(f.world, land, value, &value->heights, NULL));
    ((Item *)varve_list_mut_range(f.world, entity, land, &value->items, 700, 1))->count = 1;
    memset(varve_resource_mut_range(f.world, blob, 0, 5000), 1, 5000);
    CHECK_OK(f.world, varve_resource_set(f.world, land, sample_land()));
    fail_each_allocation(&f, before, NULL, false, 6);
    fail_each_allocation(&f, before, NULL, true, 6);
    varve_snapshot *after = take(f.world);
    fail_each_allocation(&f, before, after, false, 6);
    fail_each_allocation(&f, after, before, true, 6);
    varve_diff *diff = varve_diff_snapshots(before, after, 0, NULL);
    CHECK_TEXT(varve_diff_at(diff, 0)->name, sample_land()->motto.text);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(after);
    varve_snapshot_destroy(before);
    fixture_close(&f);
}
