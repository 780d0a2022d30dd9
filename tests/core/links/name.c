#include "tests/support/fixture.h"

#include <stdio.h>
#include <string.h>

static varve_entity named(varve_world *world, varve_entity parent, const char *name) {
    const varve_entity entity = varve_create(world);
    CHECK_OK(world, varve_set_name(world, entity, name));
    CHECK_OK(world, varve_set_parent(world, entity, parent));
    return entity;
}

WORLD_TEST(name, is_optional_and_copied) {
    char text[] = "door";
    const varve_entity door = named(f->world, 0, text);
    text[0] = 'p';
    CHECK_TEXT(varve_name(f->world, door), "door");
    CHECK_EQ(varve_lookup(f->world, "varve.Name").id, VARVE_NAME.id);
    CHECK_OK(f->world, varve_set_name(f->world, door, varve_name(f->world, door) + 2));
    CHECK_TEXT(varve_name(f->world, door), "or");
    CHECK_OK(f->world, varve_set_name(f->world, door, ""));
    CHECK(!varve_name(f->world, door) && !varve_has(f->world, door, VARVE_NAME));
    CHECK(!varve_find(f->world, "or") && !varve_find(f->world, "") && !varve_find(f->world, NULL));
    CHECK_FAILS(f->world, varve_set_name(f->world, door + 1, "x"), VARVE_ERR_STALE, "entity");
    CHECK_FAILS(f->world, varve_unregister(f->world, VARVE_NAME), VARVE_ERR_ARGUMENT, "varve.Name");
}

WORLD_TEST(name, paths_lead_down_and_read_back) {
    varve_world *world = f->world;
    const varve_entity level = named(world, 0, "level"), door = named(world, level, "door");
    const varve_entity handle = named(world, door, "handle"), nameless = named(world, door, NULL);
    const varve_entity odd = named(world, nameless, "#a/b\\#");
    CHECK_EQ(varve_find_path(world, 0, "level/door/handle"), handle);
    CHECK_EQ(varve_find_path(world, level, "door/handle"), handle);
    CHECK_EQ(varve_find_path(world, level, ""), level);
    CHECK_EQ(varve_find(world, "handle"), handle);
    CHECK_EQ(varve_find_child(world, nameless, "#a/b\\#"), odd);
    static const char *const nowhere[] = {"door",        "level/handle",    "level/doo", "level/x/level",
                                          "level//door", "level/",          "/level",    "level\\",
                                          "level/#4v0",  "level/door/#4v2", "#"};
    for (size_t i = 0; i < LENGTH(nowhere); i++) {
        check_context("path %s", nowhere[i]);
        CHECK_EQ(varve_find_path(world, 0, nowhere[i]), 0);
    }
    char path[64];
    CHECK_EQ(varve_path_of(world, odd, NULL, 0), 25);
    CHECK_EQ(varve_path_of(world, odd, path, sizeof path), 25);
    CHECK_TEXT(path, "level/door/#4v0/\\#a\\/b\\\\#");
    CHECK_EQ(varve_find_path(world, 0, path), odd);
    CHECK_EQ(varve_path_of(world, handle, path, 9), 17);
    CHECK_TEXT(path, "level/do");
    CHECK_OK(world, varve_destroy(world, door));
    CHECK_EQ(varve_path_of(world, handle, path, sizeof path), 0);
    CHECK_TEXT(path, "");
    CHECK_EQ(varve_find_path(world, door, ""), 0);
}

static varve_entity search(varve_world *world, const varve_entity *parent, const char *name) {
    varve_entity entity = varve_next_entity(world, 0);
    while (entity && !(varve_name(world, entity) && strcmp(varve_name(world, entity), name) == 0 &&
                       (!parent || varve_parent(world, entity) == *parent))) {
        entity = varve_next_entity(world, entity);
    }
    return entity;
}

static uint32_t next_below(uint32_t *state, uint32_t bound) {
    *state = *state * 1664525 + 1013904223;
    return (*state >> 8) % bound;
}

static void rename_all(varve_world *world, const char *name) {
    const varve_query *query =
        varve_query_get(world, &(varve_query_desc){.terms = {{VARVE_NAME, VARVE_WRITE}}});
    for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
        varve_string_set(world, varve_write(&it, 0), name);
    }
}

static void check_lookups(varve_world *world, varve_entity parent, const char *name) {
    CHECK_EQ(varve_find(world, name), search(world, NULL, name));
    CHECK_EQ(varve_find_child(world, parent, name), search(world, &parent, name));
    CHECK_EQ(varve_find_child(world, 0, name), search(world, &(varve_entity){0}, name));
}

static void look_up_in_observer(const varve_notice *notice, void *user) {
    (void)user;
    CHECK_EQ(varve_find(notice->world, "a"), search(notice->world, NULL, "a"));
}

WORLD_TEST(name, lookups_agree_with_a_search_whatever_changes) {
    static const char *const names[] = {"a", "b", "c", "d", "e"};
    varve_world *world = f->world, *twin = fixture_twin(f);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    varve_snapshot *foreign = varve_snapshot_take(twin, 0);
    varve_bytes file = {0};
    CHECK_OK(world, varve_save_memory(world, &file, NULL));
    uint32_t state = 1;
    for (int step = 0; step < 12000; step++) {
        const varve_entity one = varve_entity_at(world, next_below(&state, 30));
        const varve_entity other = varve_entity_at(world, next_below(&state, 30));
        const varve_string name = {.text = names[next_below(&state, LENGTH(names))]};
        const uint32_t action = next_below(&state, step % 6 ? 12 : 26);
        check_context("step %d, action %u", step, action);
        if (step == 9000) {
            varve_observe(world, &(varve_observer_desc){VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE,
                                                        .callback = look_up_in_observer});
        }
        if (action < 2) {
            varve_spawn(world, &(varve_value){VARVE_NAME, &name}, 1);
        } else if (action < 4) {
            varve_set_name(world, one, action == 2 ? name.text : NULL);
        } else if (action < 6) {
            action == 4 ? varve_set_parent(world, one, other) : varve_insert_before(world, one, other);
        } else if (action == 6) {
            varve_destroy(world, one);
        } else if (action == 7) {
            varve_string_set(world, varve_get_mut(world, one, VARVE_NAME), name.text);
        } else if (action == 8) {
            varve_field_set_text(world, one, "varve.Name.text", name.text);
        } else if (action == 9 && varve_entity_count(world) < 60) {
            varve_clone(world, one, other);
        } else if (action == 10) {
            varve_reshape(world, one, (varve_value[]){{f->health, NULL}, {VARVE_NAME, &name}}, 2, NULL, 0);
        } else if (action == 11) {
            varve_set_enabled(world, one, step % 2);
        } else if (action == 12) {
            varve_snapshot_destroy(snapshot);
            snapshot = varve_snapshot_take(world, 0);
        } else if (action == 13 || action > 23) {
            CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
        } else if (action == 14) {
            CHECK_OK(world, varve_world_swap(world, twin));
        } else if (action == 15) {
            CHECK_OK(world, step % 3 ? varve_world_compact(world) : varve_world_clear(world));
        } else if (action == 16) {
            rename_all(world, name.text);
        } else if (action == 17) {
            varve_spawn_many(world, &(varve_column){VARVE_NAME, &name, 0}, 1, 3, NULL);
        } else if (action == 18) {
            varve_add_all(world, varve_query_get(world, &(varve_query_desc){0}), VARVE_NAME, &name);
        } else if (action == 19) {
            varve_snapshot_destroy(foreign);
            foreign = varve_snapshot_take(twin, 0);
        } else if (action == 20) {
            CHECK_OK(world, varve_snapshot_restore(world, foreign, 0));
        } else if (action == 21) {
            varve_bytes_release(&file);
            CHECK_OK(world, varve_save_memory(world, &file, NULL));
        } else if (action == 22) {
            const bool adds = next_below(&state, 2) && varve_entity_count(world) < 30;
            CHECK_OK(world, varve_load_memory(world, file.data, file.size,
                                              &(varve_load_desc){.flags = adds ? 0 : VARVE_LOAD_REPLACE}));
        } else if (action == 23) {
            varve_diff *diff = varve_diff_to_world(snapshot, world, 0);
            CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
            check_lookups(world, other, name.text);
            varve_diff_apply(world, diff, NULL, 0, 0);
            varve_diff_destroy(diff);
        }
        if (step % 4 == 0) {
            CHECK_VALID(world);
        }
        if (next_below(&state, 2)) {
            counter_fail_at(&f->memory, next_below(&state, 8) + 1);
            check_lookups(world, other, name.text);
            counter_recover(&f->memory);
        }
    }
    varve_bytes_release(&file);
    varve_snapshot_destroy(foreign);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(twin);
}

WORLD_TEST(name, a_lookup_without_memory_still_answers) {
    const varve_entity level = named(f->world, 0, "level"), door = named(f->world, level, "door");
    counter_fail_from(&f->memory, 1);
    CHECK_EQ(varve_find_path(f->world, 0, "level/door"), door);
    CHECK(counter_recover(&f->memory) > 0);
    CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
}

WORLD_TEST(name, a_world_without_names_has_no_index) {
    const size_t allocations = f->memory.allocations;
    CHECK_EQ(varve_find(f->world, "door"), 0);
    CHECK_EQ(f->memory.allocations, allocations);
}

WORLD_TEST(name, the_index_does_not_grow_with_renaming) {
    const varve_entity entity = named(f->world, 0, "first");
    size_t bytes = 0;
    for (int i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "%06d", i);
        CHECK_OK(f->world, varve_set_name(f->world, entity, name));
        if (i < 10000) {
            CHECK_EQ(varve_find(f->world, name), entity);
        }
        if (i < 2000) {
            bytes = bytes > f->memory.live_bytes ? bytes : f->memory.live_bytes;
        }
        CHECK_LE(f->memory.live_bytes, bytes + 4096);
    }
}

WORLD_TEST(name, lookups_in_a_rollback_loop_allocate_nothing) {
    varve_world *world = f->world;
    const varve_entity level = named(world, 0, "level"), door = named(world, level, "door");
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    for (int frame = 0; frame < 500; frame++) {
        char name[16];
        snprintf(name, sizeof name, "%d", frame);
        CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
        size_t allocations = f->memory.allocations;
        CHECK_EQ(varve_find_path(world, 0, "level/door"), door);
        CHECK(frame == 0 || f->memory.allocations == allocations);

        const varve_entity spark = named(world, level, name);
        CHECK_OK(world, frame % 2 ? varve_destroy(world, door) : varve_set_parent(world, door, spark));
        allocations = f->memory.allocations;
        CHECK_EQ(varve_find_child(world, level, name), spark);
        CHECK_EQ(varve_find_child(world, level, "door"), 0);
        CHECK_EQ(f->memory.allocations, allocations);
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(name, a_restore_of_links_alone_changes_what_paths_find) {
    varve_world *world = f->world;
    const varve_entity level = named(world, 0, "level"), door = named(world, 0, "door");
    varve_snapshot *apart = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_set_parent(world, door, level));
    varve_snapshot *joined = varve_snapshot_take(world, 0);
    CHECK_EQ(varve_find_path(world, 0, "level/door"), door);
    CHECK_OK(world, varve_snapshot_restore(world, apart, 0));
    CHECK_EQ(varve_find_path(world, 0, "door"), door);
    CHECK_EQ(varve_find_path(world, 0, "level/door"), 0);
    CHECK_OK(world, varve_snapshot_restore(world, joined, 0));
    CHECK_EQ(varve_find_path(world, 0, "door"), 0);
    CHECK_EQ(varve_find_path(world, 0, "level/door"), door);
    varve_snapshot_destroy(apart);
    varve_snapshot_destroy(joined);
}

static bool copy_bytes(void *to, const void *from, size_t count, void *user) {
    (void)user;
    memcpy(to, from, count);
    return true;
}

static void look_up_in_hook(void *values, size_t count, void *world) {
    (void)values, (void)count;
    CHECK_EQ(varve_find(world, "door"), search(world, NULL, "door"));
}

WORLD_TEST(name, a_hook_may_look_up_in_the_middle_of_a_restore) {
    varve_world *world = f->world;
    const varve_component mesh = varve_register(
        world, &(varve_component_desc){
                   .name = "Mesh", .size = 1, .copy = copy_bytes, .destroy = look_up_in_hook, .user = world});
    const varve_entity door = named(world, 0, "door");
    CHECK_OK(world, varve_add(world, door, mesh, NULL));
    CHECK_OK(world, varve_add(world, door, f->score, NULL));
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_remove(world, door, f->score));
    CHECK_OK(world, varve_set_name(world, door, "gate"));
    CHECK_OK(world, varve_snapshot_restore(world, snapshot, 0));
    CHECK_VALID(world);
    CHECK_EQ(varve_find(world, "door"), door);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(name, the_validator_finds_a_name_that_the_index_has_missed) {
    const varve_entity door = named(f->world, 0, "door");
    CHECK_EQ(varve_find(f->world, "door"), door);
    char *name = (char *)varve_name(f->world, door);
    name[0] = 'p';
    CHECK_FAILS(f->world, varve_world_validate(f->world), VARVE_ERR_MISMATCH, "the index of 'varve.Name'");
    name[0] = 'd';
}

/* Quadratic work would take this far past the suite's time limit. */
Test(name, naming_and_finding_in_turn_scales) {
    fixture f;
    fixture_open(&f, TINY_CHUNK);
    const varve_entity level = named(f.world, 0, "level");
    enum {
        COUNT = 50000
    };
    for (int i = 0; i < COUNT; i++) {
        char path[32];
        snprintf(path, sizeof path, "level/%d/twin", i);
        char name[16];
        snprintf(name, sizeof name, "%d", i);
        const varve_entity twin = named(f.world, named(f.world, level, name), "twin");
        CHECK_EQ(varve_find_path(f.world, 0, path), twin);
    }
    for (int i = 0; i < COUNT; i++) {
        const varve_entity twin = varve_find(f.world, "twin");
        CHECK_EQ(varve_slot(twin), 3 + 2 * i);
        CHECK_OK(f.world, varve_destroy(f.world, twin));
    }
    fixture_close(&f);
}
