/* What a diff lists, and what making one costs and leaves alone. */
#include "serialize/snapshot/view.h"
#include "tests/serialize/diff/expect.h"

#include <math.h>

WORLD_TEST(diff, lists_entities_components_fields_and_resources_in_order) {
    varve_world *world = f->world;
    const varve_entity player = spawn_one(world, f->health, NULL);
    const varve_entity crate = spawn_one(world, f->position, &(Position){1, 2});
    const varve_entity ghost = spawn_child(world, player);
    CHECK_OK(world, varve_set(world, player, VARVE_NAME, &(varve_string){.text = "player"}));
    CHECK_OK(world, varve_add(world, ghost, f->enemy, NULL));
    CHECK_OK(world, varve_resource_set(world, f->velocity, &(Velocity){0, -10}));
    CHECK_OK(world, varve_resource_set(world, f->score, NULL));
    varve_snapshot *before = take(world);
    CHECK_SINCE(before, world, "");

    CHECK_OK(world, varve_resource_set(world, f->velocity, &(Velocity){0, -1.5F}));
    CHECK_OK(world, varve_resource_remove(world, f->score, NULL));
    CHECK_OK(world, varve_resource_set(world, f->health, NULL));
    CHECK_OK(world, varve_destroy(world, ghost));
    CHECK_OK(world, varve_set_parent(world, spawn_one(world, f->target, &(Target){player}), crate));
    CHECK_OK(world, varve_set_parent(world, crate, player));
    CHECK_OK(world, varve_reshape(world, crate, &(varve_value){f->frozen, NULL}, 1, &f->position, 1));
    CHECK_OK(world, varve_set(world, player, f->health, &(Health){75}));
    CHECK_SINCE(before, world,
                "1 \"player\" Health.points 100 -> 75\n"
                "2 parent none -> 1\n"
                "2 added Frozen\n"
                "2 removed Position {x: 1, y: 2}\n"
                "3 destroyed\n"
                "3 removed Enemy\n"
                "3v1 created\n"
                "3v1 parent none -> 2\n"
                "3v1 added Target {entity: 1v0}\n"
                "resource added Health {points: 100}\n"
                "resource removed Score {points: 0}\n"
                "resource Velocity.y -10 -> -1.5\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, an_entry_has_both_values_in_either_direction) {
    const varve_entity entity = spawn_one(f->world, f->position, &(Position){1, 2});
    varve_snapshot *saved = take(f->world);
    ((Position *)varve_get_mut(f->world, entity, f->position))->y = 5;
    for (int back = 0; back < 2; back++) {
        varve_diff *diff =
            back ? varve_diff_from_world(f->world, saved, 0) : varve_diff_to_world(saved, f->world, 0);
        const varve_diff_entry *entry = varve_diff_at(diff, 0);
        CHECK(varve_diff_count(diff) == 1 && !varve_diff_at(diff, 1));
        CHECK(entry->kind == VARVE_DIFF_CHANGED && entry->entity == entity && !entry->name);
        CHECK(entry->field_kind == VARVE_F32 && entry->field_size == sizeof(float));
        CHECK_TEXT(entry->component->name, "Position");
        CHECK_TEXT(entry->field, "y");
        CHECK(*(const float *)entry->before.field == (back ? 5 : 2));
        CHECK(*(const float *)entry->after.field == (back ? 2 : 5));
        CHECK(((const Position *)entry->after.value)->x == 1);
        varve_diff_destroy(diff);
    }
    varve_snapshot_destroy(saved);
}

WORLD_TEST(diff, goes_into_arrays_and_lists_unless_their_length_changed) {
    const varve_component bag = register_bag(f->world);
    Item items[] = {{{.text = "rope"}, 1}, {{.text = "arrow"}, 20}};
    Bag value = {1, {2, 3}, {.text = "Ann"}, {.items = items, .count = 2}};
    const varve_entity entity = spawn_one(f->world, bag, &value);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, entity, bag, &value));
    CHECK_SINCE(before, f->world, "");

    items[1].count = 19;
    value.size[1] = 4;
    value.owner.text = NULL;
    CHECK_OK(f->world, varve_set(f->world, entity, bag, &value));
    CHECK_SINCE(before, f->world,
                "1 Bag.size[1] 3 -> 4\n1 Bag.owner \"Ann\" -> \"\"\n1 Bag.items[1].count 20 -> 19\n");
    CHECK_OK(f->world, varve_set(f->world, entity, bag, &(Bag){1, {2, 3}, {.text = "Ann"}, {0}}));
    CHECK_SINCE(before, f->world,
                "1 Bag.items [{label: \"rope\", count: 1}, {label: \"arrow\", count: 20}] -> []\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, lists_a_value_with_hooks_or_without_fields_whole) {
    const varve_component blob =
        varve_register(f->world, &(varve_component_desc){.name = "Blob", .size = 20});
    unsigned char bytes[20] = {1, 2, 3, 4};
    const varve_entity entity = spawn_one(f->world, blob, bytes);
    CHECK_OK(f->world, varve_add(f->world, entity, f->owned, &(Owned){.value = 7}));
    varve_snapshot *before = take(f->world);
    CHECK_SINCE(before, f->world, "");

    bytes[1] = bytes[3] = 0xff;
    CHECK_OK(f->world, varve_set(f->world, entity, blob, bytes));
    CHECK_OK(f->world, varve_set(f->world, entity, f->owned, &(Owned){.value = 8}));
    CHECK_SINCE(before, f->world,
                "1 Blob bytes 1..3 <02 03 04> -> <ff 03 ff>\n1 Owned {value: 7} -> {value: 8}\n");
    CHECK_OK(f->world, varve_reshape(f->world, entity, NULL, 0, (varve_component[]){blob, f->owned}, 2));
    CHECK_SINCE(before, f->world,
                "1 removed Blob <01 02 03 04 00 00 00 00 00 00 00 00 00 00 00 00 ...>\n"
                "1 removed Owned {value: 7}\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, compares_floats_bit_for_bit) {
    const varve_entity entity = spawn_one(f->world, f->position, &(Position){NAN, 0});
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set(f->world, entity, f->position, &(Position){NAN, -0.0F}));
    CHECK_SINCE(before, f->world, "1 Position.y 0 -> -0\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, leaves_out_padding_locals_and_unhashed_values) {
    const varve_component bag = register_bag(f->world);
    const varve_component cache = varve_register(
        f->world, &(varve_component_desc){.name = "Cache", .size = 4, .flags = VARVE_UNHASHED});
    const varve_entity entity = spawn_one(f->world, cache, &(int32_t){1});
    CHECK_OK(f->world, varve_add(f->world, entity, bag, NULL));
    varve_snapshot *before = take(f->world);
    ((char *)varve_get_mut(f->world, entity, bag))[1] = 1;
    CHECK_OK(f->world, varve_set(f->world, entity, cache, &(int32_t){2}));
    CHECK_OK(f->world, varve_add(f->world, entity, f->buffer, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->buffer, NULL));
    CHECK_SINCE(before, f->world, "");
    CHECK_OK(f->world, varve_remove(f->world, entity, cache));
    CHECK_SINCE(before, f->world, "1 removed Cache\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, says_when_only_row_order_or_future_handles_differ) {
    const varve_entity first = spawn_one(f->world, f->health, NULL);
    spawn_one(f->world, f->health, NULL);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_add(f->world, first, f->frozen, NULL));
    CHECK_OK(f->world, varve_remove(f->world, first, f->frozen));
    CHECK_SINCE(before, f->world, "2 is where its table's row order first differs\n");

    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_OK(f->world, varve_destroy(f->world, varve_create(f->world)));
    CHECK_SINCE(before, f->world, "the handles to come differ\n");
    CHECK_DIFF(varve_diff_to_world(before, f->world, VARVE_DIFF_PRESENT), "");
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, VARVE_RESTORE_RETIRE));
    CHECK_SINCE(before, f->world, "the handles to come differ\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, lists_the_fewest_siblings_that_explain_a_new_order) {
    const varve_entity parent = varve_create(f->world);
    varve_entity children[5];
    for (size_t i = 0; i < LENGTH(children); i++) {
        children[i] = spawn_child(f->world, parent);
    }
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set_parent(f->world, children[0], parent));
    CHECK_SINCE(before, f->world, "2 moved after 6\n");

    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_OK(f->world, varve_insert_before(f->world, children[3], children[0]));
    CHECK_SINCE(before, f->world, "5 moved to the front of 1\n");

    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_OK(f->world, varve_insert_before(f->world, varve_create(f->world), children[1]));
    CHECK_OK(f->world, varve_set_parent(f->world, children[2], 0));
    CHECK_SINCE(before, f->world, "4 parent 1 -> none\n7 created\n7 parent none -> 1\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, sees_a_new_parent_in_the_slot_of_the_old) {
    const varve_entity parent = spawn_one(f->world, f->enemy, NULL);
    const varve_entity child = spawn_child(f->world, parent);
    varve_snapshot *before = take(f->world);
    CHECK_OK(f->world, varve_set_parent(f->world, child, 0));
    CHECK_OK(f->world, varve_destroy(f->world, parent));
    CHECK_OK(f->world, varve_set_parent(f->world, child, spawn_one(f->world, f->frozen, NULL)));
    CHECK_SINCE(before, f->world,
                "1 destroyed\n1 removed Enemy\n1v1 created\n1v1 added Frozen\n2 parent 1 -> 1v1\n");
    varve_snapshot_destroy(before);
}

WORLD_TEST(diff, matches_types_by_name_between_worlds) {
    varve_world *other = varve_world_create(&(varve_world_desc){.chunk_size = 512});
    const varve_component health = VARVE_COMPONENT(other, Health, VARVE_FIELD(Health, points, VARVE_I32));
    for (int32_t i = 1; i <= 300; i++) {
        spawn_one(f->world, f->health, &(Health){i});
        spawn_one(other, health, &(Health){i == 200 ? 0 : i});
    }
    varve_snapshot *here = take(f->world);
    CHECK_SINCE(here, other, "200 Health.points 200 -> 0\n");
    varve_snapshot_destroy(here);
    varve_world_destroy(other);
}

WORLD_TEST(diff, names_a_type_that_disagrees) {
    const varve_component_desc descs[] = {{.name = "Health", .size = 8},
                                          {.name = "Health",
                                           .size = 4,
                                           .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_U32),
                                           .field_count = 1},
                                          {.name = "Health",
                                           .size = 4,
                                           .flags = VARVE_UNHASHED,
                                           .fields = &(varve_field)VARVE_FIELD(Health, points, VARVE_I32),
                                           .field_count = 1}};
    spawn_one(f->world, f->health, NULL);
    varve_snapshot *here = take(f->world);
    for (size_t i = 0; i < 2 * LENGTH(descs); i++) {
        varve_world *other = varve_world_create(NULL);
        const varve_component health = varve_register(other, &descs[i / 2]);
        CHECK(i % 2 ? spawn_one(other, health, NULL) != 0
                    : varve_resource_set(other, health, NULL) == VARVE_OK);
        varve_snapshot *there = take(other);
        varve_error error;
        CHECK(!varve_diff_snapshots(here, there, 0, &error));
        CHECK_ERROR(&error, VARVE_ERR_MISMATCH, "'Health'");
        CHECK_REFUSED(f->world, varve_diff_to_world(there, f->world, 0), VARVE_ERR_MISMATCH, "'Health'");
        varve_snapshot_destroy(there);
        varve_world_destroy(other);
    }
    varve_snapshot_destroy(here);
}

WORLD_TEST(diff, refuses_null_and_foreign_flags) {
    varve_snapshot *saved = take(f->world);
    varve_error error;
    CHECK(!varve_diff_snapshots(saved, NULL, 0, &error) && !varve_diff_snapshots(NULL, saved, 0, NULL));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "NULL");
    CHECK(!varve_diff_to_world(saved, NULL, 0));
    CHECK_REFUSED(f->world, varve_diff_from_world(f->world, NULL, 0), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_REFUSED(f->world, varve_diff_to_world(saved, f->world, VARVE_RESTORE_RETIRE), VARVE_ERR_ARGUMENT,
                  "flags");
    CHECK(varve_diff_count(NULL) == 0 && !varve_diff_at(NULL, 0));
    varve_diff_destroy(NULL);
    varve_snapshot_destroy(saved);
}

WORLD_TEST(diff, outlives_its_snapshots_and_their_world) {
    const varve_component bag = register_bag(f->world);
    varve_snapshot *before = take(f->world);
    const varve_value values[] = {{bag, &(Bag){.owner = {.text = "Ann"}}},
                                  {f->owned, &(Owned){.value = 7}},
                                  {VARVE_NAME, &(varve_string){.text = "sack"}}};
    CHECK(varve_spawn(f->world, values, LENGTH(values)));
    varve_snapshot *after = take(f->world);
    varve_diff *diff = varve_diff_snapshots(before, after, 0, NULL);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK(owned_is_live(&f->tokens, varve_diff_at(diff, entry_with(diff, "Owned"))->after.value));
    CHECK_DIFF(diff, "1 \"sack\" created\n"
                     "1 \"sack\" added Bag {level: 0, size: [0, 0], owner: \"Ann\", items: []}\n"
                     "1 \"sack\" added Owned {value: 7}\n"
                     "1 \"sack\" added varve.Name {text: \"sack\"}\n");
}

WORLD_TEST(diff, leaves_a_world_undisturbed) {
    const varve_entity entity = spawn_one(f->world, f->health, NULL);
    varve_snapshot *before = take(f->world);
    Health *health = varve_get_mut(f->world, entity, f->health);
    varve_iter it =
        varve_query_iter(varve_query_get(f->world, &(varve_query_desc){.terms = {{f->health, VARVE_READ}}}));
    const uint64_t epoch = varve_world_epoch(f->world);
    const size_t bytes = f->memory.live_bytes;
    CHECK_DIFF(varve_diff_to_world(before, f->world, 0), "");
    CHECK(varve_world_epoch(f->world) == epoch && f->memory.live_bytes == bytes && varve_next(&it));
    health->points = 1;
    CHECK_SINCE(before, f->world, "1 Health.points 100 -> 1\n");
    varve_snapshot_destroy(before);
}

static void diff_since_saved(const varve_notice *notice, void *saved) {
    CHECK_DIFF(varve_diff_to_world(saved, notice->world, 0), "1 Health.points 100 -> 1\n");
    ((Health *)varve_get_mut(notice->world, notice->entity, notice->component))->points = 2;
}

WORLD_TEST(diff, can_be_made_by_an_observer) {
    const varve_entity entity = spawn_one(f->world, f->health, NULL);
    varve_snapshot *before = take(f->world);
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_SET,
                                                   .component = f->health,
                                                   .callback = diff_since_saved,
                                                   .user = before});
    CHECK_OK(f->world, varve_set(f->world, entity, f->health, &(Health){1}));
    CHECK_SINCE(before, f->world, "1 Health.points 100 -> 2\n");
    varve_snapshot_destroy(before);
}

static size_t rows_to_read(varve_view before, varve_view after, uint32_t column) {
    size_t count = 0;
    for (uint32_t number = 1; number < 100; number++) {
        const varve_view_chunk chunk = varve_view_chunk_at(&before, number);
        const varve_view_chunk other = varve_view_chunk_at(&after, number);
        varve_row_set rows;
        varve_chunks_unshared_rows(&chunk, &other, column, chunk.count, &rows);
        count += varve_row_set_count(&rows);
    }
    return count;
}

Test(diff, reads_only_the_pages_that_changed) {
    fixture f;
    fixture_open(&f, 0);
    CHECK_OK(f.world, varve_spawn_many(f.world, &(varve_column){.component = f.health}, 1, 50000, NULL));
    varve_snapshot *before = take(f.world);
    CHECK_OK(f.world, varve_set(f.world, varve_entity_at(f.world, 30000), f.health, &(Health){1}));
    for (int taken = 0; taken < 2; taken++) {
        varve_snapshot *after = taken ? take(f.world) : NULL;
        const varve_view from = {before, NULL};
        const varve_view to = after ? (varve_view){after, NULL} : varve_view_of_world(f.world);
        const size_t rows = rows_to_read(from, to, 1);
        CHECK(rows > 0 && rows <= 128);
        CHECK_EQ(rows_to_read(from, to, 0), 0);
        CHECK_EQ(varve_views_unshared_groups(&from, &to, 7).records, 0);
        varve_snapshot_destroy(after);
    }
    varve_snapshot_destroy(before);
    fixture_close(&f);
}
