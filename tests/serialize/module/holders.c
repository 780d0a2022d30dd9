/* Reloading while something outside the tables holds a module's values or hooks. */
#include "tests/serialize/module/game.h"

static game first, second; /* they outlast each fixture, whose end runs their hooks */

static varve_entity load_cargo(fixture *f) {
    first = second = (game){0};
    first.types[0] = game_owned(&first, &f->tokens, false);
    second.types[0] = game_owned(&second, &f->tokens, false);
    CHECK_OK(f->world, game_load(f->world, &first));
    return varve_spawn(f->world, &(varve_value){first.ids[0], &(Owned){.value = 7}}, 1);
}

static varve_entity load_gold(fixture *f) {
    first = (game){.types = {narrow_number("Gold", 0)}};
    second = (game){.types = {wide_number("Gold", 0)}};
    CHECK_OK(f->world, game_load(f->world, &first));
    return spawn_number(f->world, first.ids[0], 7);
}

WORLD_TEST(module_holders, a_snapshot_that_needs_hooks_refuses_the_reload) {
    load_cargo(f);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY,
                       "'Cargo' has values that need its hooks in a snapshot");
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    varve_snapshot_destroy(snapshot);
    game_replace(f->world, &first, &second);
}

WORLD_TEST(module_holders, so_do_a_history_and_an_undo_stack) {
    load_cargo(f);
    varve_history *history = varve_history_create(f->world, NULL);
    CHECK_OK(f->world, varve_history_record(history, 1));
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Cargo' has values that need its hooks");
    varve_history_clear(history);
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Cargo' has values that need its hooks");
    varve_undo_destroy(undo);
    game_replace(f->world, &first, &second);
    varve_history_destroy(history);
}

WORLD_TEST(module_holders, a_diff_that_needs_hooks_refuses_the_reload) {
    const varve_entity entity = load_cargo(f);
    for (int detached = 0; detached < 2; detached++) {
        varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
        CHECK_OK(f->world,
                 detached ? varve_destroy(f->world, entity) : varve_detach(f->world, entity, first.ids[0]));
        varve_diff *diff = varve_diff_to_world(snapshot, f->world, 0);
        varve_snapshot_destroy(snapshot);
        game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Cargo' has lent its code to a diff");
        varve_diff_destroy(diff);
    }
    game_replace(f->world, &first, &second);
}

WORLD_TEST(module_holders, so_do_a_like_world_and_its_snapshots) {
    load_cargo(f);
    varve_world *like = fixture_twin(f);
    varve_spawn(like, &(varve_value){first.ids[0], NULL}, 1);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "a world made like this one");
    varve_snapshot *snapshot = varve_snapshot_take(like, 0);
    varve_world_destroy(like);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Cargo' has lent its code");
    varve_snapshot_destroy(snapshot);
    game_replace(f->world, &first, &second);

    like = fixture_twin(f);
    varve_world_destroy(f->world);
    f->world = like;
}

WORLD_TEST(module_holders, a_twin_that_comes_with_a_swap_gets_the_new_hooks) {
    load_cargo(f);
    varve_world *staging = fixture_twin(f);
    const varve_entity entity = varve_spawn(staging, &(varve_value){first.ids[0], &(Owned){.value = 8}}, 1);
    CHECK_OK(staging, varve_detach(staging, entity, first.ids[0]));
    CHECK_OK(f->world, varve_world_swap(f->world, staging));
    varve_world_destroy(staging);
    game_replace(f->world, &first, &second);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
}

WORLD_TEST(module_holders, a_like_world_that_loads_the_module_takes_its_types_over) {
    load_cargo(f);
    varve_detach(f->world, varve_spawn(f->world, &(varve_value){first.ids[0], NULL}, 1), first.ids[0]);
    varve_world *like = fixture_twin(f);
    const varve_entity held = varve_spawn(like, &(varve_value){first.ids[0], &(Owned){.value = 8}}, 1);
    const varve_entity detached = varve_clone(like, held, 0);
    CHECK_OK(like, varve_detach(like, detached, first.ids[0]));
    CHECK_OK(like, game_load(like, &first));

    second.types[0] = game_owned(&second, &f->tokens, true);
    CHECK_OK(f->world, game_load(f->world, &second));
    game_replace(like, &first, &second);
    CHECK_OK(like, varve_attach(like, detached, second.ids[0]));
    const WideOwned *value = varve_get(like, detached, second.ids[0]);
    CHECK(value->owned.value == 8 && value->extra == 9);
    varve_world_destroy(like);
}

WORLD_TEST(module_holders, a_like_world_that_outlives_its_model_can_be_reloaded) {
    load_cargo(f);
    varve_world *like = fixture_twin(f);
    varve_world_destroy(f->world);
    f->world = like;
    const varve_entity entity = varve_spawn(like, &(varve_value){first.ids[0], &(Owned){.value = 8}}, 1);
    varve_snapshot *snapshot = varve_snapshot_take(like, 0);
    game_check_refused(like, &second, VARVE_ERR_BUSY, "'Cargo' has values that need its hooks");
    varve_snapshot_destroy(snapshot);
    game_replace(like, &first, &second);
    CHECK_OK(like, varve_destroy(like, entity));
}

WORLD_TEST(module_holders, a_twin_from_a_world_with_its_own_module_gets_the_new_hooks) {
    load_cargo(f);
    varve_world *other = fixture_twin(f);
    CHECK_OK(other, game_load(other, &first));
    const varve_entity entity = varve_spawn(other, &(varve_value){first.ids[0], &(Owned){.value = 8}}, 1);
    CHECK_OK(other, varve_detach(other, entity, first.ids[0]));
    CHECK_OK(f->world, varve_world_swap(f->world, other));
    varve_world_destroy(other);
    game_replace(f->world, &first, &second);
    CHECK_OK(f->world, varve_destroy(f->world, entity));
}

WORLD_TEST(module_holders, plain_snapshots_restore_across_a_reload_that_keeps_the_layout) {
    const varve_entity entity = load_gold(f);
    populate(f, 300, NULL);
    second = first;
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    const uint64_t was = portrait(f->world);
    game_replace(f->world, &first, &second);
    varve_diff *diff = varve_diff_to_world(before, f->world, 0);
    CHECK(diff && varve_diff_count(diff) == 0);
    varve_diff_destroy(diff);

    write_number(f->world, entity, second.ids[0], 8);
    churn(f, 1, 100);
    varve_snapshot *after = varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY);
    const uint64_t is = portrait(f->world);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_EQ(portrait(f->world), was);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, after, 0));
    CHECK_EQ(portrait(f->world), is);
    varve_snapshot_destroy(after);
    varve_snapshot_destroy(before);
}

WORLD_TEST(module_holders, a_snapshot_or_diff_of_an_old_layout_can_be_read_and_not_restored) {
    const varve_entity entity = load_gold(f);
    spawn_numbered(f->world, first.ids[0], 600, NULL);
    varve_snapshot *stale = varve_snapshot_take(f->world, 0);
    write_number(f->world, entity, first.ids[0], 8);
    varve_diff *diff = varve_diff_from_world(f->world, stale, 0);
    game_replace(f->world, &first, &second);
    const uint64_t migrated = portrait(f->world);
    CHECK_FAILS(f->world, varve_snapshot_restore(f->world, stale, 0), VARVE_ERR_MISMATCH, "'Gold'");
    CHECK_FAILS(f->world, varve_diff_apply(f->world, diff, &(size_t){0}, 1, 0), VARVE_ERR_MISMATCH, "'Gold'");
    CHECK_EQ(*(const int32_t *)varve_snapshot_get(stale, entity, "Gold"), 7);

    /* With the newer one gone, the stale one is what the next is compared with. */
    varve_snapshot_destroy(varve_snapshot_take(f->world, 0));
    varve_snapshot *fresh = varve_snapshot_take(f->world, VARVE_SNAPSHOT_VERIFY);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_snapshot_restore(f->world, fresh, 0));
    CHECK_EQ(portrait(f->world), migrated);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(fresh);
    varve_snapshot_destroy(stale);
}

static bool migrate_nothing(varve_migration *migration, void *user) {
    return migration && user;
}

WORLD_TEST(module_holders, a_plain_snapshot_or_diff_keeps_no_pointer_to_the_old_build) {
    first = second = (game){.types = {narrow_number("Gold", 0)}};
    first.types[0].migrate = migrate_nothing;
    first.types[0].user = &first;
    CHECK_OK(f->world, game_load(f->world, &first));
    const varve_entity entity = spawn_number(f->world, first.ids[0], 7);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const varve_component_desc *kept = varve_describe(f->world, first.ids[0]); /* by the snapshot */
    write_number(f->world, entity, first.ids[0], 8);
    varve_diff *diff = varve_diff_to_world(snapshot, f->world, 0);
    game_replace(f->world, &first, &second);
    CHECK(!kept->migrate && !kept->user);
    CHECK(!varve_diff_at(diff, 0)->component->migrate && !varve_diff_at(diff, 0)->component->user);
    varve_diff_destroy(diff);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(module_holders, a_like_world_that_could_call_the_old_migrate_refuses_the_reload) {
    first = second = (game){.types = {narrow_number("Gold", 0)}};
    first.types[0].migrate = second.types[0].migrate = migrate_nothing;
    CHECK_OK(f->world, game_load(f->world, &first));
    const varve_entity entity = spawn_number(f->world, first.ids[0], 7);
    CHECK_OK(f->world, varve_detach(f->world, entity, first.ids[0]));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    varve_world *like = fixture_twin(f);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Gold' has lent its code");
    varve_world_destroy(like);
    game_replace(f->world, &first, &second);
    game_replace(f->world, &second, &first);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(module_holders, a_state_of_an_old_version_is_not_restored) {
    load_gold(f);
    second = first;
    second.types[0].version = 1;
    varve_undo_stack *undo = varve_undo_create(f->world, NULL);
    spawn_number(f->world, first.ids[0], 8);
    CHECK_OK(f->world, varve_undo_commit(undo, "spawn"));
    game_replace(f->world, &first, &second);
    CHECK_FAILS(f->world, varve_undo(undo, 0), VARVE_ERR_MISMATCH,
                "'Gold' is registered with version 1, not 0");
    varve_undo_destroy(undo);
}

WORLD_TEST(module_holders, play_takes_new_code_but_no_layout_that_it_could_not_stop_in) {
    const varve_entity entity = load_gold(f);
    game same = first;
    CHECK_OK(f->world, varve_scene_set_root(f->world, entity));
    CHECK_OK(f->world, varve_play_start(f->world, NULL));
    write_number(f->world, entity, first.ids[0], 8);
    CHECK_OK(f->world, varve_play_advance(f->world, 1));
    game_replace(f->world, &first, &same);
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Gold' changes, so stopping play could not");
    write_number(f->world, entity, first.ids[0], 9);
    CHECK_OK(f->world, varve_play_advance(f->world, 1));
    CHECK_OK(f->world, varve_play_rewind(f->world, 1));
    CHECK_EQ(number_of(f->world, entity, first.ids[0]), 8);
    CHECK_OK(f->world, varve_play_stop(f->world));
    CHECK_EQ(number_of(f->world, entity, first.ids[0]), 7);
    game_replace(f->world, &same, &second);
}

WORLD_TEST(module_holders, pending_commands_refuse_a_new_layout) {
    const varve_entity entity = load_gold(f);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_set(commands, entity, first.ids[0], &(int32_t){8}));
    game_check_refused(f->world, &second, VARVE_ERR_BUSY, "'Gold' changes, and a command buffer");
    CHECK_OK(f->world, varve_commands_apply(commands));
    game_replace(f->world, &first, &second);
    CHECK_EQ(((const Wide *)varve_get(f->world, entity, second.ids[0]))->number, 8);
}

WORLD_TEST(module_holders, pending_commands_pass_to_the_new_hooks) {
    const varve_entity entity = load_cargo(f);
    varve_commands *commands = varve_commands_create(f->world);
    CHECK_OK(f->world, varve_defer_set(commands, entity, first.ids[0], &(Owned){.value = 8}));
    game_replace(f->world, &first, &second);
    CHECK_OK(f->world, varve_commands_apply(commands));
    CHECK_EQ(((const Owned *)varve_get(f->world, entity, second.ids[0]))->value, 8);
}
