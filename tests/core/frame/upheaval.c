/* Restoring, swapping and clearing while a frame runs, or while observers send events. */
#include "tests/core/frame/probe.h"

typedef struct upheaval {
    varve_snapshot *snapshot;
    varve_world *other;
} upheaval;

static varve_verdict upheave(varve_context *context) {
    const upheaval *pending = context->user;
    if (pending->snapshot) {
        CHECK_OK(context->world, varve_snapshot_restore(context->world, pending->snapshot, 0));
    } else if (pending->other) {
        CHECK_OK(context->world, varve_world_swap(context->world, pending->other));
    }
    return VARVE_CONTINUE;
}

static varve_verdict echo(varve_context *context, varve_iter *it) {
    const Score *scores = varve_read(it, 0);
    for (size_t i = 0; i < it->count; i++) {
        varve_context_send(context, ((const fixture *)context->user)->score, &scores[i]);
    }
    return VARVE_CONTINUE;
}

/* An upheaval, then an event for each Score, then the listener. */
static void add_systems(fixture *f, upheaval *pending, probe *listener) {
    add_system(f, (varve_system_desc){.name = "upheave", .exclusive = true, .run = upheave, .user = pending});
    add_system(
        f, (varve_system_desc){
               .name = "echo", .query.terms = {{f->score, VARVE_READ}}, .sends = {f->score}, .each = echo});
    listener->event = f->score;
    probe_add(f, listener, (varve_system_desc){.name = "listen"});
}

WORLD_TEST(upheaval, the_rest_of_a_frame_runs_on_what_a_system_restored) {
    upheaval pending = {0};
    probe listener = {0};
    add_systems(f, &pending, &listener);
    spawn_scores(f, 3);
    step_frames(f, 1, 1);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    spawn_scores(f, 50);
    step_frames(f, 3, 1);
    pending.snapshot = snapshot;
    listener.received = 0;
    step_frames(f, 1, 1);
    CHECK(listener.received == 3 && listener.missed == 0 && varve_schedule_clock(f->world).frame == 1);
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(upheaval, the_rest_of_a_frame_runs_on_what_a_system_swapped_in) {
    upheaval pending = {0};
    probe listener = {0};
    add_systems(f, &pending, &listener);
    spawn_scores(f, 50);
    step_frames(f, 2, 1);
    pending.other = fixture_twin(f);
    CHECK(varve_spawn(pending.other, &(varve_value){f->score, NULL}, 1));
    step_frames(f, 1, 1);
    CHECK_EQ(listener.received, 101);
    step_frames(f, 1, 1);
    CHECK(listener.received == 151 && listener.missed == 0);
    varve_world_destroy(pending.other);
}

static varve_verdict copy_score_to_health(varve_context *context, varve_iter *it) {
    (void)context;
    const Score *scores = varve_read(it, 0);
    Health *healths = varve_write(it, 1);
    for (size_t i = 0; i < it->count; i++) {
        healths[i].points = scores[i].points;
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(upheaval, a_change_that_a_system_had_not_seen_at_the_snapshot_is_seen_again_after_the_restore) {
    const varve_entity entity =
        varve_spawn(f->world, (varve_value[]){{f->score, NULL}, {f->health, NULL}}, 2);
    add_system(f, (varve_system_desc){
                      .name = "derive",
                      .query.terms = {{f->score, VARVE_READ | VARVE_CHANGED}, {f->health, VARVE_WRITE}},
                      .each = copy_score_to_health});
    step_frames(f, 1, 1);
    CHECK_OK(f->world, varve_set(f->world, entity, f->score, &(Score){7}));
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (int round = 0; round < 2; round++) {
        step_frames(f, 1, 1);
        CHECK_EQ(((const Health *)varve_get(f->world, entity, f->health))->points, 7);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    }
    varve_snapshot_destroy(snapshot);

    step_frames(f, 1, 1);
    const varve_tick settled = varve_changed_tick(f->world, f->health);
    step_frames(f, 1, 1);
    CHECK_EQ(varve_changed_tick(f->world, f->health), settled);
}

static void announce(const varve_notice *notice, void *user) {
    CHECK_OK(notice->world,
             varve_events_send(notice->world, ((const fixture *)user)->target, &(Target){notice->entity}));
}

WORLD_TEST(upheaval, events_sent_about_the_old_contents_go_with_them) {
    CHECK_OK(f->world, varve_events_open(f->world, f->target));
    varve_observe(f->world,
                  &(varve_observer_desc){.events = VARVE_ON_DESTROY, .callback = announce, .user = f});
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    const uint64_t checksum = varve_checksum(f->world, 0);
    spawn_scores(f, 20);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, VARVE_RESTORE_NOTIFY));
    CHECK_EQ(varve_events_read(f->world, f->target, NULL).count, 0);
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    spawn_scores(f, 20);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_EQ(varve_events_read(f->world, f->target, NULL).count, 0);
    varve_snapshot_destroy(snapshot);
}
