/* What a local reader gets when the simulation is rolled back, replayed or replaced. */
#include "tests/core/frame/probe.h"

/* The simulation sends the letters of a script, as Scores, and the reader writes down what it gets. */
typedef struct rig {
    fixture *f;
    varve_component event;
    const char *script;
    char heard[64];
    uint64_t missed;
    bool is_deaf;
    varve_history *history;
    uint64_t frame;
} rig;

static varve_verdict speak(varve_context *context) {
    const rig *r = context->user;
    for (const char *letter = r->script; *letter; letter++) {
        varve_context_send(context, r->event, &(Score){*letter});
    }
    return VARVE_CONTINUE;
}

static void note(rig *r, varve_events events, int shift) {
    for (size_t i = 0; i < events.count; i++) {
        CHECK(strlen(r->heard) + 1 < sizeof r->heard);
        r->heard[strlen(r->heard)] = (char)(((const Score *)events.items)[i].points + shift);
    }
    r->missed += events.missed;
}

/* A withdrawn letter is a capital. */
static varve_verdict listen_in(varve_context *context) {
    rig *r = context->user;
    note(r, varve_context_withdrawn(context, r->event), 'A' - 'a');
    note(r, varve_context_receive(context, r->event), 0);
    return VARVE_CONTINUE;
}

static bool can_hear(const varve_world *world, void *r) {
    (void)world;
    return !((const rig *)r)->is_deaf;
}

static void open_rig(rig *r, fixture *f, varve_component event) {
    *r = (rig){.f = f, .event = event, .history = varve_history_create(f->world, NULL)};
    add_system(f, (varve_system_desc){.name = "speak", .run = speak, .sends = {event}, .user = r});
    add_system(f, (varve_system_desc){.name = "listen",
                                      .run = listen_in,
                                      .receives = {event},
                                      .user = r,
                                      .local = true,
                                      .condition = can_hear});
    CHECK_OK(f->world, varve_history_record(r->history, 0));
}

static void step(rig *r, const char *script) {
    r->script = script;
    CHECK_OK(r->f->world, varve_step_simulation(r->f->world, 1));
    CHECK_OK(r->f->world, varve_history_record(r->history, ++r->frame));
}

static void go_to(rig *r, uint64_t frame) {
    CHECK_OK(r->f->world, varve_history_restore(r->history, r->frame = frame, 0));
}

static const char *hear(rig *r) {
    memset(r->heard, 0, sizeof r->heard);
    CHECK_OK(r->f->world, varve_step_local(r->f->world, 1));
    return r->heard;
}

/* Runs the body for an event type of the simulation, and for a local one that the simulation sends. */
#define REPLAY_TEST(name)                                    \
    static void name(rig *r);                                \
    Test(replay, name) {                                     \
        for (int is_local = 0; is_local < 2; is_local++) {   \
            fixture f;                                       \
            rig r;                                           \
            fixture_open(&f, 0);                             \
            check_context(is_local ? "local" : "simulated"); \
            open_rig(&r, &f, is_local ? f.buffer : f.score); \
            name(&r);                                        \
            varve_history_destroy(r.history);                \
            fixture_close(&f);                               \
        }                                                    \
    }                                                        \
    static void name(rig *r)

REPLAY_TEST(every_step_since_the_last_run_is_delivered) {
    for (int i = 0; i < 10; i++) {
        step(r, i % 3 == 0 ? "ab" : "");
    }
    CHECK_TEXT(hear(r), "abababab");
    CHECK_TEXT(hear(r), "");
    CHECK_EQ(r->missed, 0);
}

REPLAY_TEST(equal_events_come_once_new_ones_come_and_the_rest_are_withdrawn) {
    step(r, "a");
    step(r, "zbbcy");
    step(r, "d");
    CHECK_TEXT(hear(r), "azbbcyd");
    go_to(r, 1);
    step(r, "cbed"); /* an event of another frame is another event */
    step(r, "");
    CHECK_TEXT(hear(r), "ZBYDed");
    go_to(r, 0);
    step(r, "a");
    step(r, "cbbed");
    CHECK_TEXT(hear(r), "b");
}

REPLAY_TEST(what_was_never_delivered_is_not_withdrawn) {
    step(r, "ab");
    go_to(r, 0);
    step(r, "bc");
    CHECK_TEXT(hear(r), "bc");
}

REPLAY_TEST(an_event_that_a_second_rollback_brings_back_was_never_gone) {
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    go_to(r, 0);
    step(r, "b");
    go_to(r, 0);
    step(r, "a");
    CHECK_TEXT(hear(r), "");
}

REPLAY_TEST(a_reader_may_run_in_the_middle_of_a_replay) {
    step(r, "a");
    step(r, "b");
    step(r, "c");
    CHECK_TEXT(hear(r), "abc");
    go_to(r, 0);
    CHECK_TEXT(hear(r), "");
    step(r, "");
    CHECK_TEXT(hear(r), "A");
    step(r, "b");
    step(r, "c");
    CHECK_TEXT(hear(r), "");
}

REPLAY_TEST(scrubbing_back_and_forth_neither_repeats_nor_loses) {
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    step(r, "zb");
    step(r, "c");
    go_to(r, 0);
    CHECK_TEXT(hear(r), "");
    go_to(r, 3);
    step(r, "d");
    CHECK_TEXT(hear(r), "zbcd");
}

REPLAY_TEST(a_reader_that_declines_misses_events_and_hears_no_more_of_them) {
    r->is_deaf = true;
    for (int i = 0; i < 3; i++) {
        step(r, "a");
        CHECK_TEXT(hear(r), "");
    }
    r->is_deaf = false;
    go_to(r, 1);
    step(r, "a");
    step(r, "b");
    CHECK_TEXT(hear(r), "b");
    CHECK_EQ(r->missed, 3);
}

REPLAY_TEST(after_a_retiring_restore_or_a_clear_the_same_frames_are_new) {
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    CHECK_OK(r->f->world, varve_history_restore(r->history, r->frame = 0, VARVE_RESTORE_RETIRE));
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    step(r, "b");
    CHECK_OK(r->f->world, varve_world_clear(r->f->world));
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    CHECK_EQ(r->missed, 1); /* it was about the old contents */
}

REPLAY_TEST(a_restore_past_max_rollback_starts_afresh_and_memory_stays_bounded) {
    fixture *f = r->f;
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.max_rollback = 4}));
    size_t allocations = 0;
    for (int i = 0; i < 200; i++) {
        allocations = i == 150 ? f->memory.allocations : allocations;
        r->script = "ab";
        CHECK_OK(f->world, varve_step_simulation(f->world, 1));
        CHECK_TEXT(hear(r), "ab");
    }
    CHECK_EQ(f->memory.allocations, allocations);
    CHECK_OK(f->world, varve_world_compact(f->world));
    for (int depth = 4; depth <= 5; depth++) {
        varve_snapshot *recent = varve_snapshot_take(f->world, 0);
        for (int i = 0; i < depth; i++) {
            step(r, "c");
        }
        hear(r);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, recent, 0));
        step(r, "c");
        CHECK_TEXT(hear(r), depth == 4 ? "" : "c");
        varve_snapshot_destroy(recent);
        for (int i = 0; i < depth; i++) {
            step(r, "");
        }
    }
}

REPLAY_TEST(a_replaced_reader_remembers_and_one_that_is_off_keeps_nothing) {
    varve_world *world = r->f->world;
    step(r, "a");
    CHECK_TEXT(hear(r), "a");
    CHECK_OK(world, varve_system_replace(world, varve_system_at(world, 1)));
    go_to(r, 0);
    step(r, "ab");
    CHECK_TEXT(hear(r), "b");
    CHECK_OK(world, varve_system_toggle(world, "listen", false));
    for (int i = 0; i < 100; i++) {
        step(r, "c");
    }
    CHECK_OK(world, varve_system_toggle(world, "listen", true));
    CHECK_TEXT(hear(r), "c");
    CHECK_EQ(r->missed, 99);
}

REPLAY_TEST(a_host_that_ends_frames_itself_loses_none) {
    varve_world *world = r->f->world;
    r->script = "a";
    for (int i = 0; i < 5; i++) {
        CHECK_OK(world, varve_run_system(world, "speak", 1));
        CHECK_OK(world, varve_events_advance(world));
    }
    CHECK_TEXT(hear(r), "aaaaa");
    CHECK_OK(world, varve_events_close(world, r->event));
    step(r, "b");
    CHECK_TEXT(hear(r), "b");
}

REPLAY_TEST(without_memory_no_event_comes_twice) {
    fixture *f = r->f;
    step(r, "ab");
    CHECK_TEXT(hear(r), "ab");
    go_to(r, 0);
    step(r, "bcdefghijklm");
    memset(r->heard, 0, sizeof r->heard);
    for (size_t nth = 1;; nth++) {
        CHECK_OK(f->world, varve_world_compact(f->world));
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_step_local(f->world, 1);
        if (!counter_recover(&f->memory)) {
            break;
        }
        CHECK(status != VARVE_OK || r->heard[0]);
    }
    CHECK_TEXT(r->heard, "Acdefghijklm");
}

enum {
    FLOOD = VARVE_MAX_EVENT_BACKLOG / 4
};

static void flood(fixture *f, varve_component event, int frames, bool takes_local_steps) {
    for (int frame = 0; frame < frames; frame++) {
        for (int i = 0; i < FLOOD; i++) {
            CHECK_OK(f->world, varve_events_send(f->world, event, NULL));
        }
        CHECK_OK(f->world, takes_local_steps ? varve_step(f->world, 1) : varve_step_simulation(f->world, 1));
    }
}

static void destroy_nothing(void *values, size_t count, void *user) {
    (void)values, (void)count, (void)user;
}

/* A move-only event waits in its queue, and any other in the reader's copies. */
Test(replay, events_do_not_pile_up_for_a_reader_that_gets_no_turns) {
    for (int is_move_only = 0; is_move_only < 2; is_move_only++) {
        fixture f;
        fixture_open(&f, 0);
        check_context(is_move_only ? "move-only" : "plain");
        const varve_component_desc move_only = {
            .name = "Voice", .size = 4, .flags = VARVE_LOCAL, .destroy = destroy_nothing};
        probe p = {.event = is_move_only ? varve_register(f.world, &move_only) : f.score};
        CHECK_OK(f.world, varve_schedule_configure(f.world, &(varve_schedule_desc){.max_rollback = 2}));
        probe_add(&f, &p, (varve_system_desc){.name = "sounds", .local = true});
        flood(&f, p.event, 4, false);
        CHECK_OK(f.world, varve_step_local(f.world, 1));
        CHECK(p.received == VARVE_MAX_EVENT_BACKLOG && p.missed == 0);

        p.received = 0;
        flood(&f, p.event, 9, false);
        CHECK_OK(f.world, varve_step_local(f.world, 1));
        CHECK_LE(p.received, VARVE_MAX_EVENT_BACKLOG);
        CHECK_EQ(p.received + p.missed, 9 * FLOOD);
        fixture_close(&f);
    }
}

WORLD_TEST(replay, a_reader_that_waits_for_its_interval_keeps_any_number_of_events) {
    probe p = {.event = f->score};
    CHECK_OK(f->world, varve_schedule_configure(f->world, &(varve_schedule_desc){.max_rollback = 2}));
    probe_add(f, &p, (varve_system_desc){.name = "slow", .local = true, .interval = 8});
    flood(f, p.event, 8, true);
    CHECK(p.received == (size_t)8 * FLOOD && p.missed == 0);
}

Test(replay, any_allocation_of_a_local_reader_may_fail_and_only_delays_its_events) {
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        fixture f;
        probe local = {0}, paused = {0};
        fixture_open(&f, 0);
        check_context("allocation %zu", nth);
        local.event = paused.event = f.score;
        probe_add(&f, &paused, (varve_system_desc){.name = "paused"});
        CHECK_OK(f.world, varve_system_toggle(f.world, "paused", false));
        for (int i = 0; i < 3; i++) {
            CHECK_OK(f.world, varve_events_send(f.world, f.score, NULL));
        }
        const varve_system_desc desc = {
            .name = "local", .run = probe_run, .user = &local, .receives = {f.score}, .local = true};
        counter_fail_at(&f.memory, nth);
        const bool is_added = varve_system_add(f.world, &desc) == VARVE_OK;
        const varve_status status = varve_step(f.world, 1);
        failures = counter_recover(&f.memory);
        CHECK(failures > 0 || (is_added && status == VARVE_OK));
        step_frames(&f, 2, 1);
        CHECK(local.received == (is_added ? 3U : 0U) && local.missed == 0);
        fixture_close(&f);
    }
}

WORLD_TEST(replay, input_sent_between_steps_comes_once_whether_or_not_the_snapshot_has_it) {
    rig r;
    open_rig(&r, f, f->score);
    CHECK_OK(f->world, varve_events_send(f->world, f->score, &(Score){'a'}));
    CHECK_OK(f->world, varve_history_record(r.history, 0));
    for (int i = 0; i < 2; i++) {
        CHECK_OK(f->world, varve_events_send(f->world, f->score, &(Score){'b'}));
        step(&r, "c");
        CHECK_TEXT(hear(&r), i == 0 ? "abc" : "");
        go_to(&r, 0);
    }
    varve_history_destroy(r.history);
}

WORLD_TEST(replay, a_spectator_that_only_restores_gets_the_events_in_each_snapshot) {
    fixture server;
    rig ours, theirs;
    fixture_open(&server, 0);
    open_rig(&theirs, &server, server.score);
    open_rig(&ours, f, f->score);
    CHECK_TEXT(hear(&ours), "");
    const char *const scripts[] = {"a", "", "bc"};
    for (size_t i = 0; i < LENGTH(scripts); i++) {
        step(&theirs, scripts[i]);
        CHECK_OK(f->world,
                 varve_snapshot_restore(f->world, varve_history_snapshot(theirs.history, i + 1), 0));
        CHECK_TEXT(hear(&ours), scripts[i]);
    }
    varve_history_destroy(ours.history);
    varve_history_destroy(theirs.history);
    fixture_close(&server);
}

WORLD_TEST(replay, each_session_of_play_gets_its_events) {
    rig r;
    open_rig(&r, f, f->score);
    r.script = "a";
    CHECK_OK(f->world, varve_scene_set_root(f->world, varve_create(f->world)));
    for (int session = 0; session < 3; session++) {
        memset(r.heard, 0, sizeof r.heard);
        CHECK_OK(f->world, varve_play_start(f->world, NULL));
        CHECK_OK(f->world, varve_play_advance(f->world, 1));
        CHECK_TEXT(r.heard, "a");
        if (session == 1) {
            CHECK_OK(f->world, varve_play_rewind(f->world, 1));
            CHECK_TEXT(hear(&r), "");
        }
        CHECK_OK(f->world, varve_play_stop(f->world));
    }
    varve_history_destroy(r.history);
}
