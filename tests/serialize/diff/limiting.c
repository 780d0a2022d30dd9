/* Diffs that are limited to some components. */
#include "tests/serialize/diff/expect.h"

#define ONLY(...)                                                    \
    (&(varve_diff_desc){.components = (const char *[]){__VA_ARGS__}, \
                        .component_count = LENGTH(((const char *[]){__VA_ARGS__}))})

/* From a snapshot to the world, and to a new snapshot of it. */
static void check_limited(const varve_snapshot *before, varve_world *world, const varve_diff_desc *desc,
                          const char *expected) {
    CHECK_DIFF(varve_diff_to_world_with(before, world, desc), expected);
    varve_snapshot *after = take(world);
    CHECK_DIFF(varve_diff_snapshots_with(before, after, desc, NULL), expected);
    varve_snapshot_destroy(after);
}

WORLD_TEST(diff_limit, lists_only_the_chosen_components_and_resources) {
    varve_world *world = f->world;
    const varve_entity knight = spawn_one(world, f->health, NULL),
                       crate = spawn_one(world, f->position, NULL);
    CHECK_OK(world, varve_add(world, knight, f->position, NULL));
    CHECK_OK(world, varve_resource_set(world, f->health, NULL));
    varve_snapshot *before = take(world);
    CHECK_OK(world, varve_set(world, knight, f->health, &(Health){75}));
    CHECK_OK(world, varve_set(world, knight, f->position, &(Position){1, 0}));
    CHECK_OK(world, varve_reshape(world, crate, &(varve_value){f->frozen, NULL}, 1, &f->position, 1));
    CHECK_OK(world, varve_resource_set(world, f->health, &(Health){1}));
    CHECK_OK(world, varve_resource_set(world, f->score, NULL));

    check_limited(before, world, ONLY("Health"),
                  "1 Health.points 100 -> 75\nresource Health.points 100 -> 1\n");
    check_limited(before, world, ONLY("Position"), "1 Position.x 0 -> 1\n2 removed Position {x: 0, y: 0}\n");
    check_limited(before, world, ONLY("Score", "Frozen", "Score"),
                  "2 added Frozen\nresource added Score {points: 0}\n");
    check_limited(before, world, ONLY("Velocity"), "");
    CHECK_DIFF(varve_diff_from_world_with(world, before, ONLY("Frozen")), "2 removed Frozen\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_limit, lists_an_entity_that_comes_or_goes_only_if_it_has_a_chosen_component) {
    const varve_entity knight = spawn_one(f->world, f->health, NULL);
    const varve_entity crate = spawn_one(f->world, f->position, NULL);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_destroy(f->world, knight));
    CHECK_OK(f->world, varve_destroy(f->world, crate));
    spawn_one(f->world, f->position, NULL);
    CHECK_OK(f->world, varve_add(f->world, spawn_one(f->world, f->health, &(Health){5}), f->enemy, NULL));
    varve_create(f->world);
    check_limited(before, f->world, ONLY("Health"),
                  "1 destroyed\n1 removed Health {points: 100}\n2v1 created\n2v1 added Health {points: 5}\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_limit, leaves_out_the_hierarchy_row_order_and_future_handles) {
    varve_world *world = f->world;
    varve_entity units[4];
    for (size_t i = 0; i < LENGTH(units); i++) {
        units[i] = spawn_one(world, f->health, &(Health){(int32_t)i});
        CHECK_OK(world, varve_set_parent(world, units[i], i ? units[0] : 0));
    }
    varve_snapshot *before = take(world);
    CHECK_OK(world, varve_set_parent(world, units[1], units[0]));
    CHECK_OK(world, varve_set_parent(world, units[3], 0));
    CHECK_OK(world, varve_add(world, units[0], f->frozen, NULL));
    CHECK_OK(world, varve_remove(world, units[0], f->frozen));
    CHECK_OK(world, varve_destroy(world, varve_create(world)));
    check_limited(before, world, ONLY("Health"), "");

    const char *all =
        "3 moved to the front of 1\n4 parent 1 -> none\n4 is where its table's row order first differs\n"
        "the handles to come differ\n";
    CHECK_SINCE(before, world, all);
    check_limited(before, world, NULL, all);
    check_limited(before, world, &(varve_diff_desc){0}, all);
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_limit, still_names_its_entities) {
    const varve_entity knight = spawn_one(f->world, f->health, NULL);
    CHECK_OK(f->world, varve_set_name(f->world, knight, "knight"));
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, knight, f->health, &(Health){1}));
    CHECK_OK(f->world, varve_set_name(f->world, knight, "squire"));
    check_limited(before, f->world, ONLY("Health"), "1 \"squire\" Health.points 100 -> 1\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_limit, lets_other_components_differ_in_layout) {
    varve_world *other = varve_world_create(NULL);
    const varve_component health = VARVE_COMPONENT(other, Health, VARVE_FIELD(Health, points, VARVE_I32));
    const varve_component position =
        varve_register(other, &(varve_component_desc){.name = "Position", .size = 1});
    CHECK_OK(other, varve_add(other, spawn_one(other, health, &(Health){1}), position, NULL));
    CHECK_OK(other, varve_resource_set(other, position, NULL));
    CHECK_OK(f->world, varve_add(f->world, spawn_one(f->world, f->health, NULL), f->position, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->position, NULL));
    varve_snapshot *here = take(f->world);
    check_limited(here, other, ONLY("Health"), "1 Health.points 100 -> 1\n");
    CHECK_REFUSED(other, varve_diff_to_world_with(here, other, ONLY("Position")), VARVE_ERR_MISMATCH,
                  "'Position'");
    varve_snapshot_destroy(here);
    varve_world_destroy(other);
}

WORLD_TEST(diff_limit, refuses_a_name_that_is_null_unknown_or_local) {
    varve_world *world = f->world;
    varve_snapshot *saved = take(world);
    CHECK_REFUSED(world, varve_diff_to_world_with(saved, world, ONLY("Health", "Helth")), VARVE_ERR_ARGUMENT,
                  "'Helth'");
    CHECK_REFUSED(world, varve_diff_from_world_with(world, saved, ONLY("Buffer")), VARVE_ERR_ARGUMENT,
                  "local");
    CHECK_REFUSED(world, varve_diff_to_world_with(saved, world, &(varve_diff_desc){.component_count = 1}),
                  VARVE_ERR_ARGUMENT, "NULL");
    varve_error error;
    CHECK(!varve_diff_snapshots_with(saved, saved, ONLY("Health", NULL), &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "components[1] is NULL");
    CHECK(!varve_diff_snapshots_with(saved, saved, ONLY(""), &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "components[0] is empty");
    CHECK_DIFF(varve_diff_snapshots_with(saved, saved, ONLY("Helth"), NULL), "");
    varve_snapshot_destroy(saved);
}

WORLD_TEST(diff_limit, accepts_a_name_that_only_the_snapshot_has) {
    spawn_one(f->world, f->enemy, NULL);
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    varve_snapshot *here = take(f->world);
    varve_world *empty = varve_world_create(NULL);
    CHECK_DIFF(varve_diff_from_world_with(empty, here, ONLY("Enemy", "Score")),
               "1 created\n1 added Enemy\nresource added Score {points: 0}\n");
    varve_world_destroy(empty);
    varve_snapshot_destroy(here);
}

WORLD_TEST(diff_limit, applies_the_chosen_components_and_leaves_the_rest) {
    varve_world *world = f->world;
    const varve_entity knight = spawn_one(world, f->health, NULL), squire = spawn_one(world, f->health, NULL);
    CHECK_OK(world, varve_add(world, knight, f->position, NULL));
    CHECK_OK(world, varve_add(world, squire, f->enemy, NULL));
    CHECK_OK(world, varve_set_parent(world, squire, knight));
    varve_snapshot *before = take(world);
    CHECK_OK(world, varve_set(world, knight, f->health, &(Health){1}));
    CHECK_OK(world, varve_set(world, knight, f->position, &(Position){1, 0}));
    CHECK_OK(world, varve_destroy(world, squire));

    varve_diff *diff = varve_diff_from_world_with(world, before, ONLY("Health"));
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    varve_diff_destroy(diff);
    CHECK_SINCE(before, world, "1 Position.x 0 -> 1\n2 parent 1 -> none\n2 removed Enemy\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff_limit, leaks_nothing_when_memory_runs_out_with_a_limit_or_without) {
    varve_world *world = f->world;
    const varve_component bag = register_bag(world);
    const varve_entity parent = spawn_one(world, bag, NULL);
    varve_entity children[60];
    for (size_t i = 0; i < LENGTH(children); i++) {
        children[i] = spawn_child(world, parent);
    }
    varve_snapshot *before = take(world);
    CHECK_OK(world, varve_set(world, parent, bag, &(Bag){.size = {0, 1}, .owner = {.text = "Ann"}}));
    for (size_t i = 0; i < LENGTH(children); i += 2) {
        CHECK_OK(world, varve_set_parent(world, children[i], parent));
        CHECK_OK(world, varve_add(world, children[i], f->owned, NULL));
    }
    const varve_diff_desc *descs[] = {ONLY("Bag", "Owned"), NULL};
    const size_t bytes = f->memory.live_bytes;
    for (size_t i = 0; i < LENGTH(descs); i++) {
        for (size_t nth = 1, failures = 1; failures; nth++) {
            counter_fail_at(&f->memory, nth);
            varve_diff *diff = varve_diff_to_world_with(before, world, descs[i]);
            failures = counter_recover(&f->memory);
            CHECK(failures ? !diff && varve_last_error(world)->status == VARVE_ERR_MEMORY : diff != NULL);
            varve_diff_destroy(diff);
            CHECK_EQ(f->memory.live_bytes, bytes);
        }
    }
    varve_snapshot_destroy(before);
}
