/* An undo stack in play mode. */
#include "tests/support/theatre.h"

static varve_wait count_frames(theatre *t, const varve_hook *hook) {
    (void)t;
    ((Part *)varve_hook_get_mut(hook))->number++;
    return (varve_wait){.step = 1};
}

static void run(theatre *t, int frames) {
    t->act = count_frames;
    for (int i = 0; i < frames; i++) {
        CHECK_OK(t->world, varve_play_step(t->world, 0.25));
    }
    theatre_take(t);
}

static void rename_root(theatre *t, varve_undo_stack *stack, const char *name) {
    CHECK_OK(t->world, varve_set_name(t->world, t->root, name));
    CHECK(varve_undo_has_edits(stack));
    CHECK_OK(t->world, varve_undo_commit(stack, name));
}

/* The root has this name, and both play and the game are at this frame. */
static void check_at(theatre *t, const char *name, uint64_t frame) {
    CHECK_TEXT(varve_name(t->world, t->root), name);
    CHECK_EQ(varve_play_inspect(t->world).frame, frame);
    CHECK_EQ(((const Part *)varve_get(t->world, t->chosen, t->a))->number, frame);
    CHECK(varve_is_simulating(t->world, t->chosen, t->a));
}

static varve_undo_stack *start(theatre *t, const varve_play_desc *desc) {
    t->chosen = theatre_cast(t, "e", "A", t->root);
    varve_undo_stack *stack = varve_undo_create(t->world, NULL);
    CHECK_OK(t->world, varve_play_start(t->world, desc));
    return stack;
}

SCENE_TEST(undo_play, the_stop_gives_the_editors_steps_back) {
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    rename_root(t, stack, "done");
    rename_root(t, stack, "undone");
    CHECK_OK(world, varve_undo(stack, 0));
    const varve_undo_state saved = varve_undo_current(stack);
    const size_t bytes = varve_undo_measure(stack).bytes;
    for (int has_edits = 0; has_edits < 2; has_edits++) {
        CHECK_OK(world, has_edits ? varve_add(world, t->root, f->enemy, NULL) : VARVE_OK);
        CHECK_OK(world, varve_play_start(world, NULL));
        CHECK(!varve_undo_has_edits(stack) && varve_undo_steps(stack, NULL, 0) == 0);
        CHECK_FAILS(world, varve_undo(stack, 0), VARVE_ERR_MISSING, "since play started");
        CHECK_FAILS(world, varve_redo(stack, 0), VARVE_ERR_MISSING, "since play started");
        CHECK_FAILS(world, varve_undo_amend(stack, "Drag"), VARVE_ERR_MISSING, "no step");
        CHECK_FAILS(world, varve_undo_seek(stack, saved, 0), VARVE_ERR_BUSY, "stop play first");
        CHECK(varve_undo_snapshot(stack, saved));
        run(t, 2);
        rename_root(t, stack, "played");
        const varve_undo_state played = varve_undo_current(stack);
        CHECK_OK(world, varve_play_stop(world));

        CHECK(varve_undo_current(stack).id == saved.id && varve_undo_has_edits(stack) == has_edits);
        CHECK_EQ(varve_undo_measure(stack).bytes, bytes);
        CHECK_TEXT(varve_undo_label(stack), "done");
        CHECK_TEXT(varve_redo_label(stack), "undone");
        CHECK_FAILS(world, varve_undo_seek(stack, played, 0), VARVE_ERR_MISSING, "no longer kept");
    }
    CHECK_OK(world, varve_undo_discard(stack, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(varve_name(world, t->root), "done");
    CHECK_OK(world, varve_play_start(world, NULL));
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, an_undo_goes_to_just_before_the_edit) {
    varve_undo_stack *stack = start(t, NULL);
    run(t, 3);
    rename_root(t, stack, "first");
    run(t, 4);
    rename_root(t, stack, "second");
    run(t, 1);
    CHECK(!varve_undo_has_edits(stack));
    CHECK_OK(world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
    check_at(t, "first", 7);
    CHECK_OK(world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
    check_at(t, "root", 3);
    CHECK_OK(world, varve_redo(stack, VARVE_RESTORE_NOTIFY));
    check_at(t, "first", 3);
    CHECK_SCRIPT(t, "");

    run(t, 2);
    CHECK(!varve_redo_label(stack));
    CHECK_OK(world, varve_destroy(world, t->chosen));
    CHECK_FAILS(world, varve_undo(stack, 0), VARVE_ERR_BUSY, "uncommitted");
    CHECK_OK(world, varve_undo_discard(stack, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(t, "<e.A -e.A +e.A' >e.A'");
    check_at(t, "first", 5);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_rewind_forgets_the_steps_that_it_takes_back) {
    varve_undo_stack *stack = start(t, NULL);
    run(t, 1);
    rename_root(t, stack, "first");
    run(t, 1);
    rename_root(t, stack, "second");
    run(t, 2);
    CHECK_OK(world, varve_play_seek(world, 3));
    CHECK_TEXT(varve_undo_label(stack), "second");
    CHECK_OK(world, varve_play_seek(world, 2));
    CHECK(!varve_undo_has_edits(stack) && varve_undo_steps(stack, NULL, 0) == 1);
    check_at(t, "first", 2);
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 1);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_step_outlasts_the_frame_that_it_was_made_at) {
    varve_undo_stack *stack = start(t, &(varve_play_desc){.history.max_frames = 2});
    run(t, 1);
    rename_root(t, stack, "first");
    run(t, 9);
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 1);
    run(t, 2);
    CHECK_OK(world, varve_play_rewind(world, 1));
    check_at(t, "root", 2);
    varve_undo_destroy(stack);
}

/* The history has exactly these frames. */
static void check_range(theatre *t, uint64_t oldest, uint64_t newest) {
    CHECK_EQ(varve_play_inspect(t->world).oldest, oldest);
    CHECK_EQ(varve_play_inspect(t->world).newest, newest);
    CHECK_EQ(varve_history_measure(varve_play_history(t->world)).frame_count, newest - oldest + 1);
}

SCENE_TEST(undo_play, a_restored_frame_that_the_history_lacks_is_recorded) {
    varve_undo_stack *stack = start(t, &(varve_play_desc){.history = {.max_frames = 3, .checksums = true}});
    run(t, 1);
    const uint64_t checksum = varve_checksum(world, 0);
    rename_root(t, stack, "first");
    run(t, 1);
    rename_root(t, stack, "second");
    run(t, 5);
    rename_root(t, stack, "third");
    varve_undo_step steps[3];
    CHECK_EQ(varve_undo_steps(stack, steps, 3), 3);
    CHECK_OK(world, varve_undo(stack, 0));
    check_range(t, 5, 7);
    CHECK_OK(world, varve_undo_seek(stack, steps[0].before, 0));
    check_range(t, 1, 1);
    CHECK_EQ(varve_history_checksum(varve_play_history(world), 1), checksum);
    CHECK_OK(world, varve_undo_seek(stack, steps[1].after, 0));
    check_range(t, 1, 2);
    CHECK_OK(world, varve_redo(stack, 0));
    check_range(t, 7, 7);

    /* The redo recorded the frame with its edit, so a rewind to that frame keeps the step. */
    CHECK_OK(world, varve_play_rewind(world, 1));
    check_at(t, "third", 7);
    CHECK_TEXT(varve_undo_label(stack), "third");
    CHECK_OK(world, varve_undo_seek(stack, steps[0].before, 0));
    CHECK_OK(world, varve_play_rewind(world, 1));
    check_at(t, "root", 1);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_redo_goes_to_just_after_the_edit) {
    varve_undo_stack *stack = start(t, NULL);
    run(t, 1);
    rename_root(t, stack, "first");
    const varve_undo_state first = varve_undo_current(stack);
    run(t, 2);
    rename_root(t, stack, "second");
    rename_root(t, stack, "third");
    run(t, 2);
    for (int i = 0; i < 3; i++) {
        CHECK_OK(world, varve_undo(stack, 0));
    }
    check_range(t, 0, 5);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "first", 1);
    CHECK_EQ(varve_undo_current(stack).id, first.id);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "second", 3);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "third", 3);
    CHECK(!varve_redo_label(stack) && !varve_undo_has_edits(stack));

    varve_undo_step steps[3];
    CHECK_EQ(varve_undo_steps(stack, steps, 3), 3);
    CHECK(steps[0].after.id != steps[1].before.id && steps[1].after.id == steps[2].before.id);
    varve_undo_destroy(stack);
}

/* Renames the root before each of two frames, and then lets two more run. */
static void drag(theatre *t) {
    CHECK_OK(t->world, varve_set_name(t->world, t->root, "near"));
    run(t, 1);
    CHECK_OK(t->world, varve_set_name(t->world, t->root, "far"));
    run(t, 3);
}

SCENE_TEST(undo_play, edits_stay_uncommitted_while_frames_run) {
    varve_undo_stack *stack = start(t, NULL);
    run(t, 2);
    drag(t);
    CHECK(varve_undo_has_edits(stack));
    CHECK_OK(world, varve_undo_discard(stack, 0));
    check_at(t, "root", 2);
    drag(t);
    CHECK_OK(world, varve_undo_commit(stack, "Drag"));
    run(t, 1);
    CHECK(!varve_undo_has_edits(stack));
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 2);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "far", 6);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_rewind_into_a_drag_keeps_the_part_before_that_frame) {
    varve_undo_stack *stack = start(t, NULL);
    run(t, 2);
    drag(t);
    CHECK_OK(world, varve_play_seek(world, 2));
    CHECK(!varve_undo_has_edits(stack));
    drag(t);
    CHECK_OK(world, varve_play_seek(world, 5));
    CHECK(varve_undo_has_edits(stack));
    CHECK_OK(world, varve_undo_commit(stack, "Drag"));
    CHECK_OK(world, varve_play_seek(world, 3));
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 2);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "near", 3);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, unhashed_input_between_frames_is_no_edit) {
    const varve_component input = varve_register(
        world, &(varve_component_desc){.name = "Input", .size = sizeof(int32_t), .flags = VARVE_UNHASHED});
    CHECK_OK(world, varve_resource_set(world, input, NULL));
    varve_undo_stack *stack = start(t, NULL);
    for (int32_t keys = 1; keys < 4; keys++) {
        CHECK_OK(world, varve_resource_set(world, input, &keys));
        run(t, 1);
    }
    rename_root(t, stack, "first");
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 3);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, limits_forget_whole_steps) {
    t->chosen = theatre_cast(t, "e", "A", t->root);
    const varve_undo_desc limits[] = {{.max_steps = 1}, {.max_bytes = 1}};
    for (size_t i = 0; i < LENGTH(limits); i++) {
        varve_undo_stack *stack = varve_undo_create(world, &limits[i]);
        CHECK_OK(world, varve_play_start(world, NULL));
        rename_root(t, stack, "first");
        run(t, 2);
        rename_root(t, stack, "second");
        CHECK_OK(world, varve_undo(stack, 0));
        check_at(t, "first", 2);
        CHECK(!varve_undo_label(stack));
        CHECK_OK(world, varve_play_stop(world));
        varve_undo_destroy(stack);
    }
}

SCENE_TEST(undo_play, frames_that_are_not_recorded_count_as_edits) {
    varve_undo_stack *stack = start(t, &(varve_play_desc){.no_history = true});
    CHECK(!varve_undo_has_edits(stack));
    run(t, 2);
    CHECK(varve_undo_has_edits(stack));
    rename_root(t, stack, "first");
    CHECK_OK(world, varve_undo(stack, 0));
    check_at(t, "root", 0);
    CHECK_OK(world, varve_redo(stack, 0));
    check_at(t, "first", 2);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_stack_made_or_cleared_in_play_has_the_edited_world_afterwards) {
    varve_undo_stack *stacks[2] = {varve_undo_create(world, NULL)};
    rename_root(t, stacks[0], "edited");
    CHECK_OK(world, varve_play_start(world, NULL));
    run(t, 2);
    CHECK_OK(world, varve_set_name(world, t->root, "played"));
    CHECK_OK(world, varve_undo_clear(stacks[0]));
    stacks[1] = varve_undo_create(world, NULL);
    CHECK(!varve_undo_has_edits(stacks[0]) && !varve_undo_has_edits(stacks[1]));
    CHECK_OK(world, varve_play_stop(world));
    for (size_t i = 0; i < LENGTH(stacks); i++) {
        CHECK(!varve_undo_has_edits(stacks[i]) && varve_undo_steps(stacks[i], NULL, 0) == 0);
        CHECK_OK(world, varve_undo_discard(stacks[i], 0));
        CHECK_TEXT(varve_name(world, t->root), "edited");
        varve_undo_destroy(stacks[i]);
    }
}

SCENE_TEST(undo_play, what_a_stop_keeps_is_an_edit_of_the_editors) {
    varve_undo_stack *stack = start(t, NULL);
    rename_root(t, stack, "kept");
    varve_diff *changes = varve_play_changes(world);
    const size_t indices[] = {0, 1, 2, 3, 4, 5, 6, 7};
    CHECK_LE(varve_diff_count(changes), LENGTH(indices));
    CHECK_OK(world, varve_play_stop_keeping(world, changes, indices, varve_diff_count(changes)));
    CHECK(varve_undo_has_edits(stack) && !varve_undo_label(stack));
    CHECK_OK(world, varve_undo_commit(stack, "Keep"));
    CHECK_OK(world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
    CHECK_TEXT(varve_name(world, t->root), "root");
    varve_diff_destroy(changes);
    varve_undo_destroy(stack);
}

SCENE_TEST(undo_play, a_stack_outlasts_a_world_that_ends_in_play) {
    varve_undo_stack *stack = varve_undo_create(world, NULL);
    rename_root(t, stack, "edited");
    CHECK_OK(world, varve_play_start(world, NULL));
    rename_root(t, stack, "played");
    run(t, 1);
    varve_world_destroy(world);
    f->world = NULL;
    CHECK_TEXT(varve_undo_label(stack), "edited");
    varve_undo_destroy(stack);
}
