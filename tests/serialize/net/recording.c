/* Writing recordings, and seeking in them. */
#include "tests/serialize/net/splice.h"
#include "tests/serialize/net/tape.h"
#include "tests/support/theatre.h"

#include <stdio.h>
#include <stdlib.h>

static const varve_recording_desc without_the_game = {.add_types = true};

static void add_world(varve_recorder *recorder, varve_world *world, uint64_t frame) {
    varve_snapshot *snapshot = varve_snapshot_take(world, 0);
    CHECK_EQ(varve_recorder_add(recorder, frame, snapshot, NULL, 0, NULL), VARVE_OK);
    varve_snapshot_destroy(snapshot);
}

/* Finishes the recorder, and opens what it wrote. */
static varve_recording *reopen(varve_recorder *recorder, const char *path) {
    CHECK_EQ(varve_recorder_finish(recorder, NULL), VARVE_OK);
    varve_recording *recording = varve_recording_open(path, &without_the_game, NULL);
    CHECK(recording && !varve_recording_inspect(recording).problem);
    return recording;
}

Test(recording, every_frame_comes_back_in_any_order_with_or_without_the_game) {
    const varve_recorder_desc descs[] = {{.keyframe_interval = 7, .max_pending = 1},
                                         {.synchronous = true, .compression = -1},
                                         {.keyframe_interval = 1, .compression = 5}};
    for (size_t kind = 0; kind < LENGTH(descs); kind++) {
        tape t;
        zoo reader;
        tape_record(&t, 23, &descs[kind]);
        zoo_open(&reader, &(varve_world_desc){.chunk_size = SMALL_CHUNK}, 5);
        varve_world *worlds[] = {reader.world, varve_world_create(NULL)};
        varve_recording *recording = varve_recording_open(t.path, &without_the_game, NULL);
        for (size_t step = 0; step < 4 * t.count; step++) {
            const size_t turn = step / t.count;
            check_context("desc %zu, step %zu", kind, step);
            tape_check_frame(&t, recording, worlds[turn % 2], (turn < 2 ? step : step * 9) % t.count);
        }
        varve_world_destroy(worlds[0]);
        varve_recording_close(recording);
        varve_world_destroy(worlds[1]);
        tape_close(&t);
    }
}

Test(recording, it_lists_its_frames_and_names_one_that_it_lacks) {
    tape t;
    tape_record(&t, 12, &(varve_recorder_desc){.keyframe_interval = 5});
    varve_recording *recording = varve_recording_open(t.path, NULL, NULL);
    const varve_recording_info info = varve_recording_inspect(recording);
    CHECK(info.version == VARVE_RECORDING_VERSION && info.release == VARVE_VERSION && !info.problem);
    CHECK(info.frame_count == 12 && info.keyframe_count == 3);
    uint64_t size = 19 + 41;
    for (size_t i = 0; i < info.frame_count; i++) {
        const varve_recorded_frame frame = varve_recording_frame_at(recording, i);
        CHECK(frame.number == tape_number(i) && frame.input_size == i && frame.is_keyframe == (i % 5 == 0));
        CHECK_EQ(frame.checksum, varve_snapshot_checksum(t.states[i], 0));
        size += 41 + frame.input_size + frame.state_size;
    }
    CHECK_EQ(info.size, size);
    CHECK_EQ(varve_recording_frame_at(recording, 12).checksum, 0);

    varve_world *world = varve_world_create(NULL);
    CHECK_FAILS(world, varve_recording_seek(world, recording, 99, 0), VARVE_ERR_MISSING,
                "frame 99 is not in it: it holds frames 100 to 113");
    CHECK_FAILS(world, varve_recording_seek(world, recording, 105, 0), VARVE_ERR_MISSING, "105 was skipped");
    CHECK_FAILS(world, varve_recording_seek(world, recording, 114, 0), VARVE_ERR_MISSING, "114 is not in it");
    CHECK_FAILS(world, varve_recording_seek(world, recording, 102, 0), VARVE_ERR_MISMATCH, "not registered");
    CHECK_FAILS(world, varve_recording_seek(world, recording, 100, 1), VARVE_ERR_ARGUMENT, "flag");
    CHECK_FAILS(world, varve_recording_seek(world, NULL, 100, 0), VARVE_ERR_ARGUMENT, "`recording` is NULL");
    varve_world_destroy(world);
    varve_recording_close(recording);
    tape_close(&t);
}

Test(recording, a_world_that_has_run_on_can_still_seek_to_the_next_frame) {
    tape t;
    tape_record(&t, 4, NULL);
    varve_recording *recording = varve_recording_open(t.path, NULL, NULL);
    tape_check_frame(&t, recording, t.game.world, 1);
    zoo_play(&t.game, 20);
    tape_check_frame(&t, recording, t.game.world, 2);
    varve_recording_close(recording);
    tape_close(&t);
}

Test(recording, one_from_a_release_with_other_checksums_reads_whole_and_plays_as_cheaply) {
    tape t;
    tape_record(&t, 12, &(varve_recorder_desc){.keyframe_interval = 7});
    forgery file;
    file.data = tape_read_file(t.path, &file.size);
    splice_as_of_another_release(file);
    counter memory = {0};
    varve_recording *recording = varve_recording_open_memory(
        file.data, file.size, &(varve_recording_desc){.allocator = counter_allocator(&memory)}, NULL);
    CHECK_EQ(varve_recording_inspect(recording).release, VARVE_VERSION + 100);
    CHECK(varve_recording_frame_at(recording, 3).checksum != varve_snapshot_checksum(t.states[3], 0));
    for (size_t i = 0; i < t.count; i++) {
        tape_check_frame(&t, recording, t.game.world, i);
    }
    CHECK_LE(memory.live_blocks, 3); /* it needed no world to decode in */
    for (size_t step = 0; step < 2 * t.count; step++) {
        tape_check_frame(&t, recording, t.game.world, step < t.count ? step * 5 % t.count : step - t.count);
        zoo_play(&t.game, step % 3 * 5);
    }
    varve_recording_close(recording);
    forgery_free(file);
    tape_close(&t);
}

Test(recording, values_that_no_checksum_covers_arrive_when_frames_are_skipped) {
    tape t;
    tape_open(&t);
    varve_world *world = t.game.world;
    const varve_component noise = t.game.types[ZOO_NOISE];
    const varve_entity entity = varve_spawn(world, &(varve_value){noise, NULL}, 1);
    varve_recorder *recorder = varve_recorder_create(t.path, NULL, NULL);
    for (uint32_t frame = 0; frame < 4; frame++) {
        CHECK_OK(world, varve_set(world, entity, noise, &(uint32_t){frame < 2 ? frame : 2}));
        add_world(recorder, world, frame);
    }
    varve_recording *recording = reopen(recorder, t.path);
    CHECK_OK(world, varve_recording_seek(world, recording, 0, 0));
    CHECK_OK(world, varve_recording_seek(world, recording, 3, 0));
    CHECK_EQ(*(const uint32_t *)varve_get(world, entity, noise), 2);
    varve_recording_close(recording);
    tape_close(&t);
}

static void count_notice(const varve_notice *notice, void *count) {
    (void)notice;
    ++*(size_t *)count;
}

WORLD_TEST(recording, observers_and_local_components_never_see_the_frames_on_the_way) {
    char path[64];
    tape_make_file(path);
    varve_recorder *recorder = varve_recorder_create(path, NULL, NULL);
    add_world(recorder, f->world, 0);
    const varve_entity passing = varve_spawn(f->world, &(varve_value){f->enemy, NULL}, 1);
    const varve_entity staying = varve_spawn(f->world, &(varve_value){f->buffer, &(Buffer){7}}, 1);
    add_world(recorder, f->world, 1);
    CHECK_OK(f->world, varve_destroy(f->world, passing));
    add_world(recorder, f->world, 2);
    varve_spawn(f->world, &(varve_value){f->enemy, NULL}, 1);
    add_world(recorder, f->world, 3);
    varve_recording *recording = reopen(recorder, path);

    size_t count = 0;
    varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                   .component = f->enemy,
                                                   .callback = count_notice,
                                                   .user = &count});
    CHECK_OK(f->world, varve_recording_seek(f->world, recording, 2, VARVE_RESTORE_NOTIFY));
    CHECK_EQ(count, 1);
    const Buffer *buffer = varve_get(f->world, staying, f->buffer);
    CHECK(buffer && buffer->handle == 7);
    varve_recording_close(recording);
    CHECK_EQ(remove(path), 0);
}

static varve_wait wait_a_second(theatre *t, const varve_hook *hook) {
    (void)t;
    return (varve_wait){.step = hook->step + 1, .seconds = 1};
}

Test(recording, a_scene_with_tasks_and_events_runs_on_from_a_frame) {
    static theatre game, viewer;
    char path[64];
    tape_make_file(path);
    theatre_open(&game, varve_world_create(NULL));
    theatre_prepare(&viewer, varve_world_create(NULL));
    game.act = viewer.act = wait_a_second;
    const varve_entity first = theatre_cast(&game, "first", "A", game.root);
    CHECK_OK(game.world, varve_simulation_begin(game.world));
    varve_recorder *recorder = varve_recorder_create(path, NULL, NULL);
    add_world(recorder, game.world, 0);
    CHECK_OK(game.world, varve_destroy(game.world, first));
    theatre_cast(&game, "second", "A", game.root);
    theatre_step(&game, 3);
    CHECK_OK(game.world, varve_events_open(game.world, game.ping));
    CHECK_OK(game.world, varve_events_send(game.world, game.ping, &(Part){4}));
    add_world(recorder, game.world, 1);
    varve_recording *recording = reopen(recorder, path);

    CHECK_OK(viewer.world, varve_recording_seek(viewer.world, recording, 1, VARVE_RESTORE_NOTIFY));
    CHECK_SCRIPT(&viewer, "+second.A' >second.A'");
    theatre_step(&game, 4);
    theatre_step(&viewer, 4);
    CHECK_SCRIPT(&viewer, "*second.A");
    CHECK_EQ(varve_checksum(viewer.world, 0), varve_checksum(game.world, 0));
    varve_recording_close(recording);
    varve_world_destroy(game.world);
    varve_world_destroy(viewer.world);
    CHECK_EQ(remove(path), 0);
}

/* A world with one entity, which has a Spot of this version unless that is 0. */
static varve_world *world_with_spot(uint32_t version) {
    varve_world *world = varve_world_create(NULL);
    const varve_component spot =
        varve_register(world, &(varve_component_desc){.name = "Spot", .size = 4, .version = version});
    varve_spawn(world, &(varve_value){spot, &version}, version > 0);
    return world;
}

Test(recording, a_type_that_changes_starts_a_keyframe_even_if_it_was_absent_meanwhile) {
    const uint32_t versions[] = {0, 1, 1, 2, 0, 3};
    char path[64];
    tape_make_file(path);
    varve_recorder *recorder = varve_recorder_create(path, NULL, NULL);
    for (size_t i = 0; i < LENGTH(versions); i++) {
        varve_world *world = world_with_spot(versions[i]);
        add_world(recorder, world, i);
        varve_world_destroy(world);
    }
    varve_recording *recording = reopen(recorder, path);
    for (size_t i = 0; i < LENGTH(versions); i++) {
        const varve_recorded_frame frame = varve_recording_frame_at(recording, i);
        varve_world *world = varve_world_create(NULL);
        check_context("frame %zu", i);
        CHECK_EQ(frame.is_keyframe, i == 0 || versions[i] > 1);
        CHECK_OK(world, varve_recording_seek(world, recording, i, 0));
        CHECK_EQ(varve_checksum(world, 0), frame.checksum);
        varve_world_destroy(world);
    }
    varve_recording_close(recording);
    CHECK_EQ(remove(path), 0);
}

Test(recording, keyframes_follow_the_size_of_the_deltas_and_types_are_described_once) {
    enum {
        QUIET = 310,
        BUSY = 30
    };
    char path[64];
    tape_make_file(path);
    varve_world *world = varve_world_create(NULL);
    static uint8_t cells[16 << 10];
    const varve_component map =
        varve_register(world, &(varve_component_desc){.name = "Map", .size = sizeof cells});
    const varve_entity entity = varve_spawn(world, &(varve_value){map, cells}, 1);
    varve_recorder *recorder = varve_recorder_create(path, &(varve_recorder_desc){.compression = -1}, NULL);
    for (size_t frame = 0; frame < QUIET + BUSY; frame++) {
        memset(cells, (int)(frame % 200 + 1), frame < QUIET ? 1 : sizeof cells);
        CHECK_OK(world, varve_set(world, entity, map, cells));
        add_world(recorder, world, frame);
    }
    varve_recording *recording = reopen(recorder, path);
    CHECK(varve_recording_frame_at(recording, 300).is_keyframe);
    CHECK_EQ(varve_recording_inspect(recording).keyframe_count, 2 + BUSY / 9);
    const uint8_t *file = tape_read_file(path, &(size_t){0});
    const size_t second = 19 + 41 + varve_recording_frame_at(recording, 0).state_size + 41;
    CHECK_EQ(file[second + 23], 0); /* the first delta's flags */
    free((void *)file);
    varve_recording_close(recording);
    varve_world_destroy(world);
    CHECK_EQ(remove(path), 0);
}

static const void *input_of(uint64_t frame, size_t *size, void *storage) {
    *size = sizeof frame;
    return memcpy(storage, &frame, sizeof frame);
}

Test(recording, a_history_is_written_out_with_its_inputs) {
    tape t;
    tape_open(&t);
    varve_world *world = t.game.world;
    varve_history *history = varve_history_create(world, &(varve_history_desc){.max_frames = 6});
    varve_recorder *recorder = varve_recorder_create(t.path, NULL, NULL);
    uint64_t checksums[12];
    for (uint64_t frame = 0; frame < LENGTH(checksums); frame++) {
        zoo_play(&t.game, 10);
        CHECK_OK(world, varve_history_record(history, frame));
        checksums[frame] = varve_checksum(world, 0);
        if (frame == 9) {
            CHECK_EQ(varve_recorder_add_history(recorder, history, input_of, &(uint64_t){0}, NULL), VARVE_OK);
        }
    }
    CHECK_EQ(varve_recorder_add_history(recorder, history, NULL, NULL, NULL), VARVE_OK);
    varve_history_destroy(history);
    varve_recording *recording = reopen(recorder, t.path);
    CHECK_EQ(varve_recording_inspect(recording).frame_count, 8);
    varve_bytes input = {0};
    for (uint64_t frame = 11; frame >= 4; frame--) {
        CHECK_OK(world, varve_recording_seek(world, recording, frame, 0));
        CHECK_EQ(varve_checksum(world, 0), checksums[frame]);
        CHECK_EQ(varve_recording_input(recording, frame, &input, NULL), VARVE_OK);
        CHECK(frame > 9 ? input.size == 0 : input.size == 8 && memcmp(input.data, &frame, 8) == 0);
    }
    varve_bytes_release(&input);
    varve_recording_close(recording);
    tape_close(&t);
}

Test(recording, it_can_be_read_while_it_is_written) {
    tape t;
    tape_open(&t);
    varve_recorder *recorder = varve_recorder_create(t.path, NULL, NULL);
    varve_world *world = varve_world_create(NULL);
    for (size_t count = 0; count < 4; count++) {
        CHECK_EQ(varve_recorder_flush(recorder, NULL), VARVE_OK);
        varve_recording *recording = varve_recording_open(t.path, &without_the_game, NULL);
        CHECK_EQ(tape_add(&t, recorder, NULL), VARVE_OK);
        const varve_recording_info info = varve_recording_inspect(recording);
        CHECK(info.frame_count == count && strstr(info.problem, "unfinished"));
        if (count > 0) {
            tape_check_frame(&t, recording, world, count - 1);
        } else {
            CHECK_FAILS(world, varve_recording_seek(world, recording, 0, 0), VARVE_ERR_MISSING, "no frames");
        }
        varve_recording_close(recording);
    }
    varve_recording_close(reopen(recorder, t.path));
    varve_world_destroy(world);
    tape_close(&t);
}

Test(recording, bad_arguments_are_named_and_the_recorder_goes_on) {
    tape t;
    varve_error error;
    tape_record(&t, 3, NULL);
    CHECK(!varve_recorder_create(NULL, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "the path is NULL");
    CHECK(!varve_recorder_create("/tmp", NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_IO, "cannot record to '/tmp': opening it failed");
    CHECK(!varve_recorder_create(t.path, &(varve_recorder_desc){.keyframe_interval = 4097}, &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`keyframe_interval` is 4097, and may be at most 4096");
    CHECK_EQ(varve_recorder_add(NULL, 0, t.states[0], NULL, 0, &error), VARVE_ERR_ARGUMENT);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`recorder` is NULL");
    CHECK_EQ(varve_recorder_finish(NULL, NULL), VARVE_OK);

    varve_recorder *recorder = varve_recorder_create(t.path, NULL, NULL); /* over the longer one */
    CHECK_EQ(varve_recorder_add(recorder, 5, t.states[0], NULL, 0, NULL), VARVE_OK);
    varve_recorder_add(recorder, 5, t.states[1], NULL, 0, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "frame 5 does not come after frame 5");
    varve_recorder_add(recorder, 6, NULL, NULL, 0, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`snapshot` is NULL");
    varve_recorder_add(recorder, 6, t.states[1], NULL, 1, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`input` is NULL");
    varve_recorder_add(recorder, 6, t.states[1], "", VARVE_MAX_RECORDED_INPUT + 1, &error);
    CHECK_ERROR(&error, VARVE_ERR_LIMIT, "the input has 16777217 bytes");
    varve_recorder_add_history(recorder, NULL, NULL, NULL, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`history` is NULL");
    CHECK_EQ(varve_recorder_add(recorder, 6, t.states[1], NULL, 0, NULL), VARVE_OK);
    varve_recording *recording = reopen(recorder, t.path);
    CHECK_EQ(varve_recording_inspect(recording).frame_count, 2);

    varve_recording_input(recording, 5, NULL, &error);
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`bytes` is NULL");
    varve_recording_close(recording);
    CHECK(!varve_recording_open("absent.vrec", NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_IO, "cannot open the recording 'absent.vrec'");
    CHECK(!varve_recording_open("/tmp", NULL, &error));
    CHECK_EQ(error.status, VARVE_ERR_IO);
    CHECK(!varve_recording_open("/dev/zero", NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_IO, "it is not an ordinary file");
    CHECK(!varve_recording_open_memory(NULL, 1, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_ARGUMENT, "`data` is NULL");
    CHECK_EQ(varve_recording_inspect(NULL).frame_count, 0);
    tape_close(&t);
}
