/* The clock, fixed steps, intervals, conditions and verdicts. */
#include "tests/core/frame/probe.h"

#include <math.h>

static void fix_step(fixture *f, double step, uint32_t most) {
    CHECK_OK(f->world, varve_schedule_configure(
                           f->world, &(varve_schedule_desc){.fixed_step = step, .max_fixed_steps = most}));
}

WORLD_TEST(time, a_fixed_step_carries_its_remainder) {
    probe physics = {0}, render = {0};
    fix_step(f, 0.25, 0);
    probe_add(f, &physics, (varve_system_desc){.name = "physics", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &render, (varve_system_desc){.name = "render", .phase = VARVE_PHASE_RENDER});
    step_frames(f, 1, 0.625);
    CHECK_EQ(physics.turns, 2);
    CHECK(physics.last.delta == 0.25F && physics.last.time == 0.5);
    CHECK(render.last.delta == 0.625F && render.last.time == 0.625 && render.last.blend == 0.5F);
    step_frames(f, 1, 0.125);
    const varve_clock clock = varve_schedule_clock(f->world);
    CHECK(physics.turns == 3 && physics.last.frame == 2);
    CHECK(clock.frame == 2 && clock.fixed_steps == 3 && clock.fixed_time == 0.75 && clock.fixed_lag == 0);
}

WORLD_TEST(time, a_very_long_frame_does_not_start_a_spiral) {
    probe physics = {0};
    fix_step(f, 1.0 / 60, 0);
    probe_add(f, &physics, (varve_system_desc){.name = "physics", .phase = VARVE_PHASE_PHYSICS});
    step_frames(f, 1, 3600);
    CHECK_EQ(physics.turns, 8);
    step_frames(f, 10, 1.0 / 60);
    CHECK_EQ(physics.turns, 18);
    fix_step(f, 1e-9, 3);
    step_frames(f, 1, 1e9);
    CHECK_EQ(physics.turns, 21);
}

WORLD_TEST(time, a_bad_delta_is_refused) {
    const double deltas[] = {-1, NAN, INFINITY, 1e300};
    for (size_t i = 0; i < LENGTH(deltas); i++) {
        CHECK_FAILS(f->world, varve_step(f->world, deltas[i]), VARVE_ERR_ARGUMENT, "delta");
    }
    CHECK_FAILS(f->world, varve_loop(f->world, -1), VARVE_ERR_ARGUMENT, "delta");
    CHECK_EQ(varve_schedule_clock(f->world).frame, 0);
}

WORLD_TEST(time, an_interval_keeps_its_beat_despite_rounding) {
    probe p = {0};
    probe_add(f, &p, (varve_system_desc){.name = "tenth", .interval = 0.1});
    for (size_t frame = 1; frame <= 600; frame++) {
        step_frames(f, 1, 1.0 / 60);
        CHECK_EQ(p.turns, frame / 6);
    }
    step_frames(f, 1, 1.05);
    CHECK(p.turns == 101 && p.last.delta == 1);
}

static bool has_score(const varve_world *world, void *user) {
    return varve_resource(world, ((const probe *)user)->event) != NULL;
}

WORLD_TEST(time, a_condition_holds_back_the_system_its_timer_and_its_cursors) {
    probe p = {.event = f->score};
    probe_add(f, &p,
              (varve_system_desc){.name = "p", .condition = has_score, .reads = {f->score}, .interval = 2});
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    step_frames(f, 5, 1);
    CHECK_OK(f->world, varve_resource_set(f->world, f->score, NULL));
    step_frames(f, 1, 1);
    CHECK_EQ(p.turns, 0);
    step_frames(f, 1, 1);
    CHECK(p.turns == 1 && p.received == 0 && p.missed == 1);
}

static varve_verdict stop_in_third(varve_context *context) {
    return context->frame == 3 ? VARVE_STOP : VARVE_CONTINUE;
}

WORLD_TEST(time, stop_ends_the_loop_after_the_whole_frame) {
    probe late = {0};
    add_system(f, (varve_system_desc){.name = "quit", .phase = VARVE_PHASE_INPUT, .run = stop_in_third});
    probe_add(f, &late, (varve_system_desc){.name = "late"});
    CHECK_OK(f->world, varve_loop(f->world, 0.5));
    CHECK(late.turns == 3 && late.last.time == 1.5 && varve_schedule_clock(f->world).stopped);
    step_frames(f, 1, 0);
    CHECK(!varve_schedule_clock(f->world).stopped);
}

WORLD_TEST(time, the_loop_keeps_real_time_and_ends_when_all_are_done) {
    probe p = {.verdict = VARVE_DONE};
    probe_add(f, &p, (varve_system_desc){.name = "wait", .interval = 0.001});
    CHECK_OK(f->world, varve_loop(f->world, 0));
    CHECK(p.turns == 1 && varve_schedule_clock(f->world).time > 0.00099);
}

WORLD_TEST(time, timers_cursors_and_finishing_roll_back) {
    probe physics = {0}, once = {.verdict = VARVE_DONE, .event = f->score};
    fix_step(f, 1, 0);
    probe_add(f, &physics, (varve_system_desc){.name = "physics", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &once, (varve_system_desc){.name = "once", .interval = 1});
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    step_frames(f, 1, 0.75);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    uint64_t checksum = 0;
    for (size_t round = 1; round <= 3; round++) {
        step_frames(f, 2, 0.25);
        CHECK(physics.turns == round && once.turns == round && once.received == round &&
              once.last.frame == 2);
        CHECK(round == 1 || varve_checksum(f->world, 0) == checksum);
        checksum = varve_checksum(f->world, 0);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(time, a_saved_world_goes_on_with_the_same_frames) {
    probe physics = {0}, once = {.verdict = VARVE_DONE}, slow = {.event = f->score};
    fix_step(f, 1, 0);
    probe_add(f, &physics, (varve_system_desc){.name = "physics", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &once, (varve_system_desc){.name = "once"});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 1});
    CHECK_OK(f->world, varve_events_send(f->world, f->score, &(Score){3}));
    CHECK_OK(f->world, varve_events_send(f->world, f->enemy, NULL));
    step_frames(f, 1, 0.75);
    varve_bytes saved = {0};
    CHECK_OK(f->world, varve_save_memory(f->world, &saved, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}));
    step_frames(f, 1, 0.25);
    const uint64_t checksum = varve_checksum(f->world, 0);

    CHECK_OK(f->world, varve_load_memory(f->world, saved.data, saved.size,
                                         &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}));
    CHECK_EQ(varve_events_read(f->world, f->enemy, NULL).count, 1);
    step_frames(f, 1, 0.25);
    CHECK(physics.turns == 2 && once.turns == 1 && slow.received == 2);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    varve_bytes_release(&saved);
}
