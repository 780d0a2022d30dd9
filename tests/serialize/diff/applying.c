/* Applying all of a diff, or chosen entries. */
#include "tests/serialize/diff/expect.h"
#include "tests/support/journal.h"

/* Ends play mode: returns what happened since the snapshot, which it restores and destroys. */
static varve_diff *stop(varve_world *world, varve_snapshot *edited) {
    varve_diff *diff = varve_diff_to_world(edited, world, 0);
    CHECK(diff != NULL);
    CHECK_OK(world, varve_snapshot_restore(world, edited, VARVE_RESTORE_RETIRE));
    varve_snapshot_destroy(edited);
    return diff;
}

static varve_status apply_one(varve_world *world, const varve_diff *diff, const char *text, uint32_t flags) {
    const uint64_t checksum = varve_checksum(world, 0);
    const varve_status status = varve_diff_apply(world, diff, &(size_t){entry_with(diff, text)}, 1, flags);
    CHECK(status == VARVE_OK || varve_checksum(world, 0) == checksum);
    return status;
}

WORLD_TEST(diff_apply, keeps_one_change_from_play_mode) {
    varve_world *world = f->world;
    const varve_entity lamp = spawn_one(world, f->position, &(Position){1, 2});
    varve_snapshot *edited = take(world);
    CHECK_OK(world, varve_set(world, lamp, f->position, &(Position){8, 9}));
    spawn_one(world, f->enemy, NULL);
    varve_diff *played = stop(world, edited);

    varve_snapshot *stopped = take(world);
    const varve_tick mark = varve_mark(world);
    CHECK_OK(world, apply_one(world, played, "Position.y", 0));
    CHECK_SINCE(stopped, world, "1 Position.y 2 -> 9\n");
    CHECK(varve_changed_tick(world, f->position) > mark);
    varve_snapshot_destroy(stopped);
    varve_diff_destroy(played);
}

WORLD_TEST(diff_apply, keeps_an_entity_under_its_retired_handle) {
    varve_world *world = f->world;
    varve_snapshot *edited = take(world);
    const varve_entity dropped = varve_create(world), kept = spawn_one(world, f->health, &(Health){5});
    CHECK_OK(world, varve_add(world, kept, VARVE_NAME, &(varve_string){.text = "kept"}));
    varve_diff *played = stop(world, edited);

    const size_t chosen[] = {entry_with(played, "Name"), entry_with(played, "Health"),
                             entry_with(played, "\" created")};
    CHECK_OK(world, varve_diff_apply(world, played, chosen, LENGTH(chosen), 0));
    CHECK_EQ(((const Health *)varve_get(world, kept, f->health))->points, 5);
    CHECK_EQ(varve_find(world, "kept"), kept);
    CHECK(varve_create(world) != dropped && !varve_is_alive(world, dropped));
    varve_diff_destroy(played);
}

WORLD_TEST(diff_apply, patches_strings_and_items_and_leaves_other_fields) {
    const varve_component bag = register_bag(f->world);
    Item items[] = {{{.text = "rope"}, 1}, {{.text = "arrow"}, 20}};
    Bag value = {1, {2, 3}, {.text = "Ann"}, {.items = items, .count = 2}};
    const varve_entity entity = spawn_one(f->world, bag, &value);
    varve_snapshot *edited = take(f->world);
    items[1] = (Item){{.text = "bolt"}, 19};
    CHECK_OK(f->world, varve_set(f->world, entity, bag, &value));
    varve_diff *played = stop(f->world, edited);

    ((Bag *)varve_get_mut(f->world, entity, bag))->level = 9;
    varve_snapshot *stopped = take(f->world);
    CHECK_OK(f->world, apply_one(f->world, played, "label", 0));
    CHECK_SINCE(stopped, f->world, "1 Bag.items[1].label \"arrow\" -> \"bolt\"\n");
    CHECK_OK(f->world, varve_set(f->world, entity, bag, NULL));
    CHECK_FAILS(f->world, apply_one(f->world, played, "count", VARVE_APPLY_OVERWRITE), VARVE_ERR_MISSING,
                "too short");
    varve_snapshot_destroy(stopped);
    varve_diff_destroy(played);
}

/* 1 has the children 2, 3 and 4. Then 2 dies and its slot is reused, 4 becomes the parent of 1, and more. */
static varve_diff *play_a_scene(fixture *f, varve_snapshot **played) {
    varve_world *world = f->world;
    const varve_entity root = spawn_one(world, f->health, NULL);
    const varve_entity a = spawn_child(world, root), b = spawn_child(world, root),
                       c = spawn_child(world, root);
    CHECK_OK(world, varve_add(world, a, f->owned, &(Owned){.value = 1}));
    CHECK_OK(world, varve_add(world, b, f->score, &(Score){3}));
    CHECK_OK(world, varve_resource_set(world, f->score, NULL));
    varve_snapshot *edited = take(world);
    CHECK_OK(world, varve_destroy(world, a));
    CHECK_OK(world, varve_insert_before(world, spawn_one(world, f->owned, &(Owned){.value = 2}), b));
    CHECK_OK(world, varve_set_parent(world, c, 0));
    CHECK_OK(world, varve_set_parent(world, root, c));
    CHECK_OK(world, varve_set(world, root, f->health, &(Health){75}));
    CHECK_OK(world, varve_reshape(world, b, &(varve_value){f->enemy, NULL}, 1, &f->score, 1));
    CHECK_OK(world, varve_resource_remove(world, f->score, NULL));
    CHECK_OK(world, varve_resource_set(world, f->owned, &(Owned){.value = 3}));
    if (played) {
        *played = take(world);
    }
    return stop(world, edited);
}

WORLD_TEST(diff_apply, all_of_a_diff_yields_its_target_and_observers_hear) {
    varve_snapshot *target;
    varve_diff *diff = play_a_scene(f, &target);
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    varve_removals *deaths = varve_removals_create(f->world, ANY_COMPONENT);
    varve_removals *scores = varve_removals_create(f->world, f->score);
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK_DIFF(varve_diff_to_world(target, f->world, VARVE_DIFF_PRESENT), "");
    CHECK_TEXT(journal_take(&notices),
               "destroy 2; remove 2 Owned; remove 3 Score=3; set 1 Health=75; add 2 Owned; add 3 Enemy");
    CHECK(varve_removals_next(deaths) == 2 && varve_removals_next(scores) == 3);
    CHECK(!varve_removals_next(deaths) && !varve_removals_next(scores));
    varve_snapshot_destroy(target);
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, an_entry_that_no_longer_applies_is_named_and_changes_nothing) {
    varve_world *world = f->world;
    varve_diff *diff = play_a_scene(f, NULL);
    CHECK_FAILS(world, apply_one(world, diff, "2v1 created", 0), VARVE_ERR_EXISTS,
                "'2v1 created': its slot is taken");
    CHECK_FAILS(world, apply_one(world, diff, "2v1 added", 0), VARVE_ERR_STALE, "entity 2v1 is not alive");
    CHECK_FAILS(world, apply_one(world, diff, "1 parent none -> 4", 0), VARVE_ERR_CYCLE, "its own ancestor");

    static const struct {
        const char *text;
        varve_status second_time;
    } entries[] = {{"3 added Enemy", VARVE_ERR_EXISTS},
                   {"3 removed Score", VARVE_ERR_MISSING},
                   {"resource removed Score", VARVE_ERR_MISSING},
                   {"resource added Owned", VARVE_ERR_EXISTS},
                   {"2 destroyed", VARVE_ERR_STALE},
                   {"4 parent 1 -> none", VARVE_ERR_MISMATCH},
                   {"1 Health.points 100 -> 75", VARVE_ERR_MISMATCH}};
    for (size_t i = 0; i < LENGTH(entries); i++) {
        CHECK_OK(world, apply_one(world, diff, entries[i].text, 0));
        CHECK_FAILS(world, apply_one(world, diff, entries[i].text, 0), entries[i].second_time,
                    entries[i].text);
    }
    CHECK_OK(world, varve_destroy(world, varve_entity_at(world, 4)));
    CHECK_FAILS(world, apply_one(world, diff, "1 parent none -> 4", 0), VARVE_ERR_STALE,
                "the parent, entity 4v0");
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, is_all_or_nothing_and_overwrites_only_when_asked) {
    varve_snapshot *target;
    varve_diff *diff = play_a_scene(f, &target);
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){1}));
    CHECK_OK(f->world,
             varve_set_parent(f->world, varve_entity_at(f->world, 4), varve_entity_at(f->world, 3)));
    const uint64_t checksum = varve_checksum(f->world, 0);
    journal notices = {0};
    journal_observe(&notices, f->world, ALL_EVENTS, ANY_COMPONENT);
    CHECK_FAILS(f->world, varve_diff_apply_all(f->world, diff, 0), VARVE_ERR_MISMATCH, "no longer");
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    CHECK_TEXT(journal_take(&notices), "");
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, VARVE_APPLY_OVERWRITE));
    CHECK_DIFF(varve_diff_to_world(target, f->world, VARVE_DIFF_PRESENT), "");
    varve_snapshot_destroy(target);
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, destroys_children_first_and_none_that_was_not_chosen) {
    const varve_entity root = spawn_one(f->world, f->buffer, NULL);
    spawn_child(f->world, spawn_child(f->world, root));
    spawn_child(f->world, root);
    varve_world *empty = fixture_twin(f);
    varve_snapshot *nothing = take(empty);
    varve_diff *diff = varve_diff_from_world(f->world, nothing, 0);
    CHECK_FAILS(f->world, apply_one(f->world, diff, "1 destroyed", 0), VARVE_ERR_EXISTS,
                "its child, entity 2v0");
    journal notices = {0};
    journal_observe(&notices, f->world, VARVE_ON_DESTROY, ANY_COMPONENT);
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK_TEXT(journal_take(&notices), "destroy 3; destroy 2; destroy 4; destroy 1");
    CHECK_EQ(varve_count(f->world, f->buffer), 0);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(nothing);
    varve_world_destroy(empty);
}

WORLD_TEST(diff_apply, puts_an_entity_last_if_its_sibling_is_gone) {
    const varve_entity root = varve_create(f->world);
    const varve_entity a = spawn_child(f->world, root), b = spawn_child(f->world, root);
    const varve_entity loose = varve_create(f->world);
    varve_snapshot *edited = take(f->world);
    CHECK_OK(f->world, varve_insert_before(f->world, loose, b));
    varve_diff *diff = stop(f->world, edited);
    CHECK_OK(f->world, varve_destroy(f->world, a));
    CHECK_OK(f->world, varve_diff_apply_all(f->world, diff, 0));
    CHECK_TEXT(children_of(f->world, root), "3 4");
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, needs_its_types_and_slots_in_the_world) {
    varve_snapshot *edited = take(f->world);
    CHECK_OK(f->world, varve_add(f->world, varve_create_at(f->world, 9), f->health, NULL));
    varve_diff *diff = stop(f->world, edited);
    varve_world *small = varve_world_create(&(varve_world_desc){.like = f->world, .max_slot = 8});
    varve_world *other = varve_world_create(NULL);
    CHECK_FAILS(small, varve_diff_apply_all(small, diff, 0), VARVE_ERR_LIMIT, "max_slot");
    CHECK_FAILS(other, varve_diff_apply_all(other, diff, 0), VARVE_ERR_MISMATCH, "Health");
    CHECK(varve_register(other, &(varve_component_desc){.name = "Health", .size = 8}).id);
    CHECK_FAILS(other, varve_diff_apply_all(other, diff, 0), VARVE_ERR_MISMATCH,
                "'Health' is registered with size 8");
    CHECK_EQ(varve_entity_count(other), 0);
    varve_world_destroy(small);
    varve_world_destroy(other);
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, can_remove_a_move_only_value_but_not_add_one) {
    varve_component_desc desc = owned_desc(&f->tokens, "Unique");
    desc.copy = NULL;
    const varve_component unique = varve_register(f->world, &desc);
    const varve_entity entity = varve_create(f->world);
    varve_snapshot *without = take(f->world);
    const Owned value = owned_make(&f->tokens, 7);
    CHECK_OK(f->world, varve_add(f->world, entity, unique, &value));
    varve_diff *adds = varve_diff_to_world(without, f->world, 0);
    varve_diff *removes = varve_diff_from_world(f->world, without, 0);
    CHECK_OK(f->world, varve_diff_apply_all(f->world, removes, 0));
    CHECK_EQ(f->tokens.live, 0);
    CHECK_FAILS(f->world, varve_diff_apply_all(f->world, adds, 0), VARVE_ERR_ARGUMENT, "no copy hook");
    varve_diff_destroy(adds);
    varve_diff_destroy(removes);
    varve_snapshot_destroy(without);
}

static void apply_from_inside(const varve_notice *notice, void *diff) {
    CHECK_EQ(varve_diff_apply_all(notice->world, diff, 0), VARVE_ERR_BUSY);
    CHECK_EQ(varve_defer_add(notice->commands, notice->entity, VARVE_DISABLED, NULL), VARVE_OK);
}

WORLD_TEST(diff_apply, refuses_bad_arguments_and_runs_observers_commands) {
    varve_world *world = f->world;
    varve_diff *diff = play_a_scene(f, NULL);
    CHECK_FAILS(world, varve_diff_apply(world, diff, &(size_t){99}, 1, 0), VARVE_ERR_ARGUMENT, "no entry 99");
    CHECK_FAILS(world, varve_diff_apply(world, diff, (size_t[]){1, 0, 1}, 3, 0), VARVE_ERR_ARGUMENT, "twice");
    CHECK_FAILS(world, varve_diff_apply(world, diff, NULL, 1, 0), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(world, varve_diff_apply_all(world, NULL, 0), VARVE_ERR_ARGUMENT, "NULL");
    CHECK_FAILS(world, varve_diff_apply_all(world, diff, VARVE_DIFF_PRESENT), VARVE_ERR_ARGUMENT, "flags");
    CHECK_EQ(varve_diff_apply_all(NULL, diff, 0), VARVE_ERR_ARGUMENT);
    CHECK_OK(world, varve_diff_apply(world, diff, NULL, 0, 0));

    varve_observe(world, &(varve_observer_desc){.events = VARVE_ON_ADD,
                                                .component = f->enemy,
                                                .callback = apply_from_inside,
                                                .user = diff});
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    CHECK(varve_has(world, varve_entity_at(world, 3), VARVE_DISABLED));
    varve_diff_destroy(diff);
}

WORLD_TEST(diff_apply, sets_adds_and_removes_resources_all_or_nothing) {
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = 1}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->health, &(Health){2}));
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, &(Score){3}));
    varve_snapshot *target = varve_snapshot_take(f->world, 0);
    const uint64_t wanted = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_resource_set(f->world, f->owned, &(Owned){.value = 9}));
    CHECK_OK(f->world, varve_resource_remove(f->world, f->health, NULL));
    CHECK_OK(f->world, varve_resource_remove(f->world, f->score, NULL));
    CHECK_OK(f->world, varve_resource_set(f->world, f->position, NULL));
    const uint64_t before = varve_checksum(f->world, 0);
    varve_diff *diff = varve_diff_from_world(f->world, target, 0);
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_diff_apply_all(f->world, diff, 0);
        failures = counter_recover(&f->memory);
        CHECK_EQ(status, failures ? VARVE_ERR_MEMORY : VARVE_OK);
        CHECK_EQ(varve_checksum(f->world, 0), failures ? before : wanted);
    }
    varve_diff_destroy(diff);
    varve_snapshot_destroy(target);
}
