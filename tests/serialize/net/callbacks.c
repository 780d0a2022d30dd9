/* Callbacks that use or end the recording, the recorder or the search whose call runs them. */
#include "tests/serialize/net/tape.h"

typedef struct meddler {
    tape tape;
    counter memory;
    varve_recording *recording;
    varve_recorder *recorder;
    varve_history *history;
    varve_desync *search;
    size_t calls;
} meddler;

static void open_recording(meddler *m) {
    const varve_recording_desc desc = {.allocator = counter_allocator(&m->memory)};
    m->recording = varve_recording_open(m->tape.path, &desc, NULL);
    CHECK(m->recording);
}

static void close_recording(meddler *m) {
    varve_recording_close(m->recording);
    m->recording = NULL;
    m->calls++;
}

/* The callback hears of an entity that the next restore takes away. */
static void observe(meddler *m, void (*callback)(const varve_notice *, void *)) {
    zoo *game = &m->tape.game;
    CHECK(varve_spawn(game->world, &(varve_value){game->types[ZOO_TAME], NULL}, 1));
    CHECK(varve_observe(game->world, &(varve_observer_desc){.events = VARVE_ON_REMOVE,
                                                            .component = game->types[ZOO_TAME],
                                                            .callback = callback,
                                                            .user = m})
              .id);
}

static void close_on_notice(const varve_notice *notice, void *user) {
    meddler *m = user;
    (void)notice;
    const bool is_first = m->recording != NULL;
    close_recording(m);
    CHECK(!is_first || m->memory.live_blocks > 0); /* the seek still needs it */
}

Test(net_callbacks, an_observer_may_close_the_recording_during_its_seek) {
    meddler m = {.calls = 0};
    tape_record(&m.tape, 4, NULL);
    varve_world *world = m.tape.game.world;
    open_recording(&m);
    observe(&m, close_on_notice);
    CHECK_OK(world, varve_recording_seek(world, m.recording, tape_number(2), VARVE_RESTORE_NOTIFY));
    CHECK(m.calls > 0 && m.memory.live_blocks == 0);
    CHECK_EQ(varve_checksum(world, 0), varve_snapshot_checksum(m.tape.states[2], 0));
    tape_close(&m.tape);
}

/* A seek asks for external state before it reads its delta, and again before it applies that. */
static varve_status read_on_save(varve_external_writer *writer, void *user) {
    meddler *m = user;
    varve_bytes input = {0};
    (void)writer;
    CHECK(!m->recording || varve_recording_input(m->recording, tape_number(3), &input, NULL) == VARVE_OK);
    varve_bytes_release(&input);
    return VARVE_OK;
}

static varve_status close_on_save(varve_external_writer *writer, void *user) {
    (void)writer;
    close_recording(user);
    return VARVE_OK;
}

static varve_status accept_state(const void *data, size_t size, void *user) {
    (void)data, (void)size, (void)user;
    return VARVE_OK;
}

Test(net_callbacks, external_state_may_read_or_close_the_recording_during_its_seek) {
    meddler m = {.calls = 0};
    tape_open(&m.tape);
    varve_world *world = m.tape.game.world;
    varve_external_desc desc = {.name = "physics", .save = read_on_save, .restore = accept_state, .user = &m};
    CHECK(varve_external_register(world, &desc).id);
    varve_recorder *recorder = varve_recorder_create(m.tape.path, NULL, NULL);
    while (m.tape.count < 4) {
        CHECK_EQ(tape_add(&m.tape, recorder, NULL), VARVE_OK);
    }
    CHECK_EQ(varve_recorder_finish(recorder, NULL), VARVE_OK);
    open_recording(&m);
    for (size_t i = 0; i < 3; i++) {
        tape_check_frame(&m.tape, m.recording, world, i);
    }

    desc.save = close_on_save;
    CHECK(varve_external_register(world, &desc).id);
    CHECK_FAILS(world, varve_recording_seek(world, m.recording, tape_number(3), 0), VARVE_ERR_ARGUMENT,
                "a callback has closed the recording");
    CHECK_EQ(m.memory.live_blocks, 0);
    tape_close(&m.tape);
}

static void check_recorder_is_busy(meddler *m, const char *cause) {
    varve_error error;
    varve_recorder_add(m->recorder, 1000, m->tape.states[0], NULL, 0, &error);
    CHECK_ERROR(&error, VARVE_ERR_BUSY, cause);
    CHECK_EQ(varve_recorder_flush(m->recorder, NULL), VARVE_ERR_BUSY);
    CHECK_EQ(varve_recorder_finish(m->recorder, NULL), VARVE_ERR_BUSY);
    m->calls++;
}

static void end_on_notice(const varve_notice *notice, void *user) {
    meddler *m = user;
    (void)notice;
    check_recorder_is_busy(m, "from inside a call that takes, restores");
    varve_desync_destroy(m->search);
    CHECK_ERROR(varve_last_error(m->tape.game.world), VARVE_ERR_BUSY, "cannot destroy a search");
}

Test(net_callbacks, a_recorder_and_a_search_stay_where_their_snapshots_could_not_go) {
    meddler m = {.calls = 0};
    tape_open(&m.tape);
    varve_world *world = m.tape.game.world;
    m.recorder = varve_recorder_create(m.tape.path, NULL, NULL);
    CHECK_EQ(tape_add(&m.tape, m.recorder, NULL), VARVE_OK);
    observe(&m, end_on_notice);
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    m.search = varve_desync_create(snapshot, &(varve_desync_desc){counter_allocator(&m.memory)}, NULL);
    varve_snapshot_destroy(snapshot);

    CHECK_OK(world, varve_snapshot_restore(world, m.tape.states[0], VARVE_RESTORE_NOTIFY));
    CHECK(m.calls > 0 && m.memory.live_blocks > 0);
    varve_desync_destroy(m.search);
    CHECK_EQ(m.memory.live_blocks, 0);
    CHECK_EQ(varve_recorder_finish(m.recorder, NULL), VARVE_OK);
    tape_close(&m.tape);
}

static const void *destroy_history(uint64_t frame, size_t *size, void *user) {
    meddler *m = user;
    (void)frame;
    check_recorder_is_busy(m, "the recorder's own input source");
    varve_history_destroy(m->history);
    m->history = NULL;
    *size = 1;
    return "x";
}

Test(net_callbacks, an_input_source_may_destroy_the_history_but_not_use_the_recorder) {
    meddler m = {.calls = 0};
    tape_record(&m.tape, 1, NULL);
    varve_world *world = m.tape.game.world;
    m.history = varve_history_create(world, NULL);
    for (uint64_t frame = 0; frame < 4; frame++) {
        zoo_play(&m.tape.game, 10);
        CHECK_OK(world, varve_history_record(m.history, frame));
    }
    const uint64_t checksum = varve_checksum(world, 0);
    m.recorder = varve_recorder_create(m.tape.path, NULL, NULL);
    CHECK_EQ(varve_recorder_add_history(m.recorder, m.history, destroy_history, &m, NULL), VARVE_OK);
    CHECK_EQ(varve_recorder_finish(m.recorder, NULL), VARVE_OK);
    open_recording(&m);
    CHECK(m.calls == 4 && varve_recording_frame_at(m.recording, 3).checksum == checksum);
    close_recording(&m);
    tape_close(&m.tape);
}
