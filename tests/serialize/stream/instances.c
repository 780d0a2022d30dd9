/* Streaming and reloading levels that have linked instances. */
#include "tests/serialize/stream/cells.h"

#include <varve/instance.h>
#include <varve/undo.h>

/* A cell with an instance of a tower, whose gun is overridden. The hero aims at its flag, which is not. */
typedef struct castle {
    varve_entity tower, cell, gate, gun, flag, hero;
    varve_bytes tower_file;
    int reads;
} castle;

static varve_content *read_prefab(const varve_world *world, const char *name, varve_error *error,
                                  void *user) {
    castle *c = user;
    (void)world;
    CHECK_TEXT(name, "tower");
    c->reads++;
    return varve_content_read_memory(c->tower_file.data, c->tower_file.size, NULL, error);
}

static void make_castle(fixture *f, castle *c, const char *name) {
    varve_world *world = f->world;
    *c = (castle){.tower = cells_make(f, 1, 0)};
    CHECK_OK(world, varve_prefabs_open(world, &(varve_prefabs_desc){read_prefab, c}));
    cells_make(f, 2, c->tower);
    cells_make(f, 3, c->tower);
    CHECK_OK(world, varve_set_prefab_root(world, c->tower, true));
    if (name) {
        CHECK_OK(world, varve_set_prefab_name(world, c->tower, name));
    }
    c->cell = cells_make(f, 10, 0);
    c->hero = cells_make(f, 11, 0);
    c->gate = varve_instantiate_linked(world, c->tower, c->cell);
    c->gun = varve_first_child(world, c->gate);
    c->flag = varve_last_child(world, c->gate);
    CHECK_OK(world, varve_set(world, c->gun, f->health, &(Health){50}));
    CHECK_OK(world, varve_set(world, c->hero, f->target, &c->flag));
    CHECK_OK(world, varve_set(world, c->cell, f->target, &c->tower));
}

static int32_t health_of(const fixture *f, const varve_world *world, varve_entity entity) {
    const Health *health = varve_get(world, entity, f->health);
    CHECK(health != NULL);
    return health->points;
}

/* The instance in the cell has its one override, and follows an edit to the prefab's flag. */
static void check_linked(const fixture *f, varve_world *world, int32_t points) {
    const varve_entity cell = varve_find_id(world, 10), tower = varve_find_id(world, 1);
    const varve_entity gate = varve_first_child(world, cell);
    CHECK_EQ(varve_instance_source(world, gate), tower);
    CHECK_EQ(cells_target(world, cell, f->target), tower);
    CHECK_OK(world, varve_set(world, varve_find_id(world, 3), f->health, &(Health){points}));
    CHECK_OK(world, varve_update_instances(world));
    CHECK_EQ(health_of(f, world, varve_first_child(world, gate)), 50);
    CHECK_EQ(health_of(f, world, varve_last_child(world, gate)), points);
    size_t count;
    CHECK_OK(world, varve_overrides_of(world, gate, NULL, NULL, 0, &count));
    CHECK_EQ(count, 1);
}

WORLD_TEST(stream_instances, a_reference_to_a_part_holds_and_a_level_follows_the_prefab) {
    castle c;
    make_castle(f, &c, "tower");
    for (uint32_t flags = 0; flags <= VARVE_SAVE_LEVEL; flags += VARVE_SAVE_LEVEL) {
        varve_content *cell = cells_save(f->world, varve_find_id(f->world, 10), flags);
        CHECK_OK(f->world, varve_stream_unload(f->world, varve_find_id(f->world, 10)));
        CHECK(varve_is_away(f->world, c.flag));
        if (flags) {
            CHECK_OK(f->world, varve_set(f->world, varve_find_id(f->world, 3), f->health, &(Health){8}));
        }
        cells_load(f->world, cell, NULL, 1);
        CHECK_EQ(health_of(f, f->world, c.flag), flags ? 8 : 3);
        check_linked(f, f->world, 7);
        CHECK(varve_entity_count(f->world) == 8 && c.reads == 0);
        varve_content_destroy(cell);
    }
}

WORLD_TEST(stream_instances, a_reload_keeps_parts_and_prunes_no_named_prefab) {
    for (int is_named = 0; is_named < 2; is_named++) {
        castle c;
        make_castle(f, &c, is_named ? "tower" : NULL);
        varve_content *level = cells_save(f->world, 0, VARVE_SAVE_LEVEL);
        CHECK_OK(f->world, varve_set(f->world, c.flag, f->health, &(Health){-1}));
        CHECK_OK(f->world, varve_set(f->world, c.flag, f->buffer, NULL));
        CHECK_OK(f->world, varve_destroy(f->world, c.gun));
        CHECK_OK(f->world,
                 varve_stream_load(f->world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL}));
        CHECK(varve_has(f->world, c.flag, f->buffer) && varve_entity_count(f->world) == 8);
        check_linked(f, f->world, 7);
        varve_content_destroy(level);
        CHECK_OK(f->world, varve_destroy(f->world, c.cell));
        CHECK_OK(f->world, varve_destroy(f->world, c.hero));
        CHECK_OK(f->world, varve_destroy(f->world, c.tower));
    }
}

WORLD_TEST(stream_instances, a_prefab_may_refer_to_an_entity_that_has_died) {
    castle c;
    make_castle(f, &c, "tower");
    const varve_entity door = cells_make(f, 4, c.tower);
    CHECK_OK(f->world, varve_set(f->world, c.tower, f->target, &door));
    CHECK_OK(f->world, varve_destroy(f->world, door));
    varve_content *cell = cells_save(f->world, c.cell, VARVE_SAVE_LEVEL);
    CHECK_OK(f->world, varve_stream_unload(f->world, c.cell));
    CHECK_OK(f->world, varve_stream_load(f->world, cell, NULL));
    check_linked(f, f->world, 7);
    varve_content_destroy(cell);
}

WORLD_TEST(stream_instances, a_reload_knows_a_part_that_the_prefab_has_gained_since_the_save) {
    castle c;
    make_castle(f, &c, "tower");
    varve_content *level = cells_save(f->world, 0, VARVE_SAVE_LEVEL);
    CHECK_OK(f->world, varve_set_parent(f->world, varve_create(f->world), c.tower));
    CHECK_OK(f->world, varve_update_instances(f->world));
    const varve_entity part = varve_last_child(f->world, c.gate);
    cells_load(f->world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL}, 0);
    CHECK_EQ(varve_entity_count(f->world), 10);
    CHECK_EQ(varve_last_child(f->world, c.gate), part);
    varve_content_destroy(level);
}

WORLD_TEST(stream_instances, a_reload_knows_entities_whose_ids_an_undo_took_away) {
    castle c;
    make_castle(f, &c, "tower");
    varve_world *world = f->world;
    const varve_entity other = varve_create(world);
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    CHECK_OK(world, varve_set(world, other, f->health, &(Health){4}));
    CHECK_OK(world, varve_undo_commit(stack, "Heal"));
    varve_content *level = cells_save(world, 0, VARVE_SAVE_LEVEL);
    CHECK_OK(world, varve_undo(stack, 0));
    cells_load(world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL}, 0);
    CHECK_EQ(varve_entity_count(world), 9);
    CHECK_EQ(health_of(f, world, other), 4);
    check_linked(f, world, 7);
    varve_undo_destroy(stack);
    varve_content_destroy(level);
}

WORLD_TEST(stream_instances, a_cell_may_use_a_prefab_that_has_only_an_id) {
    castle c;
    make_castle(f, &c, NULL);
    varve_content *cell = cells_save(f->world, c.cell, VARVE_SAVE_LEVEL);
    CHECK_OK(f->world, varve_set(f->world, varve_find_id(f->world, 3), f->target, &c.hero));
    CHECK_OK(f->world, varve_stream_unload(f->world, c.cell));
    CHECK_OK(f->world, varve_stream_load(f->world, cell, NULL));
    CHECK_EQ(cells_target(f->world, c.flag, f->target), c.hero);
    check_linked(f, f->world, 7);
    varve_content_destroy(cell);
}

WORLD_TEST(stream_instances, reads_a_prefab_that_the_world_lacks_and_reloads_its_file) {
    castle c;
    make_castle(f, &c, "tower");
    varve_world *world = f->world;
    varve_content *cell = cells_save(world, c.cell, VARVE_SAVE_LEVEL);
    varve_content *tower = cells_save(world, c.tower, VARVE_SAVE_LEVEL);
    CHECK_EQ(varve_content_write_memory(tower, &c.tower_file, NULL, NULL), VARVE_OK);
    CHECK_OK(world, varve_destroy(world, c.cell));
    CHECK_OK(world, varve_destroy(world, c.tower));

    varve_file_report report;
    CHECK_OK(world,
             varve_stream_load(world, cell, &(varve_stream_desc){.parent = c.hero, .report = &report}));
    CHECK(c.reads == 1 && report.root_count == 1 && varve_parent(world, report.roots[0]) == c.hero);
    CHECK(!varve_parent(world, varve_find_id(world, 1)));
    check_linked(f, world, 7);

    CHECK_OK(world, varve_stream_load(world, tower, NULL));
    CHECK_OK(world, varve_update_instances(world));
    CHECK_TEXT(varve_prefab_name(world, varve_find_id(world, 1)), "tower");
    CHECK_EQ(health_of(f, world, varve_last_child(world, varve_first_child(world, report.roots[0]))), 3);
    varve_file_report_release(&report);
    varve_bytes_release(&c.tower_file);
    varve_content_destroy(tower);
    varve_content_destroy(cell);
}

WORLD_TEST(stream_instances, a_missing_prefab_is_named_and_the_rest_is_loaded) {
    castle c;
    make_castle(f, &c, "tower");
    varve_content *cell = cells_save(f->world, c.cell, VARVE_SAVE_LEVEL);
    CHECK_OK(f->world, varve_destroy(f->world, c.cell));
    CHECK_OK(f->world, varve_destroy(f->world, c.tower));
    CHECK_FAILS(f->world, varve_stream_load(f->world, cell, NULL), VARVE_ERR_PARTIAL, "'tower' is missing");
    CHECK(varve_first_child(f->world, varve_find_id(f->world, 10)) != 0);
    varve_content_destroy(cell);
}

WORLD_TEST(stream_instances, a_step_takes_a_whole_instance_and_notices_an_update) {
    castle c;
    make_castle(f, &c, "tower");
    varve_world *world = f->world;
    CHECK(varve_instantiate_linked(world, c.tower, c.cell));
    varve_content *cell = cells_save(world, c.cell, VARVE_SAVE_LEVEL);
    CHECK_OK(world, varve_stream_unload(world, c.cell));
    varve_loader *loader = cells_prepare(world, cell, NULL);
    CHECK_OK(world, varve_loader_commit(loader, 2));
    CHECK(varve_loader_remaining(loader) == 3 && !varve_is_away(world, c.flag));
    check_linked(f, world, 7);
    CHECK_FAILS(world, varve_loader_commit(loader, 2), VARVE_ERR_INVALIDATED, "0000000000000001 has changed");
    varve_loader_destroy(loader);

    for (size_t nth = 1;; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_stream_load(world, cell, NULL);
        if (counter_recover(&f->memory) == 0) {
            CHECK_OK(world, status);
            break;
        }
        CHECK_VALID(world);
    }
    CHECK_EQ(varve_entity_count(world), 11);
    check_linked(f, world, 9);
    varve_content_destroy(cell);
}

static void check_a_reload_keeps_the_flag(fixture *f, const castle *c, varve_content *level, varve_id id) {
    cells_load(f->world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_BELOW}, 0);
    CHECK_EQ(varve_last_child(f->world, c->gate), c->flag);
    CHECK_EQ(varve_id_of(f->world, c->flag), id);
    CHECK_EQ(varve_instance_root(f->world, c->flag), c->gate);
}

/* The loader's copy of the prefabs then has an entity with the part's id. */
WORLD_TEST(stream_instances, a_part_with_no_line_keeps_its_handle_though_a_prefab_refers_to_it_or_has_it) {
    castle c;
    make_castle(f, &c, NULL);
    CHECK_OK(f->world, varve_remove(f->world, c.hero, f->target));
    varve_content *level = varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
    const varve_id id = varve_id_of(f->world, c.flag);
    CHECK_OK(f->world, varve_set(f->world, c.tower, f->target, &c.flag));
    check_a_reload_keeps_the_flag(f, &c, level, id);
    CHECK_OK(f->world, varve_set_prefab_root(f->world, c.gate, true));
    check_a_reload_keeps_the_flag(f, &c, level, id);
    varve_content_destroy(level);
}

WORLD_TEST(stream_instances, a_reload_that_runs_out_of_memory_leaves_the_instances_whole) {
    castle c;
    make_castle(f, &c, NULL);
    CHECK_OK(f->world, varve_prefabs_open(f->world, NULL));
    varve_content *level = varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_SAVE_LEVEL});
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        CHECK_OK(f->world, varve_set(f->world, c.gun, f->health, &(Health){60}));
        const uint64_t checksum = varve_checksum(f->world, 0);
        counter_fail_at(&f->memory, nth);
        const varve_status status =
            varve_stream_load(f->world, level, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL});
        failures = counter_recover(&f->memory);
        CHECK(status == VARVE_OK || (status == VARVE_ERR_MEMORY && varve_checksum(f->world, 0) == checksum));
        CHECK_EQ(health_of(f, f->world, c.gun), status == VARVE_OK ? 50 : 60);
    }
    check_linked(f, f->world, 7);
    varve_content_destroy(level);
}
