/* Loading content over the entities that it describes. */
#include "tests/serialize/stream/cells.h"

static int32_t health_of(const fixture *f, varve_entity entity) {
    return ((const Health *)varve_get(f->world, entity, f->health))->points;
}

static void count_notice(const varve_notice *notice, void *user) {
    (void)notice;
    ++*(int *)user;
}

WORLD_TEST(stream_reload, keeps_handles_and_what_no_file_holds) {
    varve_world *world = f->world;
    const cell_types types = cells_register(world);
    const varve_component cache =
        varve_register(world, &(varve_component_desc){.name = "Cache", .size = 4, .flags = VARVE_UNSAVED});
    const varve_entity room = cells_make(f, 1, 0), door = cells_make(f, 2, room),
                       lamp = cells_make(f, 3, room);
    CHECK_OK(world, varve_set(world, lamp, types.lamp, &(Lamp){40}));
    CHECK_OK(world, varve_toggle(world, lamp, types.lamp, false));
    CHECK_OK(world, varve_resource_set(world, f->target, &door));
    varve_content *level = cells_save(world, 0, VARVE_SAVE_LEVEL);

    CHECK_OK(world, varve_set(world, door, f->health, &(Health){-1}));
    CHECK_OK(world, varve_set(world, door, f->buffer, &(Buffer){7}));
    CHECK_OK(world, varve_set(world, door, cache, NULL));
    CHECK_OK(world, varve_set(world, door, f->enemy, NULL));
    CHECK_OK(world, varve_remove(world, room, f->health));
    CHECK_OK(world, varve_toggle(world, lamp, types.lamp, true));
    CHECK_OK(world, varve_resource_set(world, f->target, &room));
    CHECK_OK(world, varve_set_parent(world, door, 0));
    CHECK_OK(world, varve_set_parent(world, room, door));

    varve_file_report report;
    CHECK_OK(world, varve_stream_load(world, level, &(varve_stream_desc){.report = &report}));
    CHECK(report.entity_count == 3 && report.root_count == 1 && report.roots[0] == room);
    CHECK(report.entities[0] == room && report.entities[1] == door && report.entities[2] == lamp);
    CHECK(health_of(f, door) == 2 && health_of(f, room) == 1 && !varve_has(world, door, f->enemy));
    CHECK(varve_has(world, door, cache) && ((const Buffer *)varve_get(world, door, f->buffer))->handle == 7);
    CHECK(!varve_is_on(world, lamp, types.lamp) && !varve_parent(world, room));
    CHECK(varve_first_child(world, room) == door && varve_next_sibling(world, door) == lamp);
    CHECK_EQ(((const Target *)varve_resource(world, f->target))->entity, door);
    varve_file_report_release(&report);
    varve_content_destroy(level);
}

WORLD_TEST(stream_reload, writes_only_what_differs) {
    varve_world *world = f->world;
    const varve_entity room = cells_make(f, 1, 0), door = cells_make(f, 2, room),
                       key = cells_make(f, 3, room);
    CHECK_OK(world, varve_set(world, key, f->target, &door));
    varve_content *level = cells_save(world, 0, 0);
    CHECK_OK(world, varve_set(world, door, f->health, &(Health){-1}));
    int notices = 0;
    const varve_component watched[] = {f->health, f->target};
    for (size_t i = 0; i < LENGTH(watched); i++) {
        CHECK(varve_observe(world,
                            &(varve_observer_desc){.component = watched[i],
                                                   .events = VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE,
                                                   .callback = count_notice,
                                                   .user = &notices})
                  .id);
    }
    const varve_tick mark = varve_mark(world);
    CHECK_OK(world, varve_stream_load(world, level, NULL));
    CHECK_EQ(notices, 1);
    CHECK_LE(varve_hierarchy_tick(world), mark);
    varve_content_destroy(level);
}

WORLD_TEST(stream_reload, prunes_as_far_as_it_is_asked_to) {
    varve_world *world = f->world;
    const cell_types types = cells_register(world);
    const varve_entity top = cells_make(f, 1, 0), room = cells_make(f, 2, top), hero = cells_make(f, 3, 0);
    CHECK_OK(world, varve_set(world, room, f->target, &hero));
    varve_content *content = cells_save(world, room, 0);
    const varve_entity chest = cells_make(f, 4, room), beside = cells_make(f, 5, top);
    const varve_entity gizmo = cells_make(f, 0, room), spark = cells_make(f, 0, chest);
    CHECK_OK(world, varve_set_parent(world, hero, chest));
    CHECK_OK(world, varve_set(world, gizmo, types.owner, &chest));

    cells_load(world, content, NULL, 0);
    CHECK(varve_is_alive(world, chest) && varve_parent(world, room) == top);
    cells_load(world, content, &(varve_stream_desc){.parent = top, .prune = VARVE_PRUNE_BELOW}, 1);
    CHECK(!varve_is_alive(world, chest) && !varve_is_alive(world, spark) && varve_is_alive(world, beside));
    CHECK(varve_is_alive(world, gizmo) && varve_is_alive(world, hero) && !varve_parent(world, hero));
    cells_load(world, content, &(varve_stream_desc){.parent = top, .prune = VARVE_PRUNE_ALL}, 0);
    CHECK(!varve_is_alive(world, beside) && varve_is_alive(world, top));
    cells_load(world, content, &(varve_stream_desc){.prune = VARVE_PRUNE_ALL}, 0);
    CHECK(!varve_is_alive(world, top) && !varve_parent(world, room));
    CHECK_EQ(varve_entity_count(world), 3);
    varve_content_destroy(content);
}

WORLD_TEST(stream_reload, migrates_values_and_keeps_unknown_ones) {
    const cell_types types = cells_register(f->world);
    const varve_entity room = cells_make(f, 1, 0);
    CHECK_OK(f->world, varve_set(f->world, room, types.lamp, &(Lamp){40}));
    CHECK_OK(f->world, varve_toggle(f->world, room, types.lamp, false));
    varve_content *content = cells_save(f->world, room, 0);

    typedef struct Life {
        double points;
    } Life;
    varve_world *newer = varve_world_create(NULL);
    const varve_component life = varve_register(
        newer, &(varve_component_desc){.name = "Life",
                                       .was = "Health",
                                       .size = sizeof(Life),
                                       .fields = &(varve_field)VARVE_FIELD(Life, points, VARVE_F64),
                                       .field_count = 1});
    cells_load(newer, content, NULL, 0);
    cells_load(newer, content, NULL, 0);
    const varve_entity loaded = varve_find_id(newer, 1);
    CHECK(varve_entity_count(newer) == 1 && ((const Life *)varve_get(newer, loaded, life))->points == 1);
    const varve_component lamp = cells_register(newer).lamp;
    CHECK_OK(newer, varve_adopt_unknown(newer, NULL));
    CHECK(((const Lamp *)varve_get(newer, loaded, lamp))->watts == 40 && !varve_is_on(newer, loaded, lamp));
    varve_world_destroy(newer);
    varve_content_destroy(content);
}

WORLD_TEST(stream_reload, inherits_tags_from_the_parent) {
    varve_world *world = f->world;
    const varve_entity top = cells_make(f, 1, 0), room = cells_make(f, 2, 0), door = cells_make(f, 3, room);
    varve_content *content = cells_save(world, room, VARVE_SAVE_LEVEL);
    CHECK_OK(world, varve_set_active(world, top, false));
    for (int round = 0; round < 2; round++) {
        cells_load(world, content, &(varve_stream_desc){.parent = top}, 1);
        CHECK(varve_has(world, door, VARVE_DISABLED));
    }
    CHECK_OK(world, varve_set_active(world, top, true));
    CHECK(!varve_has(world, door, VARVE_DISABLED) && !varve_has(world, room, VARVE_DISABLED));
    varve_content_destroy(content);
}

WORLD_TEST(stream_reload, refuses_bad_input_and_changes_nothing) {
    varve_world *world = f->world;
    const varve_entity room = cells_make(f, 1, 0), door = cells_make(f, 2, room),
                       extra = cells_make(f, 0, door);
    varve_content *content = varve_content_capture(world, NULL);
    CHECK_OK(world, varve_set(world, door, varve_lookup(world, "varve.Id"), &(varve_id){1}));
    varve_content *twice = varve_content_capture(world, NULL);
    const uint64_t before = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_stream_load(world, twice, NULL), VARVE_ERR_EXISTS,
                "entities 0 and 1 of the content both have the id 0000000000000001");
    CHECK_FAILS(world, varve_stream_load(world, content, &(varve_stream_desc){.parent = extra}),
                VARVE_ERR_CYCLE, "own entity 0000000000000001");
    CHECK_FAILS(world, varve_stream_load(world, content, &(varve_stream_desc){.parent = 99}), VARVE_ERR_STALE,
                "alive");
    CHECK_FAILS(world, varve_stream_load(world, content, &(varve_stream_desc){.limits.max_entities = 2}),
                VARVE_ERR_LIMIT, "max_entities");
    CHECK_FAILS(world, varve_stream_load(world, NULL, NULL), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_EQ(varve_stream_load(NULL, content, NULL), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_checksum(world, 0), before);

    varve_world *small = varve_world_create(&(varve_world_desc){.max_slot = 2});
    CHECK_FAILS(small, varve_stream_load(small, content, NULL), VARVE_ERR_LIMIT, "max_slot");
    CHECK_EQ(varve_entity_count(small), 0);
    varve_world_destroy(small);
    varve_content_destroy(twice);
    varve_content_destroy(content);
}

WORLD_TEST(stream_reload, an_ordinary_load_reports_its_entities_too) {
    cells_make(f, 2, cells_make(f, 1, 0));
    varve_content *content = varve_content_capture(f->world, NULL);
    varve_file_report report;
    CHECK_OK(f->world, varve_content_load(f->world, content, &(varve_load_desc){.report = &report}));
    CHECK(report.entity_count == 2 && report.entities[0] == report.roots[0]);
    CHECK(health_of(f, report.entities[1]) == 2 && varve_slot(report.entities[1]) == 4);
    varve_file_report_release(&report);
    CHECK_OK(f->world,
             varve_content_load(f->world, content, &(varve_load_desc){.report = &report, .dry_run = true}));
    CHECK(report.entities == NULL);
    varve_file_report_release(&report);
    varve_content_destroy(content);
}

WORLD_TEST(stream_reload, names_a_component_that_a_kept_one_excludes) {
    varve_world *world = f->world;
    CHECK(varve_register(world, &(varve_component_desc){.name = "State"}).id);
    const varve_component open =
        varve_register(world, &(varve_component_desc){.name = "Open", .base = "State"});
    const varve_component held = varve_register(
        world, &(varve_component_desc){.name = "Held", .base = "State", .flags = VARVE_UNSAVED});
    const varve_entity door = cells_make(f, 1, 0);
    CHECK_OK(world, varve_add(world, door, open, NULL));
    varve_content *content = cells_save(world, door, 0);
    CHECK_OK(world, varve_remove(world, door, open));
    CHECK_OK(world, varve_add(world, door, held, NULL));
    CHECK_FAILS(world, varve_stream_load(world, content, NULL), VARVE_ERR_EXISTS, "'Open' and 'Held'");
    CHECK(varve_has(world, door, held));
    varve_content_destroy(content);
}
