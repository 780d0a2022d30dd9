/* Restores, swaps and stops that run out of memory, or that meet a scene which has. */
#include "tests/support/theatre.h"

#include <string.h>

static bool scribble(theatre *t, const varve_hook *hook, char cue) {
    ((Part *)varve_hook_get_mut(hook))->number++;
    t->count += cue == '+' || cue == '>' ? 1 : -1;
    return false;
}

typedef struct stagehand {
    theatre *t;
    varve_snapshot *snapshot;
    varve_undo_stack *stack;
    varve_world *other;
} stagehand;

static varve_status restore(const stagehand *hand) {
    return varve_snapshot_restore(hand->t->world, hand->snapshot, VARVE_RESTORE_NOTIFY);
}

static varve_status undo(const stagehand *hand) {
    return varve_undo(hand->stack, VARVE_RESTORE_NOTIFY);
}

static varve_status rewind_play(const stagehand *hand) {
    return varve_play_seek(hand->t->world, 0);
}

static varve_status stop(const stagehand *hand) {
    return varve_play_stop(hand->t->world);
}

static varve_status swap(const stagehand *hand) {
    return varve_world_swap(hand->t->world, hand->other);
}

/* Makes a call that ends one entity's lives and resumes another's, with memory for `nth - 1` allocations.
 * Returns whether that was too few. */
static bool call_short_of_memory(varve_status (*call)(const stagehand *hand), size_t nth) {
    static fixture f;
    static theatre t;
    fixture_open(&f, SMALL_CHUNK);
    theatre_open(&t, f.world);
    t.direct = scribble;
    const varve_entity dies = theatre_cast(&t, "dies", "AB", t.root);
    CHECK(varve_removals_create(f.world, t.a));
    if (call == rewind_play || call == stop) {
        CHECK_OK(f.world, varve_play_start(f.world, NULL));
    }
    const stagehand hand = {&t, varve_snapshot_take(f.world, 0), varve_undo_create(f.world, NULL),
                            fixture_twin(&f)};
    CHECK_OK(f.world, varve_destroy(f.world, dies));
    theatre_cast(&t, "born", "A", t.root);
    CHECK_OK(f.world, varve_undo_commit(hand.stack, "Edit"));
    CHECK_OK(f.world, varve_world_compact(f.world));
    const uint64_t before = varve_checksum(f.world, 0);
    theatre_take(&t);

    counter_fail_from(&f.memory, nth);
    const varve_status status = call(&hand);
    const bool failed = counter_recover(&f.memory) > 0;
    if (status == VARVE_ERR_MEMORY) {
        CHECK_SCRIPT(&t, "");
        CHECK_EQ(varve_checksum(f.world, 0), before);
    } else {
        CHECK_OK(f.world, status); /* hooks that write plain values need no memory */
        CHECK(strstr(theatre_take(&t), "-born.A"));
        CHECK(call == swap ||
              ((const Part *)varve_get(f.world, dies, t.a))->number == 1 + (call == rewind_play));
    }
    varve_snapshot_destroy(hand.snapshot);
    varve_undo_destroy(hand.stack);
    varve_world_destroy(hand.other);
    fixture_close(&f);
    return failed;
}

Test(replace_failure, no_hook_runs_until_the_call_has_all_its_memory) {
    varve_status (*const calls[])(const stagehand *) = {restore, undo, rewind_play, stop, swap};
    for (size_t i = 0; i < LENGTH(calls); i++) {
        size_t nth = 0;
        do {
            check_context("call %zu, allocation %zu", i, ++nth);
        } while (call_short_of_memory(calls[i], nth));
        CHECK_LE(3, nth);
    }
}

static varve_component buffer;

static bool swap_buffers(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '-') {
        CHECK_OK(t->world, varve_defer_set(hook->commands, hook->entity, buffer, &(Buffer){1}));
        CHECK_OK(t->world, varve_defer_remove(hook->commands, t->chosen, buffer));
    }
    return false;
}

SCENE_TEST(replace_failure, local_values_that_endings_add_go_with_their_entities) {
    enum {
        CROWD = 70
    };
    buffer = f->buffer;
    t->chosen = varve_create(world);
    varve_snapshot *empty = varve_snapshot_take(world, 0);
    varve_world *other = fixture_twin(f);
    varve_removals *reader = varve_removals_create(world, buffer);
    t->direct = swap_buffers;
    for (int swaps = 0; swaps < 2; swaps++) {
        CHECK_OK(world, varve_add(world, t->chosen, buffer, NULL));
        for (int i = 0; i < CROWD; i++) {
            theatre_cast(t, "e", "A", t->root);
        }
        CHECK_OK(world, swaps ? varve_world_swap(world, other)
                              : varve_snapshot_restore(world, empty, VARVE_RESTORE_NOTIFY));
        size_t losses = 0;
        while (varve_removals_next(reader)) {
            losses++;
        }
        CHECK_EQ(losses, CROWD + 1);
        CHECK_VALID(world);
        CHECK_OK(world, varve_world_compact(world));
        theatre_take(t);
    }
    varve_snapshot_destroy(empty);
    varve_world_destroy(other);
}

static varve_world *partner;

static bool build_next_door(theatre *t, const varve_hook *hook, char cue) {
    (void)hook, (void)cue;
    CHECK_REFUSED(partner, varve_create(partner), VARVE_ERR_BUSY, "cannot");
    t->count++;
    return false;
}

SCENE_TEST(replace_failure, the_endings_of_a_swap_cannot_change_the_other_world) {
    theatre_cast(t, "e", "A", t->root);
    partner = fixture_twin(f);
    t->direct = build_next_door;
    CHECK_OK(world, varve_world_swap(world, partner));
    CHECK_EQ(t->count, 1);
    varve_world_destroy(partner);
}

static bool deface_the_name(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '<') {
        ((char *)((varve_string *)varve_get_mut(t->world, hook->entity, VARVE_NAME))->text)[0] = '?';
    }
    return false;
}

SCENE_TEST(replace_failure, play_goes_on_until_every_edited_value_is_back) {
    const varve_entity entity = theatre_cast(t, "edited", "A", t->root);
    const uint64_t edited = varve_checksum(world, VARVE_CHECKSUM_PRESENT);
    t->direct = deface_the_name;
    size_t partial_stops = 0;
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_play_start(world, NULL));
        CHECK_OK(world, varve_set_name(world, entity, "in play"));
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_play_stop(world);
        failed = counter_recover(&f->memory);
        partial_stops += status == VARVE_ERR_PARTIAL;
        CHECK_OK(world, status == VARVE_OK ? status : varve_play_stop(world));
        CHECK_EQ(varve_checksum(world, VARVE_CHECKSUM_PRESENT), edited);
        theatre_take(t);
    }
    CHECK_LE(1, partial_stops);
}

/* ---- A scene that is behind ---- */

/* Moves an entity while memory runs out at every allocation in turn, until that leaves the scene behind. */
static void leave_behind(fixture *f, varve_entity entity, varve_entity parent) {
    CHECK_OK(f->world, varve_world_compact(f->world));
    varve_status status = VARVE_ERR_MEMORY;
    for (size_t nth = 1; status == VARVE_ERR_MEMORY; nth++) {
        counter_fail_from(&f->memory, nth);
        status = varve_set_parent(f->world, entity, parent);
        counter_recover(&f->memory);
    }
    CHECK_EQ(status, VARVE_ERR_PARTIAL);
}

SCENE_TEST(replace_failure, a_restore_finishes_what_its_snapshot_left_undone) {
    const varve_entity entity = theatre_cast(t, "e", "A", 0);
    leave_behind(f, entity, t->root);
    varve_snapshot *behind = varve_snapshot_take(world, 0);
    CHECK_SCRIPT(t, "");
    for (int notify = 0; notify < 2; notify++) {
        CHECK_OK(world, varve_destroy(world, entity));
        theatre_take(t);
        CHECK_OK(world, varve_snapshot_restore(world, behind, notify ? VARVE_RESTORE_NOTIFY : 0));
        CHECK_SCRIPT(t, "+e.A");
        CHECK(varve_has(world, entity, varve_scene_tag(world)) && varve_is_in_scene(world, entity, t->a));
    }
    varve_snapshot_destroy(behind);
}

SCENE_TEST(replace_failure, a_call_that_fails_leaves_the_catching_up_to_the_next) {
    const varve_entity entity = theatre_cast(t, "e", "A", 0);
    leave_behind(f, entity, t->root);
    CHECK_FAILS(world, varve_add(world, entity, t->a, NULL), VARVE_ERR_EXISTS, "already has");
    CHECK_SCRIPT(t, "");
    CHECK_OK(world, varve_add(world, entity, t->b, NULL));
    CHECK_SCRIPT(t, "+e.A +e.B");
}

SCENE_TEST(replace_failure, a_swap_ends_a_life_that_was_about_to_leave) {
    leave_behind(f, theatre_cast(t, "e", "A", t->root), 0);
    CHECK_SCRIPT(t, "+e.A");
    varve_world *other = fixture_twin(f);
    CHECK_OK(world, varve_world_swap(world, other));
    CHECK_SCRIPT(t, "-e.A");
    varve_world_destroy(other);
}

SCENE_TEST(replace_failure, a_rewind_to_a_start_that_ran_out_of_memory_stays_paired) {
    t->direct = scribble;
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    size_t rewinds = 0;
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_play_start(world, NULL);
        failed = counter_recover(&f->memory);
        if (status == VARVE_ERR_PARTIAL && varve_history_has(varve_play_history(world), 0)) {
            CHECK_OK(world, varve_play_step(world, 0.25));
            CHECK_OK(world, varve_remove(world, entity, t->a));
            CHECK_OK(world, varve_play_seek(world, 0));
            CHECK(t->count == 2 && varve_is_simulating(world, entity, t->a));
            rewinds++;
        }
        CHECK_OK(world, status == VARVE_ERR_MEMORY ? VARVE_OK : varve_play_stop(world));
        CHECK_EQ(t->count, 1);
        theatre_take(t);
    }
    CHECK_LE(1, rewinds);
}
