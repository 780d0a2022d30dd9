/* Event queues, by themselves and between systems. */
#include "tests/core/frame/probe.h"

static void send_score(fixture *f, int32_t points) {
    CHECK_OK(f->world, varve_events_send(f->world, f->score, &(Score){points}));
}

static void advance(fixture *f) {
    CHECK_OK(f->world, varve_events_advance(f->world));
}

WORLD_TEST(events, a_queue_is_made_on_first_use_and_not_by_looking) {
    uint64_t cursor = 0;
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_EQ(varve_events_read(f->world, f->health, &cursor).count, 0);
    CHECK(!varve_events_exist(f->world, f->health));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    CHECK_OK(f->world, varve_events_send(f->world, f->health, NULL));
    CHECK(varve_events_exist(f->world, f->health) && !varve_events_exist(f->world, f->score));
    CHECK(varve_checksum(f->world, 0) != checksum);
    CHECK_EQ(((const Health *)varve_events_read(f->world, f->health, &cursor).items)->points, FULL_HEALTH);
}

WORLD_TEST(events, each_reader_sees_each_event_once) {
    uint64_t first = 0, second = 0;
    send_score(f, 1);
    CHECK_EQ(varve_events_read(f->world, f->score, &first).count, 1);
    advance(f);
    send_score(f, 2);
    const varve_events newer = varve_events_read(f->world, f->score, &first);
    const varve_events all = varve_events_read(f->world, f->score, &second);
    CHECK(newer.count == 1 && ((const Score *)newer.items)[0].points == 2);
    CHECK(all.count == 2 && ((const Score *)all.items)[0].points == 1 && all.missed == 0);
    CHECK_EQ(varve_events_read(f->world, f->score, &first).count, 0);
}

WORLD_TEST(events, the_second_boundary_drops_them_and_a_slow_reader_learns_how_many) {
    uint64_t cursor = 0;
    send_score(f, 1);
    send_score(f, 2);
    advance(f);
    send_score(f, 3);
    CHECK_EQ(varve_events_read(f->world, f->score, NULL).count, 3);
    advance(f);
    varve_events events = varve_events_read(f->world, f->score, &cursor);
    CHECK(events.missed == 2 && events.count == 1 && ((const Score *)events.items)->points == 3);
    send_score(f, 4);
    advance(f);
    advance(f);
    events = varve_events_read(f->world, f->score, &cursor);
    CHECK(events.missed == 1 && events.count == 0);
    CHECK_EQ(varve_events_read(f->world, f->score, &cursor).missed, 0);

    const varve_component queue = varve_lookup(f->world, "varve.Events.Score");
    const varve_tick mark = varve_mark(f->world);
    advance(f);
    CHECK_LE(varve_resource_tick(f->world, queue), mark); /* an idle queue costs a snapshot nothing */
}

typedef struct Chat {
    varve_string line;
} Chat;

static varve_verdict echo(varve_context *context) {
    const varve_component chat = *(const varve_component *)context->user;
    const varve_events heard = varve_context_receive(context, chat);
    for (size_t i = 0; i < heard.count; i++) {
        varve_context_send(context, chat, (const Chat *)heard.items + i);
    }
    return VARVE_CONTINUE;
}

WORLD_TEST(events, those_that_own_strings_are_copied_snapshotted_and_freed) {
    varve_component chat = VARVE_COMPONENT(f->world, Chat, VARVE_FIELD(Chat, line, VARVE_STRING));
    char line[] = "hello";
    add_system(f, (varve_system_desc){
                      .name = "echo", .receives = {chat}, .sends = {chat}, .run = echo, .user = &chat});
    CHECK_OK(f->world, varve_events_send(f->world, chat, &(Chat){{line, 0}}));
    line[0] = 'j';
    step_frames(f, 3, 0);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_world_clear(f->world));
    CHECK_EQ(varve_events_read(f->world, chat, NULL).count, 0);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    step_frames(f, 1, 0);
    const varve_events pending = varve_events_read(f->world, chat, NULL);
    CHECK_EQ(pending.count, 1);
    CHECK_TEXT(((const Chat *)pending.items)->line.text, "hello");
    CHECK_OK(f->world,
             varve_events_send(f->world, chat, pending.items)); /* from inside the queue that grows */
    CHECK_TEXT(((const Chat *)varve_events_read(f->world, chat, NULL).items)[1].line.text, "hello");
    varve_snapshot_destroy(snapshot);
}

static varve_verdict shout(varve_context *context) {
    varve_context_send(context, ((const fixture *)context->user)->enemy, NULL);
    return VARVE_CONTINUE;
}

WORLD_TEST(events, a_system_before_the_sender_hears_next_frame_and_one_after_it_at_once) {
    probe before = {.event = f->enemy}, after = {.event = f->enemy}, slow = {.event = f->enemy},
          added = {.event = f->enemy};
    probe_add(f, &before, (varve_system_desc){.name = "before"});
    add_system(f, (varve_system_desc){.name = "shout", .sends = {f->enemy}, .run = shout});
    probe_add(f, &after, (varve_system_desc){.name = "after"});
    probe_add(f, &slow, (varve_system_desc){.name = "slow", .interval = 5});
    step_frames(f, 5, 1);
    CHECK(before.received == 4 && after.received == 5 && before.missed + after.missed == 0);
    CHECK(slow.received == 5 && slow.missed == 0);
    probe_add(f, &added, (varve_system_desc){.name = "added"});
    step_frames(f, 1, 1);
    CHECK(added.received == 2 && added.missed == 0);
}

WORLD_TEST(events, they_come_along_into_another_world) {
    send_score(f, 7);
    varve_world *twin = fixture_twin(f);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    CHECK_OK(twin, varve_snapshot_restore(twin, snapshot, 0));
    CHECK_EQ(((const Score *)varve_events_read(twin, f->score, NULL).items)->points, 7);
    CHECK_OK(twin, varve_events_advance(twin));
    CHECK_OK(twin, varve_events_advance(twin));
    CHECK_EQ(varve_events_read(twin, f->score, NULL).count, 0);
    varve_snapshot_destroy(snapshot);
    varve_world_destroy(twin);
}

WORLD_TEST(events, those_of_a_local_type_stay_out_of_the_checksum) {
    const uint64_t checksum = varve_checksum(f->world, 0);
    CHECK_OK(f->world, varve_events_send(f->world, f->buffer, &(Buffer){1}));
    CHECK_EQ(varve_checksum(f->world, 0), checksum);
    CHECK_EQ(varve_events_read(f->world, f->buffer, NULL).count, 1);
}

static void tell(const varve_notice *notice, void *user) {
    varve_events_send(notice->world, ((const fixture *)user)->target, &(Target){notice->entity});
}

WORLD_TEST(events, an_observer_can_send_once_the_queue_is_open) {
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD, .callback = tell, .user = f});
    spawn_scores(f, 1);
    CHECK_ERROR(varve_last_error(f->world), VARVE_ERR_BUSY, "varve_events_open");
    CHECK_OK(f->world, varve_events_open(f->world, f->target));
    spawn_scores(f, 2);
    CHECK_EQ(varve_events_read(f->world, f->target, NULL).count, 2);
}

WORLD_TEST(events, a_queue_left_from_another_layout_is_refused_until_closed) {
    send_score(f, 1);
    CHECK_OK(f->world, varve_unregister(f->world, f->score));
    f->score = varve_register(f->world, &(varve_component_desc){.name = "Score", .size = 64});
    CHECK_EQ(varve_events_read(f->world, f->score, NULL).count, 0);
    CHECK_FAILS(f->world, varve_events_send(f->world, f->score, NULL), VARVE_ERR_MISMATCH,
                "varve_events_close");
    CHECK_OK(f->world, varve_events_close(f->world, f->score));
    CHECK_OK(f->world, varve_events_send(f->world, f->score, NULL));
    CHECK(varve_describe(f->world, varve_lookup(f->world, "varve.Events.Score"))->flags & VARVE_UNSAVED);
}

WORLD_TEST(events, a_bad_type_or_no_memory_is_refused_and_leaves_no_queue) {
    char name[202] = "";
    memset(name, 'x', 201);
    const varve_component wordy = varve_register(f->world, &(varve_component_desc){.name = name});
    CHECK_FAILS(f->world, varve_events_send(f->world, wordy, NULL), VARVE_ERR_LIMIT, "200 bytes");
    CHECK_FAILS(f->world, varve_events_open(f->world, (varve_component){0}), VARVE_ERR_ARGUMENT,
                "null component");
    for (size_t nth = 1; !varve_events_exist(f->world, f->score); nth++) {
        counter_fail_at(&f->memory, nth);
        const varve_status status = varve_events_send(f->world, f->score, NULL);
        CHECK_EQ(status, counter_recover(&f->memory) ? VARVE_ERR_MEMORY : VARVE_OK);
    }
    CHECK_EQ(varve_events_read(f->world, f->score, NULL).count, 1);
}
