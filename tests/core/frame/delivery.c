/* A system reads each event once, whenever it runs, and one that is not going to run holds none back. */
#include "tests/core/frame/probe.h"

static void fix_step(fixture *f, double step) {
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.fixed_step = step}));
}

static size_t pending(const fixture *f) {
    return varve_events_read(f->world, f->score, NULL).count;
}

static void send_each_frame(fixture *f, int frames, double delta) {
    for (int i = 0; i < frames; i++) {
        CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
        step_frames(f, 1, delta);
    }
}

static varve_verdict send_score(varve_context *context) {
    varve_context_send(context, ((const fixture *)context->user)->score, NULL);
    return VARVE_CONTINUE;
}

/* The probe is the user, so the resource is found by name. */
static bool has_health(const varve_world *world, void *user) {
    (void)user;
    return varve_resource(world, varve_lookup(world, "Health")) != NULL;
}

static void set_running(fixture *f, bool is_running) {
    CHECK_OK(f->world, is_running ? varve_resource_set(f->world, f->health, NULL)
                                  : varve_resource_remove(f->world, f->health, NULL));
}

static void add_conditional(fixture *f, probe *p, varve_system_desc desc) {
    desc.condition = has_health;
    desc.reads[0] = f->health;
    probe_add(f, p, desc);
}

static void at_each_rate(void (*body)(fixture *f, int rate)) {
    static const int rates[] = {16, 32, 64, 128, 512};
    for (size_t i = 0; i < LENGTH(rates); i++) {
        fixture f;
        fixture_open(&f, 0);
        check_context("at %d frames a second", rates[i]);
        body(&f, rates[i]);
        fixture_close(&f);
    }
}

static void press_each_frame(fixture *f, int rate) {
    probe fixed = {.event = f->score}, slow = {.event = f->score}, both = {.event = f->score};
    fix_step(f, 1.0 / 50);
    probe_add(f, &fixed, (varve_system_desc){.name = "fixed", .phase = VARVE_PHASE_PHYSICS});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 0.25});
    probe_add(f, &both, (varve_system_desc){.name = "both", .phase = VARVE_PHASE_PHYSICS, .interval = 0.1});
    send_each_frame(f, 300, 1.0 / rate);
    step_frames(f, rate, 1.0 / rate);
    CHECK(fixed.received == 300 && slow.received == 300 && both.received == 300);
    CHECK(fixed.missed + slow.missed + both.missed == 0 && pending(f) == 0);
}

Test(delivery, readers_with_a_fixed_step_or_an_interval_get_every_event_at_any_frame_rate) {
    at_each_rate(press_each_frame);
}

static void count_between_fixed_systems(fixture *f, int rate) {
    probe earlier = {.event = f->score};
    fix_step(f, 1.0 / 32);
    probe_add(f, &earlier, (varve_system_desc){.name = "count", .phase = VARVE_PHASE_PRE_PHYSICS});
    add_system(f, (varve_system_desc){
                      .name = "send", .phase = VARVE_PHASE_PHYSICS, .run = send_score, .sends = {f->score}});
    step_frames(f, 2 * rate, 1.0 / rate);
    CHECK(earlier.turns == 64 && earlier.received == 63);
}

Test(delivery, an_event_reaches_the_next_fixed_step_at_any_frame_rate) {
    at_each_rate(count_between_fixed_systems);
}

/* It lets the reader run in every other step at first, then in none, and then in all. */
static varve_verdict direct(varve_context *context) {
    const fixture *f = context->user;
    const int next = (int)(context->time * 32 + 0.5) + 1;
    const bool runs = next <= 20 ? next % 2 == 0 : next > 40;
    if (runs) {
        varve_resource_set(context->world, f->health, NULL);
    } else if (varve_resource(context->world, f->health)) {
        varve_resource_remove(context->world, f->health, NULL);
    }
    return send_score(context);
}

static void pause_in_the_fixed_step(fixture *f, int rate) {
    probe reader = {.event = f->score};
    fix_step(f, 1.0 / 32);
    add_conditional(f, &reader, (varve_system_desc){.name = "count", .phase = VARVE_PHASE_PRE_PHYSICS});
    add_system(f, (varve_system_desc){.name = "direct",
                                      .phase = VARVE_PHASE_PHYSICS,
                                      .run = direct,
                                      .sends = {f->score},
                                      .writes = {f->health}});
    step_frames(f, 2 * rate, 1.0 / rate);
    CHECK(reader.received == 19 + 24 && reader.missed == 20);
}

Test(delivery, what_a_fixed_reader_gets_after_a_pause_is_the_same_at_any_frame_rate) {
    at_each_rate(pause_in_the_fixed_step);
}

WORLD_TEST(delivery, readers_that_decline_are_done_or_are_off_pile_nothing_up) {
    probe paused = {.event = f->score}, fixed = paused, slow = paused, off = paused, gone = paused;
    probe done = {.event = f->score, .verdict = VARVE_DONE};
    fix_step(f, 1);
    add_conditional(f, &paused, (varve_system_desc){.name = "paused"});
    add_conditional(f, &fixed, (varve_system_desc){.name = "fixed", .phase = VARVE_PHASE_PHYSICS});
    add_conditional(f, &slow, (varve_system_desc){.name = "slow", .interval = 50});
    probe_add(f, &done, (varve_system_desc){.name = "done"});
    probe_add(f, &off, (varve_system_desc){.name = "off", .interval = 50});
    probe_add(f, &gone, (varve_system_desc){.name = "gone", .interval = 5000});
    set_running(f, true);
    send_each_frame(f, 10, 1);
    CHECK_EQ(pending(f), 10);

    set_running(f, false);
    CHECK_OK(f->world, varve_system_toggle(f->world, "off", false));
    CHECK_OK(f->world, varve_system_remove(f->world, "gone"));
    send_each_frame(f, 100, 1);
    CHECK_EQ(pending(f), 1);
    send_each_frame(f, 100, 0); /* with time stopped, the fixed step never comes */
    CHECK_EQ(pending(f), 1);

    set_running(f, true);
    send_each_frame(f, 40, 1);
    CHECK(slow.turns == 1 && slow.received == 41 && slow.missed == 209);
    CHECK(paused.received + paused.missed == 250 && fixed.received == 50 && fixed.missed == 200);
}

WORLD_TEST(delivery, a_cursor_that_no_system_of_this_world_has_holds_nothing_back) {
    probe slow = {.event = f->score}, other = {.event = f->enemy};
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 100});
    send_each_frame(f, 5, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_system_remove(f->world, "slow"));
    for (int has_namesake = 0; has_namesake < 2; has_namesake++) {
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
        CHECK_EQ(pending(f), 5);
        step_frames(f, 1, 1);
        CHECK_EQ(pending(f), 0);
        if (!has_namesake) {
            probe_add(f, &other, (varve_system_desc){.name = "slow", .interval = 100});
        }
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(delivery, events_that_only_wait_are_not_written_and_outlast_an_advance) {
    probe slow = {.event = f->score};
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 10});
    send_each_frame(f, 2, 1);
    const varve_tick mark = varve_mark(f->world);
    step_frames(f, 3, 1);
    CHECK_OK(f->world, varve_events_advance(f->world));
    CHECK_LE(varve_resource_tick(f->world, varve_lookup(f->world, "varve.Events.Score")), mark);
    step_frames(f, 5, 1);
    CHECK_EQ(slow.received, 2);
}

WORLD_TEST(delivery, a_reader_that_has_not_run_yet_loses_nothing_to_an_advance) {
    probe reader = {.event = f->score};
    probe_add(f, &reader, (varve_system_desc){.name = "reader"});
    for (int i = 0; i < 4; i++) {
        CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
        CHECK_OK(f->world, varve_events_advance(f->world));
    }
    CHECK_OK(f->world, varve_run_system(f->world, "reader", 0));
    CHECK(reader.received == 4 && reader.missed == 0);
}

WORLD_TEST(delivery, the_first_local_events_wait_for_the_simulation_through_any_number_of_local_steps) {
    probe reader = {.event = f->buffer}, other = {.event = f->score};
    probe_add(f, &reader, (varve_system_desc){.name = "reader"});
    probe_add(f, &other, (varve_system_desc){.name = "other"});
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    const uint64_t checksum = varve_checksum(f->world, 0);
    for (int i = 0; i < 4; i++) {
        CHECK_OK(f->world, varve_events_send(f->world, f->buffer, NULL));
        CHECK_OK(f->world, varve_step_local(f->world, 0.25));
    }
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    CHECK_OK(f->world, varve_step_simulation(f->world, 1));
    CHECK(reader.received == 4 && reader.missed == 0 && other.received == 1);
}

WORLD_TEST(delivery, a_queue_that_was_never_used_is_not_in_the_checksum) {
    varve_world *twin = fixture_twin(f);
    probe reader = {.event = f->score};
    const uint64_t empty = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_events_open(f->world, f->target));
    CHECK_OK(f->world, varve_events_open(f->world, f->owned));
    CHECK_EQ(varve_checksum(f->world, 0), empty);

    probe_add(f, &reader, (varve_system_desc){.name = "reader"});
    step_frames(f, 1, 1);
    CHECK_OK(twin, varve_step(twin, 1));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_checksum(snapshot, 0), varve_checksum(twin, 0));
    CHECK_EQ(varve_checksum(f->world, 0), varve_checksum(twin, 0));
    CHECK_OK(f->world, varve_events_send(f->world, f->target, NULL));
    CHECK(varve_checksum(f->world, 0) != varve_checksum(twin, 0));
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(twin);
}
