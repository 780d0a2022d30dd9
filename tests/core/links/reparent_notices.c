/* What observers and ticks say of moves in the hierarchy. */
#include "tests/support/sample.h"
#include "tests/support/transcript.h"

#define CHECK_HEARD(expected) CHECK_TEXT(transcript_take(&heard), expected)

static void observe_moves(varve_world *world, transcript *heard, varve_component component) {
    const varve_observer_desc desc = {
        .events = VARVE_ON_REPARENT, .component = component, .callback = transcribe, .user = heard};
    CHECK(varve_observe(world, &desc).id);
}

/* Slot 1 is the parent of slots 2 to 4, and slot 5 is another root. */
static void make_family(const fixture *f, varve_entity slots[6]) {
    spawn_numbered(f->world, f->health, 5, slots + 1);
    for (size_t i = 2; i <= 4; i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, slots[i], slots[1]));
    }
}

WORLD_TEST(reparent_notices, each_move_is_heard_once_with_the_old_parent) {
    varve_world *world = f->world;
    varve_entity at[6];
    make_family(f, at);
    transcript heard = {0};
    observe_moves(world, &heard, (varve_component){0});
    CHECK_OK(world, varve_insert_before(world, at[4], at[2]));
    CHECK_OK(world, varve_set_parent(world, at[2], at[5]));
    CHECK_OK(world, varve_set_parent(world, at[3], 0));
    CHECK_OK(world, varve_set_parent(world, at[1], at[5]));
    CHECK_HEARD("move 4 1>1; move 2 1>5; move 3 1>0; move 1 0>5");

    CHECK_OK(world, varve_set_parent(world, at[1], at[5]));
    CHECK_OK(world, varve_insert_before(world, at[2], at[1]));
    CHECK_OK(world, varve_set_parent(world, at[3], 0));
    CHECK_FAILS(world, varve_set_parent(world, at[5], at[4]), VARVE_ERR_CYCLE, "cycle");
    CHECK_OK(world, varve_destroy(world, varve_clone(world, at[1], at[5])));
    CHECK_HEARD("");

    varve_commands *commands = varve_commands_create(world);
    CHECK(varve_defer_spawn_child(commands, at[3], NULL, 0));
    CHECK_OK(world, varve_commands_apply(commands));
    CHECK_HEARD("move 6 0>3");
}

WORLD_TEST(reparent_notices, a_component_or_a_query_narrows_them) {
    varve_world *world = f->world;
    varve_entity at[6];
    make_family(f, at);
    transcript heard = {0}, of_query = {0};
    observe_moves(world, &heard, f->enemy);
    FOLLOW(world, &of_query, VARVE_ON_REPARENT, {f->health, VARVE_READ}, {f->enemy, VARVE_WITHOUT});
    CHECK_OK(world, varve_add(world, at[2], f->enemy, NULL));
    CHECK_OK(world, varve_set_enabled(world, at[4], false));
    for (size_t i = 2; i <= 4; i++) {
        CHECK_OK(world, varve_set_parent(world, at[i], at[5]));
    }
    CHECK_HEARD("move 2 1>5");
    CHECK_TEXT(transcript_take(&of_query), "move 3 1>5");
}

WORLD_TEST(reparent_notices, a_restore_and_a_diff_tell_of_moves_and_not_of_neighbours_that_came_or_went) {
    varve_world *world = f->world;
    varve_entity at[6];
    make_family(f, at);
    varve_snapshot *start = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_insert_before(world, varve_create(world), at[4]));
    CHECK_OK(world, varve_set_parent(world, at[2], at[5]));
    varve_diff *diff = varve_diff_to_world(start, world, 0);
    transcript heard = {0};
    observe_moves(world, &heard, (varve_component){0});
    CHECK_OK(world, varve_snapshot_restore(world, start, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("move 2 5>1");
    CHECK_OK(world, varve_diff_apply_all(world, diff, 0));
    CHECK_HEARD("move 2 1>5");
    CHECK_OK(world, varve_snapshot_restore(world, start, 0));
    CHECK_HEARD("");

    CHECK_OK(world, varve_insert_before(world, at[4], at[3]));
    CHECK_OK(world, varve_snapshot_restore(world, start, VARVE_RESTORE_NOTIFY));
    CHECK_HEARD("move 4 1>1; move 3 1>1; move 4 1>1");
    varve_diff_destroy(diff);
    varve_snapshot_destroy(start);
}

static bool has_moved(varve_world *world, varve_tick *since) {
    const bool moved = varve_hierarchy_tick(world) > *since;
    *since = varve_mark(world);
    return moved;
}

WORLD_TEST(reparent_notices, the_tick_moves_with_the_links_and_not_with_components) {
    varve_world *world = f->world, *other = fixture_twin(f);
    CHECK(varve_hierarchy_tick(world) == 0 && varve_hierarchy_tick(NULL) == 0);
    varve_entity at[6];
    varve_tick since = 0;
    make_family(f, at);
    CHECK(has_moved(world, &since));
    varve_snapshot *start = varve_snapshot_take(world, 0);
    CHECK_OK(world, varve_remove(world, at[1], f->health));
    CHECK_OK(world, varve_destroy(world, at[5]));
    CHECK_OK(world, varve_snapshot_restore(world, start, 0));
    CHECK(!has_moved(world, &since));
    CHECK_OK(world, varve_insert_before(world, at[4], at[2]));
    CHECK(has_moved(world, &since));
    CHECK_OK(world, varve_snapshot_restore(world, start, 0));
    CHECK(has_moved(world, &since));
    CHECK_OK(world, varve_destroy(world, at[3]));
    CHECK(has_moved(world, &since));
    for (int swap = 0; swap < 2; swap++) {
        CHECK_OK(world, varve_world_swap(world, other));
        CHECK(has_moved(world, &since));
    }
    CHECK_OK(world, varve_world_clear(world));
    CHECK(has_moved(world, &since));
    varve_snapshot_destroy(start);
    varve_world_destroy(other);
}
