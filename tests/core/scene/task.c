/* Tasks and tick subscriptions. */
#include "tests/support/theatre.h"

#include <math.h>

static varve_status send_to(theatre *t, varve_component type, varve_entity entity, int32_t number) {
    return varve_scene_send(
        t->world, &(varve_scene_event){.type = type, .value = &(Part){number}, .entity = entity}, NULL);
}

/* Adds 1 at each step, and what its event carries. */
static varve_wait errand(theatre *t, const varve_hook *hook) {
    ((Part *)varve_hook_get_mut(hook))->number += hook->event ? ((const Part *)hook->event)->number : 1;
    const varve_wait waits[] = {{.step = 1},
                                {.step = 2, .frames = 3},
                                {.step = 3, .seconds = 1},
                                {.step = 4, .event = t->ping},
                                {.step = 5, .event = t->ping, .seconds = 0.5},
                                {0}};
    return waits[hook->step];
}

static int32_t progress(theatre *t, varve_entity entity) {
    return ((const Part *)varve_get(t->world, entity, t->a))->number;
}

static varve_entity start_errand(theatre *t) {
    t->act = errand;
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    CHECK_OK(t->world, varve_simulation_begin(t->world));
    return entity;
}

static void check_frames(theatre *t, varve_entity entity, const char *digits) {
    for (; *digits; digits++) {
        theatre_step(t, 1);
        CHECK_EQ(progress(t, entity), *digits - '0');
    }
}

SCENE_TEST(task, waits_for_a_frame_a_time_or_an_event) {
    const varve_entity entity = start_errand(t);
    check_frames(t, entity, "122233334444");
    CHECK_OK(world, send_to(t, t->pong, entity, 9));
    CHECK_EQ(progress(t, entity), 4);
    CHECK_OK(world, send_to(t, t->ping, entity, 2));
    CHECK_EQ(progress(t, entity), 6);
    CHECK(varve_has_task(world, entity, t->a));
    check_frames(t, entity, "6777");
    CHECK(!varve_has_task(world, entity, t->a) && varve_is_simulating(world, entity, t->a));
}

SCENE_TEST(task, an_event_cancels_the_timeout_that_it_beats) {
    const varve_entity entity = start_errand(t);
    theatre_step(t, 9);
    CHECK_OK(world, send_to(t, t->ping, entity, 0));
    CHECK_OK(world, send_to(t, t->ping, entity, 3));
    check_frames(t, entity, "7777");
}

SCENE_TEST(task, a_second_is_sixty_sixtieths) {
    const varve_entity entity = start_errand(t);
    for (int frame = 1; frame <= 65; frame++) {
        CHECK_OK(world, varve_step(world, 1.0 / 60));
        CHECK_EQ(progress(t, entity) == 4, frame == 65);
    }
}

SCENE_TEST(task, is_cancelled_by_the_end_of_simulation_and_starts_anew) {
    const varve_entity entity = start_errand(t);
    check_frames(t, entity, "12223");
    CHECK_OK(world, varve_simulation_end(world));
    check_frames(t, entity, "333333");
    CHECK_OK(world, varve_simulation_begin(world));
    check_frames(t, entity, "45556");
}

SCENE_TEST(task, rolls_back_from_any_frame_to_any_other) {
    const varve_entity entity = start_errand(t);
    const char *frames = "1222333344";
    varve_snapshot *snapshots[10];
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        snapshots[i] = varve_snapshot_take(world, 0);
        theatre_step(t, 1);
    }
    const uint64_t checksum = varve_checksum(world, 0);
    for (size_t i = 0; i < LENGTH(snapshots); i++) {
        const size_t from = i * 7 % LENGTH(snapshots);
        CHECK_OK(world, i % 2 ? varve_destroy(world, entity) : varve_world_compact(world));
        theatre_step(t, 5);
        theatre_take(t);
        CHECK_OK(world, varve_snapshot_restore(world, snapshots[from], 0));
        CHECK_SCRIPT(t, "");
        check_frames(t, entity, frames + from);
        CHECK_EQ(varve_checksum(world, 0), checksum);
        varve_snapshot_destroy(snapshots[from]);
    }
}

SCENE_TEST(task, a_clone_carries_on_from_where_its_original_is) {
    const varve_entity entity = start_errand(t);
    theatre_step(t, 6);
    check_frames(t, varve_clone(world, entity, t->root), "334");
}

static varve_wait renew_self(theatre *t, const varve_hook *hook) {
    CHECK_EQ(hook->step, 0);
    CHECK_OK(t->world, varve_remove(t->world, hook->entity, hook->component));
    CHECK_OK(t->world, t->count++ ? varve_destroy(t->world, t->chosen)
                                  : varve_add(t->world, hook->entity, hook->component, NULL));
    return (varve_wait){.step = 7};
}

SCENE_TEST(task, may_end_itself_and_others_by_direct_calls) {
    const varve_entity entity = start_errand(t);
    t->act = renew_self;
    theatre_take(t);
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "*e.A <e.A -e.A +e.A >e.A");
    t->chosen = theatre_cast(t, "o", "A", t->root);
    theatre_step(t, 2);
    CHECK_SCRIPT(t, "+o.A >o.A *e.A <e.A -e.A <o.A -o.A");
    CHECK(!varve_has_task(world, entity, t->a));
}

static varve_wait wait_badly(theatre *t, const varve_hook *hook) {
    (void)hook;
    const varve_wait waits[] = {{.step = 1, .seconds = NAN}, {.step = 1, .event = {999}}, {.frames = 1}};
    return waits[t->count];
}

SCENE_TEST(task, a_wait_that_makes_no_sense_is_reported_and_finishes_it) {
    const char *causes[] = {"NaN", "unknown event", "no step"};
    for (t->count = 0; t->count < 3; t->count++) {
        const varve_entity entity = start_errand(t);
        t->act = wait_badly;
        varve_step(world, 1);
        CHECK_ERROR(varve_last_error(world), VARVE_ERR_ARGUMENT, causes[t->count]);
        CHECK(!varve_has_task(world, entity, t->a));
    }
}

static varve_wait doze(theatre *t, const varve_hook *hook) {
    t->count++;
    return (varve_wait){.step = 1, .seconds = hook->entity == t->chosen ? -1 : 1000};
}

SCENE_TEST(task, sleepers_are_neither_run_nor_written_and_a_frame_allocates_nothing) {
    t->act = doze;
    for (int i = 0; i < 300; i++) {
        t->chosen = theatre_cast(t, "e", "A", t->root);
    }
    CHECK_OK(world, varve_simulation_begin(world));
    theatre_step(t, 3);
    const varve_tick mark = varve_mark(world);
    const size_t allocations = f->memory.allocations;
    theatre_step(t, 100);
    CHECK_EQ(t->count, 300 + 102);
    CHECK_EQ(f->memory.allocations, allocations);
    size_t written = 0;
    const varve_query_desc lives = {.terms = {{varve_lookup(world, "varve.Life.A"), VARVE_CHANGED}}};
    for (varve_iter it = varve_query_since(varve_query_get(world, &lives), mark); varve_next(&it);) {
        written += it.count;
    }
    CHECK_EQ(written, 1);
}

static varve_snapshot *checkpoint;

static varve_wait go_back_once(theatre *t, const varve_hook *hook) {
    CHECK_EQ(hook->step, 0);
    if (t->count++ == 0) {
        CHECK_OK(t->world, varve_snapshot_restore(t->world, checkpoint, 0));
        return (varve_wait){.step = 9};
    }
    return (varve_wait){0};
}

SCENE_TEST(task, one_that_restores_the_world_ends_the_round_and_loses_no_other) {
    start_errand(t);
    theatre_cast(t, "o", "A", t->root);
    t->act = go_back_once;
    checkpoint = varve_snapshot_take(world, 0);
    theatre_take(t);
    theatre_step(t, 3);
    CHECK_SCRIPT(t, "*e.A *e.A *o.A");
    varve_snapshot_destroy(checkpoint);
}

SCENE_TEST(task, none_is_lost_when_memory_runs_out) {
    const varve_entity entity = start_errand(t);
    theatre_step(t, 1);
    varve_snapshot *started = varve_snapshot_take(world, 0);
    for (size_t nth = 1, failed = 1; failed; nth++) {
        check_context("allocation %zu", nth);
        CHECK_OK(world, varve_snapshot_restore(world, started, 0));
        CHECK_OK(world, varve_world_compact(world));
        counter_fail_from(&f->memory, nth);
        const varve_status status = varve_step(world, 0.25);
        failed = counter_recover(&f->memory);
        CHECK_EQ(status != VARVE_OK, failed > 0);
        theatre_step(t, 12);
        CHECK_EQ(progress(t, entity), 4);
    }
    varve_snapshot_destroy(started);
}

static varve_verdict look_on(varve_context *context) {
    theatre *t = context->user;
    CHECK(varve_is_simulating(t->world, t->chosen, t->a) &&
          varve_is_simulating(t->world, t->root, VARVE_NAME));
    if (t->count) {
        CHECK_EQ(send_to(t, t->ping, t->chosen, 1), VARVE_ERR_BUSY);
        CHECK_EQ(varve_subscribe(t->world, t->chosen, t->a, VARVE_PRE_PHYSICS), VARVE_ERR_BUSY);
    }
    return VARVE_CONTINUE;
}

SCENE_TEST(task, a_parallel_system_may_ask_but_neither_send_nor_subscribe) {
    t->chosen = start_errand(t);
    CHECK_OK(world,
             varve_system_add(world, &(varve_system_desc){.name = "onlooker", .run = look_on, .user = t}));
    theatre_step(t, 1);
    t->count = 1;
    CHECK_FAILS(world, varve_step(world, 1), VARVE_ERR_PARTIAL, "parallel system");
}

/* ---- Ticks ---- */

static bool subscribe(theatre *t, const varve_hook *hook, char cue) {
    if (cue == '>' || cue == '<') {
        CHECK_OK(t->world, varve_subscribe(t->world, hook->entity, hook->component, VARVE_PRE_PHYSICS));
        CHECK_OK(t->world, varve_subscribe(t->world, hook->entity, hook->component, VARVE_POST_PHYSICS));
    } else if (cue == '[' && t->chosen) {
        CHECK_OK(t->world, varve_unsubscribe(t->world, t->chosen, t->a, VARVE_PRE_PHYSICS));
    }
    return false;
}

SCENE_TEST(tick, comes_by_slot_until_it_is_cancelled_or_simulation_ends) {
    const varve_entity first = theatre_cast(t, "x", "BA", 0), second = theatre_cast(t, "y", "A", t->root);
    t->direct = subscribe;
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_set_parent(world, first, t->root));
    CHECK_OK(world, varve_subscribe(world, first, t->a, VARVE_PRE_PHYSICS));
    theatre_take(t);
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "[x.A [x.B [y.A ]x.A ]x.B ]y.A");
    varve_snapshot *subscribed = varve_snapshot_take(world, 0);
    t->chosen = second;
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "[x.A [x.B ]x.A ]x.B ]y.A");
    t->chosen = first;
    theatre_step(t, 2);
    CHECK_SCRIPT(t, "[x.A [x.B ]x.A ]x.B ]y.A [x.B ]x.A ]x.B ]y.A");

    CHECK_OK(world, varve_simulation_end(world));
    t->direct = NULL;
    CHECK_OK(world, varve_simulation_begin(world));
    theatre_take(t);
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "");
    CHECK(!varve_is_subscribed(world, first, t->b, VARVE_PRE_PHYSICS));

    CHECK_OK(world, varve_snapshot_restore(world, subscribed, 0));
    theatre_step(t, 1);
    CHECK_SCRIPT(t, "[x.A [x.B [y.A ]x.A ]x.B ]y.A");
    varve_snapshot_destroy(subscribed);
}

static bool check_delta(theatre *t, const varve_hook *hook, char cue) {
    CHECK(cue != ']' || hook->delta == 0.125F);
    return t->count++;
}

SCENE_TEST(tick, comes_once_for_each_fixed_step) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    CHECK_OK(world, varve_schedule_configure(world, &(varve_schedule_desc){.fixed_step = 0.125}));
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_subscribe(world, entity, t->a, VARVE_POST_PHYSICS));
    t->direct = check_delta;
    theatre_step(t, 3);
    CHECK_EQ(t->count, 6);
}

/* The first steps fill the profile, so that only the list of subscribers has to grow in the next. */
SCENE_TEST(tick, a_step_that_has_no_memory_for_one_says_so) {
    varve_entity crowd[100];
    for (size_t i = 0; i < LENGTH(crowd); i++) {
        crowd[i] = theatre_cast(t, "e", "A", t->root);
    }
    CHECK_OK(world, varve_simulation_begin(world));
    CHECK_OK(world, varve_subscribe(world, crowd[0], t->a, VARVE_PRE_PHYSICS));
    theatre_step(t, 4);
    for (size_t i = 1; i < LENGTH(crowd); i++) {
        CHECK_OK(world, varve_subscribe(world, crowd[i], t->a, VARVE_PRE_PHYSICS));
    }
    theatre_take(t);

    counter_fail_from(&f->memory, 1);
    CHECK_FAILS(world, varve_step(world, 0.25), VARVE_ERR_PARTIAL, VARVE_SYSTEM_PRE_PHYSICS_TICKS);
    counter_recover(&f->memory);
    CHECK_SCRIPT(t, "");
    t->direct = check_delta;
    theatre_step(t, 1);
    CHECK_EQ(t->count, LENGTH(crowd));
}

SCENE_TEST(tick, needs_a_hook_and_a_simulating_component) {
    const varve_entity entity = theatre_cast(t, "e", "A", t->root);
    CHECK_FAILS(world, varve_subscribe(world, entity, t->a, VARVE_PRE_PHYSICS), VARVE_ERR_MISSING,
                "simulating");
    CHECK_FAILS(world, varve_subscribe(world, entity, VARVE_NAME, VARVE_POST_PHYSICS), VARVE_ERR_ARGUMENT,
                "post_physics hook");
    CHECK_FAILS(world, varve_subscribe(world, entity, t->a, (varve_physics_tick)0), VARVE_ERR_ARGUMENT,
                "neither");
    CHECK_FAILS(world, varve_unsubscribe(world, 0, t->a, VARVE_PRE_PHYSICS), VARVE_ERR_STALE, "not alive");
    CHECK_OK(world, varve_unsubscribe(world, entity, t->b, VARVE_PRE_PHYSICS));
}
