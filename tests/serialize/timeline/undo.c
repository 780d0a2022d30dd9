/* Undo and redo. */
#include "tests/support/journal.h"
#include "tests/support/sample.h"

static void commit_health(fixture *f, varve_undo_stack *stack, varve_entity entity, int32_t points,
                          const char *label) {
    write_number(f->world, entity, f->health, points);
    CHECK_OK(f->world, varve_undo_commit(stack, label));
}

static void check_counts(const varve_undo_stack *stack, size_t undo_count, size_t redo_count) {
    CHECK_EQ(varve_undo_measure(stack).undo_count, undo_count);
    CHECK_EQ(varve_undo_measure(stack).redo_count, redo_count);
}

WORLD_TEST(undo, goes_back_and_forth_through_every_step) {
    populate(f, 300, NULL);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    uint64_t portraits[21] = {portrait(f->world)};
    for (uint32_t step = 1; step <= 20; step++) {
        churn(f, step, 20);
        portraits[step] = portrait(f->world);
        CHECK_OK(f->world, varve_undo_commit(stack, "Edit"));
    }
    CHECK_FAILS(f->world, varve_redo(stack, 0), VARVE_ERR_MISSING, "nothing to redo");
    for (uint32_t step = 20; step-- > 0;) {
        CHECK_OK(f->world, varve_undo(stack, 0));
        CHECK_EQ(portrait(f->world), portraits[step]);
    }
    CHECK_FAILS(f->world, varve_undo(stack, 0), VARVE_ERR_MISSING, "nothing to undo");
    for (uint32_t step = 1; step <= 20; step++) {
        CHECK_OK(f->world, varve_redo(stack, 0));
        CHECK_EQ(portrait(f->world), portraits[step]);
    }
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, lists_its_own_copies_of_labels_and_seeks_by_state) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK(!varve_undo_label(stack) && !varve_redo_label(stack));
    CHECK_FAILS(f->world, varve_undo_commit(stack, NULL), VARVE_ERR_ARGUMENT, "label");
    for (char label[] = "1"; label[0] <= '3'; label[0]++) {
        commit_health(f, stack, entity, label[0] - '0', label);
    }
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_TEXT(varve_undo_label(stack), "2");
    CHECK_TEXT(varve_redo_label(stack), "3");

    varve_undo_step steps[3];
    CHECK_EQ(varve_undo_steps(stack, NULL, 0), 3);
    CHECK_EQ(varve_undo_steps(stack, steps, 3), 3);
    CHECK_TEXT(steps[0].label, "1");
    CHECK(!steps[0].is_undone && !steps[1].is_undone && steps[2].is_undone);
    CHECK_EQ(varve_undo_current(stack).id, steps[1].after.id);
    const Health *undone = varve_snapshot_get(varve_undo_snapshot(stack, steps[2].after), entity, "Health");
    CHECK_EQ(undone->points, 3);

    CHECK_OK(f->world, varve_undo_seek(stack, steps[0].before, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 0);
    CHECK_OK(f->world, varve_undo_seek(stack, steps[2].after, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 3);
    CHECK_FAILS(f->world, varve_undo_seek(stack, (varve_undo_state){99}, 0), VARVE_ERR_MISSING,
                "not of this stack");
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, a_new_step_drops_those_that_were_undone) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    commit_health(f, stack, entity, 1, "One");
    commit_health(f, stack, entity, 2, "Two");
    const varve_undo_state saved = varve_undo_current(stack);
    CHECK_OK(f->world, varve_undo(stack, 0));
    commit_health(f, stack, entity, 3, varve_redo_label(stack));
    check_counts(stack, 2, 0);
    CHECK_TEXT(varve_undo_label(stack), "Two");
    CHECK_FAILS(f->world, varve_undo_seek(stack, saved, 0), VARVE_ERR_MISSING, "no longer kept");

    CHECK_OK(f->world, varve_undo_clear(stack));
    check_counts(stack, 0, 0);
    CHECK_EQ(number_of(f->world, entity, f->health), 3);
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, amending_makes_one_step_of_many_edits) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK_FAILS(f->world, varve_undo_amend(stack, "Drag"), VARVE_ERR_MISSING, "no step to amend");
    commit_health(f, stack, entity, 1, "Drag");
    const varve_undo_state saved = varve_undo_current(stack);
    write_number(f->world, entity, f->health, 2);
    CHECK_OK(f->world, varve_undo_amend(stack, varve_undo_label(stack)));
    CHECK(varve_undo_current(stack).id != saved.id);
    check_counts(stack, 1, 0);
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 0);
    CHECK_TEXT(varve_redo_label(stack), "Drag");
    CHECK_OK(f->world, varve_redo(stack, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 2);
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, refuses_to_lose_uncommitted_edits_until_they_are_discarded) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    commit_health(f, stack, entity, 1, "One");
    commit_health(f, stack, entity, 2, "Two");
    CHECK_OK(f->world, varve_undo(stack, 0));
    write_number(f->world, entity, f->health, 9);
    CHECK(varve_undo_has_edits(stack));
    CHECK_FAILS(f->world, varve_undo(stack, 0), VARVE_ERR_BUSY, "uncommitted edits");
    CHECK_FAILS(f->world, varve_redo(stack, 0), VARVE_ERR_BUSY, "uncommitted edits");
    CHECK_FAILS(f->world, varve_undo_seek(stack, varve_undo_current(stack), 0), VARVE_ERR_BUSY,
                "uncommitted");
    CHECK_EQ(number_of(f->world, entity, f->health), 9);
    CHECK_OK(f->world, varve_undo_discard(stack, 0));
    CHECK_EQ(number_of(f->world, entity, f->health), 1);
    CHECK_OK(f->world, varve_redo(stack, 0));
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, sees_no_edit_in_equal_writes_local_values_or_a_stopped_play) {
    const varve_entity entity = spawn_number(f->world, f->health, 4);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    write_number(f->world, entity, f->health, 4);
    CHECK_OK(f->world, varve_set(f->world, entity, f->buffer, &(Buffer){7}));
    varve_snapshot *edited = varve_snapshot_take(f->world, 0);
    spawn_numbered(f->world, f->health, 100, NULL);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, edited, VARVE_RESTORE_RETIRE));
    CHECK(!varve_undo_has_edits(stack));
    varve_snapshot_destroy(edited);
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, never_issues_a_handle_from_an_undone_step_for_something_else) {
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    varve_entity made[60];
    for (size_t i = 0; i < LENGTH(made); i++) {
        made[i] = spawn_number(f->world, f->health, (int32_t)i);
        CHECK(!contains(made, i, made[i]));
        if (i % 5 == 4) {
            CHECK_OK(f->world, varve_undo_discard(stack, 0));
            continue;
        }
        CHECK_OK(f->world, varve_undo_commit(stack, "Create"));
        CHECK_OK(f->world, varve_undo(stack, 0));
        CHECK(!varve_is_alive(f->world, made[i]));
        CHECK_OK(f->world, varve_redo(stack, 0));
        CHECK_EQ(number_of(f->world, made[i], f->health), i);
        for (size_t back = i % 3; back > 0 && varve_undo_label(stack); back--) {
            CHECK_OK(f->world, varve_undo(stack, 0));
        }
        CHECK_OK(f->world, varve_world_compact(f->world));
    }
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, brings_back_a_subtree_with_its_handles_and_its_place_among_its_siblings) {
    varve_entity e[6];
    spawn_numbered(f->world, f->health, LENGTH(e), e);
    for (size_t i = 1; i < LENGTH(e); i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, e[i], i <= 3 ? e[0] : e[2]));
    }
    CHECK_OK(f->world, varve_set(f->world, e[0], f->target, &(Target){e[5]}));
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    CHECK_OK(f->world, varve_destroy(f->world, e[2]));
    CHECK_OK(f->world, varve_undo_commit(stack, "Delete"));
    spawn_numbered(f->world, f->score, 3, NULL); /* into the same slots */
    CHECK_OK(f->world, varve_undo_commit(stack, "Create"));

    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK(varve_next_sibling(f->world, e[1]) == e[2] && varve_next_sibling(f->world, e[2]) == e[3]);
    CHECK(varve_first_child(f->world, e[2]) == e[4] && varve_last_child(f->world, e[2]) == e[5]);
    const Target *target = varve_get(f->world, e[0], f->target);
    CHECK_EQ(number_of(f->world, target->entity, f->health), 5);
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, tells_observers_when_asked) {
    static journal notices;
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    spawn_number(f->world, f->health, 5);
    CHECK_OK(f->world, varve_undo_commit(stack, "Create"));
    journal_observe(&notices, f->world, VARVE_ON_ADD | VARVE_ON_REMOVE, f->health);
    CHECK_FAILS(f->world, varve_undo(stack, VARVE_SNAPSHOT_FULL), VARVE_ERR_ARGUMENT, "flags");
    CHECK_OK(f->world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
    CHECK_OK(f->world, varve_redo(stack, VARVE_RESTORE_NOTIFY));
    CHECK_OK(f->world, varve_undo(stack, 0));
    CHECK_TEXT(journal_take(&notices), "remove 1 Health=5; add 1 Health=5");
    varve_undo_destroy(stack);
}

static void react(const varve_notice *notice, void *stack) {
    CHECK_FAILS(notice->world, varve_undo(stack, 0), VARVE_ERR_BUSY, "inside an observer");
    CHECK_FAILS(notice->world, varve_undo_commit(stack, "Inside"), VARVE_ERR_BUSY, "inside an observer");
    varve_undo_destroy(stack);
    varve_defer_create(notice->commands);
}

WORLD_TEST(undo, is_refused_inside_observers_and_takes_their_reactions_for_no_edit) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    commit_health(f, stack, entity, 1, "One");
    varve_observe(f->world,
                  &(varve_observer_desc){
                      .events = VARVE_ON_SET, .component = f->health, .callback = react, .user = stack});
    CHECK_OK(f->world, varve_undo(stack, VARVE_RESTORE_NOTIFY));
    CHECK_EQ(varve_entity_count(f->world), 2);
    CHECK_OK(f->world, varve_redo(stack, 0));
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, forgets_the_oldest_steps_to_meet_its_limits_but_never_the_latest) {
    const varve_entity entity = spawn_number(f->world, f->health, 0);
    const varve_undo_desc descs[] = {{.max_steps = 3}, {.max_bytes = 1}, {.max_bytes = 20000}};
    size_t kept[LENGTH(descs)];
    for (size_t i = 0; i < LENGTH(descs); i++) {
        varve_undo_stack *stack = varve_undo_create(f->world, &descs[i]);
        for (int32_t points = 1; points <= 200; points++) {
            commit_health(f, stack, entity, points, "Edit");
            CHECK_LE(varve_undo_measure(stack).bytes, 20000);
        }
        for (kept[i] = 0; varve_undo_label(stack); kept[i]++) {
            CHECK_OK(f->world, varve_undo(stack, 0));
        }
        CHECK_EQ(number_of(f->world, entity, f->health), 200 - kept[i]);
        varve_undo_destroy(stack);
    }
    CHECK(kept[0] == 3 && kept[1] == 1 && kept[2] > 10 && kept[2] < 200);
}

/* Fails each allocation in turn, and leaves the call made. */
static void sweep(fixture *f, varve_undo_stack *stack, varve_status (*call)(varve_undo_stack *stack)) {
    const uint64_t world_before = portrait(f->world), state_before = varve_undo_current(stack).id;
    const varve_undo_stats before = varve_undo_measure(stack);
    for (size_t nth = 1;; nth++) {
        counter_fail_from(&f->memory, nth);
        const varve_status status = call(stack);
        counter_recover(&f->memory);
        if (status == VARVE_OK) {
            CHECK(nth > 1);
            return;
        }
        CHECK_FAILED(f->world, status, VARVE_ERR_MEMORY, "out of memory");
        CHECK_EQ(portrait(f->world), world_before);
        CHECK_EQ(varve_undo_current(stack).id, state_before);
        CHECK_EQ(varve_undo_measure(stack).bytes, before.bytes);
        check_counts(stack, before.undo_count, before.redo_count);
    }
}

static varve_status commit_edit(varve_undo_stack *stack) {
    return varve_undo_commit(stack, "Edit");
}

static varve_status undo_quietly(varve_undo_stack *stack) {
    return varve_undo(stack, 0);
}

WORLD_TEST(undo, changes_nothing_when_memory_runs_out) {
    populate(f, 40, NULL);
    const uint64_t populated = portrait(f->world);
    varve_undo_stack *stack = NULL;
    for (size_t nth = 1; !stack; nth++) {
        counter_fail_from(&f->memory, nth);
        stack = varve_undo_create(f->world, NULL);
        counter_recover(&f->memory);
        CHECK(stack || varve_world_measure(f->world).snapshot_bytes == 0);
    }
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_OK(f->world, varve_world_compact(f->world));
    sweep(f, stack, commit_edit);
    sweep(f, stack, undo_quietly);
    CHECK_EQ(portrait(f->world), populated);
    churn(f, 1, 20);
    sweep(f, stack, commit_edit);
    sweep(f, stack, varve_undo_clear);
    varve_undo_destroy(stack);
}

WORLD_TEST(undo, can_be_listed_and_destroyed_after_its_world) {
    varve_undo_stack *stack = varve_undo_create(f->world, NULL);
    spawn_owned(f, 1);
    CHECK_OK(f->world, varve_undo_commit(stack, "Create"));
    varve_world_destroy(f->world);
    f->world = NULL;
    CHECK_TEXT(varve_undo_label(stack), "Create");
    CHECK_EQ(varve_undo(stack, 0), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_undo_commit(stack, "Late"), VARVE_ERR_ARGUMENT);
    varve_undo_destroy(stack);
}

Test(undo, accepts_null) {
    CHECK(!varve_undo_create(NULL, NULL) && !varve_undo_has_edits(NULL));
    CHECK_EQ(varve_undo(NULL, 0), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_redo(NULL, 0), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_undo_amend(NULL, ""), VARVE_ERR_ARGUMENT);
    CHECK_EQ(varve_undo_seek(NULL, varve_undo_current(NULL), 0), VARVE_ERR_ARGUMENT);
    CHECK(!varve_undo_label(NULL) && !varve_redo_label(NULL) && varve_undo_steps(NULL, NULL, 0) == 0);
    check_counts(NULL, 0, 0);
    varve_undo_destroy(NULL);
}
