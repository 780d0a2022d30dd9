/* Inactive entities and prefab roots, whose tags all under them inherit. */
#include "tests/support/sample.h"
#include "tests/support/theatre.h"
#include "tests/support/transcript.h"

#include <varve/json.h>

#define CHECK_HEARD(expected) CHECK_TEXT(transcript_take(&heard), expected)

static varve_entity child_of(const fixture *f, varve_entity parent) {
    const varve_entity child = spawn_number(f->world, f->health, 0);
    CHECK_OK(f->world, varve_set_parent(f->world, child, parent));
    return child;
}

static bool is_disabled(const varve_world *world, varve_entity entity) {
    return varve_has(world, entity, VARVE_DISABLED);
}

WORLD_TEST(inheritance, descendants_keep_their_own_setting) {
    varve_world *world = f->world;
    const varve_entity menu = child_of(f, 0), button = child_of(f, menu), inactive = child_of(f, menu);
    const varve_entity below = child_of(f, inactive), disabled = child_of(f, menu);
    CHECK_OK(world, varve_set_active(world, inactive, false));
    CHECK_OK(world, varve_set_enabled(world, disabled, false));
    CHECK_OK(world, varve_set_active(world, menu, false));
    CHECK_EQ(varve_query_count(QUERY(world, {f->health, VARVE_READ})), 0);
    CHECK(!varve_is_active_self(world, menu) && varve_is_active_self(world, button));
    CHECK_OK(world, varve_set_active(world, menu, true));
    CHECK(!is_disabled(world, menu) && !is_disabled(world, button));
    CHECK(is_disabled(world, inactive) && is_disabled(world, below) && is_disabled(world, disabled));
}

WORLD_TEST(inheritance, the_tag_follows_a_move_and_observers_hear_once) {
    varve_world *world = f->world;
    const varve_entity chest = child_of(f, 0), crate = child_of(f, 0), sword = child_of(f, 0);
    const varve_entity gem = child_of(f, sword);
    CHECK_OK(world, varve_set_active(world, chest, false));
    CHECK_OK(world, varve_set_prefab_root(world, crate, true));
    transcript heard = {0};
    FOLLOW(world, &heard, VARVE_ON_ENTER | VARVE_ON_LEAVE | VARVE_ON_REPARENT, {f->health, VARVE_READ});
    CHECK_OK(world, varve_set_parent(world, sword, chest));
    CHECK(is_disabled(world, gem));
    CHECK_HEARD("leave 3; leave 4");
    CHECK_OK(world, varve_set_parent(world, sword, crate));
    CHECK(!is_disabled(world, gem) && varve_has(world, gem, VARVE_PREFAB));

    varve_commands *commands = varve_commands_create(world);
    CHECK(varve_defer_spawn_child(commands, gem, &(varve_value){f->health, NULL}, 1));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK(varve_instantiate(world, gem, chest));
    CHECK_HEARD("");
    CHECK_OK(world, varve_set_parent(world, sword, 0));
    CHECK_HEARD("enter 3; enter 4; enter 5");
}

WORLD_TEST(inheritance, what_was_given_is_not_inherited) {
    varve_world *world = f->world;
    CHECK_OK(world, varve_set_active(world, child_of(f, 0), false));
    const varve_entity root = child_of(f, 0), child = child_of(f, root);
    CHECK_OK(world, varve_set_enabled(world, root, false));
    CHECK(!is_disabled(world, child_of(f, root)));
    CHECK_OK(world, varve_set_parent(world, child, 0));
    CHECK(is_disabled(world, child));
}

WORLD_TEST(inheritance, a_tag_that_is_removed_directly_stays_off_while_the_cover_lasts) {
    varve_world *world = f->world;
    const varve_entity root = child_of(f, 0), child = child_of(f, root);
    CHECK_OK(world, varve_set_active(world, root, false));
    CHECK_OK(world, varve_remove(world, child, VARVE_DISABLED));
    CHECK(!is_disabled(world, varve_clone(world, child, root)) && is_disabled(world, child_of(f, child)));
    CHECK_OK(world, varve_set_active(world, root, true));
    CHECK_OK(world, varve_set_active(world, root, false));
    CHECK(is_disabled(world, child));
}

WORLD_TEST(inheritance, only_a_move_that_changes_a_tag_ends_iterators) {
    varve_world *world = f->world;
    const varve_entity root = child_of(f, 0), shelf = child_of(f, root), item = child_of(f, root);
    CHECK_OK(world, varve_set_active(world, shelf, false));
    varve_iter it = varve_query_iter(QUERY(world, {f->health, VARVE_READ}));
    CHECK_OK(world, varve_set_parent(world, item, 0));
    CHECK(varve_next(&it));
    CHECK_OK(world, varve_set_parent(world, item, shelf));
    CHECK(!varve_next(&it) && it.status == VARVE_ERR_INVALIDATED);
}

WORLD_TEST(inheritance, a_world_that_never_used_it_takes_snapshots_diffs_and_files) {
    varve_world *worlds[] = {fixture_twin(f), fixture_twin(f), fixture_twin(f), fixture_twin(f)};
    varve_snapshot *empty = varve_snapshot_take(f->world, 0);
    const varve_entity root = child_of(f, 0), child = child_of(f, root);
    CHECK_OK(f->world, varve_set_active(f->world, root, false));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_diff *diff = varve_diff_to_world(empty, f->world, 0);
    varve_content *content = varve_content_capture(f->world, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES});
    CHECK_OK(worlds[0], varve_snapshot_restore(worlds[0], snapshot, 0));
    CHECK_OK(worlds[1], varve_diff_apply_all(worlds[1], diff, 0));
    CHECK_OK(worlds[2],
             varve_content_load(worlds[2], content, &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_checksum(worlds[2], 0), varve_checksum(f->world, 0));
    CHECK_OK(worlds[3], varve_world_swap(worlds[3], f->world));
    for (size_t i = 0; i < LENGTH(worlds); i++) {
        check_context("world %zu", i);
        CHECK(is_disabled(worlds[i], child) && !varve_is_active_self(worlds[i], root));
        CHECK_OK(worlds[i], varve_set_parent(worlds[i], child, 0));
        CHECK(!is_disabled(worlds[i], child));
        varve_world_destroy(worlds[i]);
    }
    varve_content_destroy(content);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(snapshot);
    varve_snapshot_destroy(empty);
}

WORLD_TEST(inheritance, a_subtree_that_is_revived_inherits_from_its_parent_as_that_is_now) {
    varve_world *world = f->world;
    const varve_entity root = child_of(f, 0), child = child_of(f, root), leaf = child_of(f, child);
    varve_snapshot *active = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_destroy(world, child));
    CHECK_OK(world, varve_set_active(world, root, false));
    transcript heard = {0};
    FOLLOW(world, &heard, VARVE_ON_ENTER | VARVE_ON_LEAVE, {f->health, VARVE_READ});
    CHECK_OK(world, varve_revive_subtree(world, active, child));
    CHECK(is_disabled(world, child) && is_disabled(world, leaf));
    CHECK_HEARD("");
    varve_snapshot_destroy(active);
}

WORLD_TEST(inheritance, undo_and_redo_bring_back_each_reason_for_the_tag) {
    varve_world *world = f->world;
    const varve_entity menu = child_of(f, 0), button = child_of(f, menu), hint = child_of(f, 0);
    CHECK_OK(world, varve_set_enabled(world, button, false));
    varve_undo_stack *undo = varve_undo_create(world, NULL);
    CHECK_OK(world, varve_set_active(world, menu, false));
    CHECK_OK(world, varve_undo_commit(undo, "hide"));
    CHECK_OK(world, varve_set_parent(world, hint, menu));
    CHECK_OK(world, varve_undo_commit(undo, "move"));
    transcript heard = {0};
    FOLLOW(world, &heard, VARVE_ON_ENTER | VARVE_ON_LEAVE, {f->health, VARVE_READ});
    CHECK_OK(world, varve_undo(undo, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("enter 3");
    CHECK_OK(world, varve_undo(undo, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("enter 1");
    CHECK(varve_is_active_self(world, menu) && is_disabled(world, button) && !varve_undo_has_edits(undo));
    CHECK_OK(world, varve_redo(undo, VARVE_RESTORE_NOTIFY));
    CHECK_OK(world, varve_redo(undo, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("leave 1; leave 3");
    CHECK_OK(world, varve_set_active(world, menu, true));
    CHECK_HEARD("enter 1; enter 3");
    varve_undo_destroy(undo);
}

SCENE_TEST(inheritance, a_component_that_is_attached_under_an_inactive_entity_waits_to_begin) {
    const varve_entity room = theatre_cast(t, "room", "", t->root), door = theatre_cast(t, "door", "A", room);
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_set_active(world, room, false));
    CHECK_SCRIPT(t, "+door.A >door.A <door.A");
    CHECK_OK(world, varve_detach(world, door, t->a));
    CHECK_OK(world, varve_attach(world, door, t->a));
    CHECK_SCRIPT(t, "-door.A +door.A");
    CHECK_OK(world, varve_detach(world, door, t->a));
    CHECK_OK(world, varve_set_active(world, room, true));
    CHECK_SCRIPT(t, "-door.A");
    CHECK_OK(world, varve_attach(world, door, t->a));
    CHECK_SCRIPT(t, "+door.A >door.A");
}

WORLD_TEST(inheritance, a_level_need_only_name_the_setting) {
    static const char level[] =
        "{\"varve\": 1, \"entities\": [{\"name\": \"crypt\", \"varve.Inactive\": true,"
        " \"children\": [{\"name\": \"ghoul\"}]}]}";
    CHECK_OK(f->world, varve_json_load_memory(f->world, level, sizeof level - 1, NULL));
    CHECK(is_disabled(f->world, varve_find(f->world, "ghoul")));
    CHECK_OK(f->world, varve_set_active(f->world, varve_find(f->world, "crypt"), true));
    CHECK_EQ(varve_count(f->world, VARVE_DISABLED), 0);
}

SCENE_TEST(inheritance, behaviours_do_not_simulate_under_an_inactive_entity) {
    const varve_entity room = theatre_cast(t, "room", "", t->root),
                       door = theatre_cast(t, "door", "A", t->root);
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_set_active(world, room, false));
    CHECK_SCRIPT(t, "+door.A >door.A");
    CHECK_OK(world, varve_set_parent(world, door, room));
    CHECK_SCRIPT(t, "<door.A");
    CHECK_OK(world, varve_set_active(world, room, true));
    CHECK_SCRIPT(t, ">door.A");
}

/* Those under the inactive entity lose one tag and those under the prefab gain the other, so that one table
 * both takes and gives up many rows. */
WORLD_TEST(inheritance, a_move_may_take_rows_into_and_out_of_one_table) {
    varve_world *world = f->world;
    const varve_entity workshop = child_of(f, 0), shelf = child_of(f, 0), moved = child_of(f, workshop);
    const varve_entity inactive = child_of(f, moved), prefab = child_of(f, moved);
    CHECK(varve_took_effect(varve_clone_many(world, child_of(f, inactive), inactive, 300, NULL)));
    CHECK(varve_took_effect(varve_clone_many(world, child_of(f, prefab), prefab, 900, NULL)));
    CHECK_OK(world, varve_set_prefab_root(world, workshop, true));
    CHECK_OK(world, varve_set_prefab_root(world, prefab, true));
    CHECK_OK(world, varve_set_active(world, inactive, false));
    CHECK_OK(world, varve_set_active(world, shelf, false));
    CHECK_OK(world, varve_set_parent(world, moved, shelf));
    CHECK_EQ(varve_count(world, VARVE_PREFAB), 903);
    CHECK_EQ(varve_count(world, VARVE_DISABLED), 1206);
}

WORLD_TEST(inheritance, a_load_that_cannot_finish_says_so) {
    varve_world *world = f->world;
    const varve_entity shelf = child_of(f, 0), item = child_of(f, 0);
    CHECK(child_of(f, item));
    varve_content *content =
        varve_content_capture(world, &(varve_save_desc){.roots = &item, .root_count = 1});
    CHECK_OK(world, varve_set_active(world, shelf, false));
    CHECK_OK(world, varve_remove(world, shelf, f->health));
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status == VARVE_ERR_MEMORY; nth++) {
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_at(&f->memory, nth);
        status = varve_content_load(world, content, &(varve_load_desc){.parent = shelf});
        counter_recover(&f->memory);
    }
    CHECK_FAILED(world, status, VARVE_ERR_PARTIAL, "until they are next given a parent");
    const varve_entity loaded = varve_first_child(world, shelf);
    CHECK_OK(world, varve_set_parent(world, loaded, shelf));
    CHECK(is_disabled(world, varve_first_child(world, loaded)));
    varve_content_destroy(content);
}

WORLD_TEST(inheritance, bad_input_is_refused_and_registers_nothing) {
    varve_world *world = f->world;
    const varve_entity entity = child_of(f, 0);
    CHECK_FAILS(world, varve_set_active(world, entity + 1, false), VARVE_ERR_STALE, "not alive");
    CHECK_OK(world, varve_set_active(world, entity, true));
    CHECK(!varve_lookup(world, "varve.Inactive").id);
    CHECK(varve_is_active_self(world, entity) && !varve_is_active_self(world, entity + 1));
    CHECK(!varve_is_active_self(NULL, entity) && !varve_is_prefab_root(NULL, entity));
    CHECK_EQ(varve_set_prefab_root(NULL, entity, true), VARVE_ERR_ARGUMENT);

    CHECK(varve_register(world, &(varve_component_desc){.name = "varve.Keeps.Disabled", .size = 4}).id);
    CHECK_FAILS(world, varve_set_active(world, entity, false), VARVE_ERR_MISMATCH, "varve.Keeps.Disabled");
    CHECK(!varve_lookup(world, "varve.Inactive").id && !is_disabled(world, entity));
}

Test(inheritance, a_deep_chain_needs_no_stack) {
    enum {
        DEPTH = 50000
    };
    varve_world *world = varve_world_create(NULL);
    const varve_entity root = varve_create(world);
    varve_entity leaf = root;
    CHECK_OK(world, varve_set_active(world, root, false));
    for (size_t i = 1; i < DEPTH; i++) {
        const varve_entity parent = leaf;
        leaf = varve_create(world);
        CHECK_OK(world, varve_set_parent(world, leaf, parent));
    }
    CHECK_EQ(varve_count(world, VARVE_DISABLED), DEPTH);
    CHECK_OK(world, varve_set_active(world, root, true));
    CHECK_EQ(varve_count(world, VARVE_DISABLED), 0);
    varve_world_destroy(world);
}

/* With these tables in use, each call could otherwise take a short path. */
static void check_only_the_setter_changes(fixture *f, const char *name, const char *setter,
                                          varve_entity holder) {
    varve_world *world = f->world;
    const varve_component setting = varve_lookup(world, name);
    const varve_entity bare = child_of(f, 0);
    child_of(f, holder);
    const varve_query *all = varve_query_get(
        world,
        &(varve_query_desc){.terms = {{VARVE_PREFAB, VARVE_OPTIONAL}, {VARVE_DISABLED, VARVE_OPTIONAL}}});
    varve_commands *commands = varve_commands_create(world);
    const uint64_t checksum = varve_checksum(world, 0);
    CHECK_FAILS(world, varve_add(world, bare, setting, NULL), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_set(world, bare, setting, NULL), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_remove(world, holder, setting), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_take(world, holder, setting, NULL), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_reshape(world, holder, NULL, 0, &setting, 1), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_add_all(world, all, setting, NULL), VARVE_ERR_ARGUMENT, setter);
    CHECK_FAILS(world, varve_remove_all(world, all, setting), VARVE_ERR_ARGUMENT, setter);
    CHECK_REFUSED(world, varve_spawn(world, &(varve_value){setting, NULL}, 1), VARVE_ERR_ARGUMENT, setter);
    CHECK_OK(world, varve_defer_remove(commands, holder, setting));
    CHECK_FAILS(world, varve_commands_apply(commands), VARVE_ERR_PARTIAL, setter);
    CHECK_OK(world, varve_set(world, holder, setting, NULL));
    CHECK_OK(world, varve_remove(world, bare, setting));
    CHECK_EQ(varve_checksum(world, 0), checksum);
    varve_commands_destroy(commands);
}

WORLD_TEST(inheritance, a_setting_cannot_be_added_or_removed_by_hand) {
    const varve_entity menu = child_of(f, 0), tower = child_of(f, 0);
    CHECK_OK(f->world, varve_set_active(f->world, menu, false));
    CHECK_OK(f->world, varve_set_prefab_root(f->world, tower, true));
    check_only_the_setter_changes(f, "varve.Inactive", "varve_set_active", menu);
    check_only_the_setter_changes(f, "varve.PrefabRoot", "varve_set_prefab_root", tower);
}

WORLD_TEST(inheritance, an_entity_can_be_spawned_with_all_the_components_of_an_inactive_one) {
    const varve_entity menu = child_of(f, 0);
    CHECK_OK(f->world, varve_set_active(f->world, menu, false));
    varve_component components[8];
    varve_value values[LENGTH(components)];
    const size_t count = varve_components_of(f->world, menu, components, LENGTH(components));
    for (size_t i = 0; i < count; i++) {
        values[i] = (varve_value){components[i], NULL};
    }
    const varve_entity copy = varve_spawn(f->world, values, count);
    CHECK(is_disabled(f->world, copy) && !varve_is_active_self(f->world, copy));
    CHECK_OK(f->world, varve_set_active(f->world, copy, true));
    CHECK(!is_disabled(f->world, copy));
}
