/* Recordings that are cut, damaged or hostile, and writing and reading them without memory or disk. */
#define _XOPEN_SOURCE 700

#include "tests/serialize/net/splice.h"
#include "tests/serialize/net/tape.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FRAMES = 6
};

static const varve_recording_desc without_the_game = {.add_types = true};
static const varve_recorder_desc two_keyframes = {.keyframe_interval = 4};

typedef struct sample {
    tape tape;
    forgery file;
    size_t ends[FRAMES];
    varve_world *world;
} sample;

static void open_sample(sample *s) {
    tape_record(&s->tape, FRAMES, &two_keyframes);
    s->file.data = tape_read_file(s->tape.path, &s->file.size);
    s->world = varve_world_create(NULL);
    varve_recording *recording = varve_recording_open(s->tape.path, NULL, NULL);
    for (size_t i = 0, end = SPLICE_START_SIZE; i < FRAMES; i++) {
        const varve_recorded_frame frame = varve_recording_frame_at(recording, i);
        s->ends[i] = end += SPLICE_HEAD_SIZE + frame.input_size + frame.state_size;
    }
    varve_recording_close(recording);
}

static void close_sample(sample *s) {
    varve_world_destroy(s->world);
    forgery_free(s->file);
    tape_close(&s->tape);
}

static size_t frames_within(const sample *s, size_t size) {
    size_t count = 0;
    while (count < FRAMES && s->ends[count] <= size) {
        count++;
    }
    return count;
}

Test(recording_damage, a_file_that_is_cut_anywhere_has_its_whole_frames) {
    sample s;
    open_sample(&s);
    for (size_t size = 0; size < s.file.size; size++) {
        check_context("%zu bytes", size);
        varve_error error;
        varve_recording *recording =
            varve_recording_open_memory(s.file.data, size, &without_the_game, &error);
        if (size < SPLICE_START_SIZE) {
            CHECK(!recording);
            CHECK_ERROR(&error, VARVE_ERR_FORMAT, "cut short");
            continue;
        }
        const varve_recording_info info = varve_recording_inspect(recording);
        CHECK(info.frame_count == frames_within(&s, size) && strstr(info.problem, "cut short"));
        if (info.frame_count > 0 && size - s.ends[info.frame_count - 1] < 2) {
            tape_check_frame(&s.tape, recording, s.world, info.frame_count - 1);
        }
        varve_recording_close(recording);
    }
    close_sample(&s);
}

Test(recording_damage, a_frame_whose_bytes_never_reached_the_disk_is_left_out) {
    sample s;
    open_sample(&s);
    const size_t torn = s.ends[2] + SPLICE_HEAD_SIZE + 10;
    memset(s.file.data + torn, 0, s.file.size - torn);
    varve_recording *recording =
        varve_recording_open_memory(s.file.data, s.file.size, &without_the_game, NULL);
    const varve_recording_info info = varve_recording_inspect(recording);
    CHECK(info.frame_count == 3 && info.keyframe_count == 1 && strstr(info.problem, "damaged at byte"));
    tape_check_frame(&s.tape, recording, s.world, 2);
    varve_recording_close(recording);
    close_sample(&s);
}

/* Returns whether reading the frame failed, which must then have changed nothing. */
static bool is_refused(sample *s, varve_recording *recording, size_t index) {
    const uint64_t checksum = varve_checksum(s->world, 0);
    varve_bytes input = {0};
    varve_error error;
    if (varve_recording_input(recording, tape_number(index), &input, &error) != VARVE_OK) {
        CHECK_ERROR(&error, VARVE_ERR_FORMAT, "its input is damaged");
        CHECK_EQ(input.size, 0);
        return true;
    }
    varve_bytes_release(&input);
    const varve_status status = varve_recording_seek(s->world, recording, tape_number(index), 0);
    if (status != VARVE_OK) {
        CHECK_FAILED(s->world, status, VARVE_ERR_FORMAT, "cannot seek in a recording: frame 10");
        CHECK_EQ(varve_checksum(s->world, 0), checksum);
    }
    return status != VARVE_OK;
}

Test(recording_damage, any_damaged_byte_is_noticed_and_the_next_keyframe_still_reads) {
    sample s;
    open_sample(&s);
    for (size_t at = 0; at < s.file.size; at += at < 100 || at + 100 > s.file.size ? 1 : 37) {
        check_context("byte %zu", at);
        varve_error error;
        s.file.data[at] ^= 0x10;
        varve_recording *recording =
            varve_recording_open_memory(s.file.data, s.file.size, &without_the_game, &error);
        const varve_recording_info info = varve_recording_inspect(recording);
        const size_t index = frames_within(&s, at);
        if (!recording) {
            CHECK(at < SPLICE_START_SIZE && error.status == VARVE_ERR_FORMAT);
        } else if (info.problem) {
            CHECK(info.frame_count == index && strstr(info.problem, "damaged at byte"));
        } else {
            CHECK(is_refused(&s, recording, index));
            CHECK(index >= 4 || !is_refused(&s, recording, 4));
        }
        varve_recording_close(recording);
        s.file.data[at] ^= 0x10;
    }
    close_sample(&s);
}

static void check_not_opened(forgery file, const char *text) {
    varve_error error;
    CHECK(!varve_recording_open_memory(file.data, file.size, NULL, &error));
    CHECK_ERROR(&error, VARVE_ERR_FORMAT, text);
}

Test(recording_damage, heads_that_no_recorder_writes_are_refused) {
    sample s;
    open_sample(&s);
    const struct {
        size_t at;
        uint8_t value;
        const char *text;
    } edits[] = {{1, 'X', "it is not a recording"},
                 {4, 2, "newer format: version 2"},
                 {SPLICE_START_SIZE, SPLICE_DELTA, "the frame at byte 19 should be a keyframe"},
                 {s.ends[0], 3, "is of no known kind"},
                 {s.ends[0] + 1, 100, "has a number that does not rise"},
                 {s.ends[0] + 20, 2, "is too large"}};
    for (size_t i = 0; i < LENGTH(edits); i++) {
        const uint8_t old = s.file.data[edits[i].at];
        s.file.data[edits[i].at] = edits[i].value;
        splice_reseal(s.file);
        check_not_opened(s.file, edits[i].text);
        s.file.data[edits[i].at] = old;
    }
    close_sample(&s);
}

static void splice_delta(forgery *file, uint64_t number, const varve_snapshot *before,
                         const varve_snapshot *after) {
    varve_bytes delta = {0};
    CHECK_EQ(varve_delta_write(before, after, &delta, &(varve_delta_desc){.describe_types = true}, NULL),
             VARVE_OK);
    splice_frame(file, before ? SPLICE_DELTA : SPLICE_KEYFRAME, number, delta.data, delta.size);
    varve_bytes_release(&delta);
}

static void check_not_sought(forgery file, uint64_t frame, uint64_t max_bytes, varve_status status,
                             const char *text) {
    varve_world *world = varve_world_create(NULL);
    const uint64_t checksum = varve_checksum(world, 0);
    varve_recording *recording = varve_recording_open_memory(
        file.data, file.size, &(varve_recording_desc){.max_bytes = max_bytes, .add_types = true}, NULL);
    CHECK_FAILS(world, varve_recording_seek(world, recording, frame, 0), status, text);
    CHECK_EQ(varve_checksum(world, 0), checksum);
    varve_recording_close(recording);
    varve_world_destroy(world);
}

Test(recording_damage, a_delta_must_be_the_one_between_its_frames) {
    tape t;
    tape_record(&t, 4, NULL);
    forgery file = splice_begin();
    splice_delta(&file, 0, NULL, t.states[0]);
    splice_delta(&file, 1, t.states[0], t.states[1]);
    const size_t third = file.size;
    splice_delta(&file, 2, t.states[2], t.states[3]);
    splice_frame(&file, SPLICE_END, 0, NULL, 0);
    check_not_sought(file, 2, 0, VARVE_ERR_FORMAT, "frame 2: its delta is for other frames");
    check_not_sought(file, 0, 100, VARVE_ERR_LIMIT, "past the limit (max_bytes) of 100");

    /* The third delta now claims to follow the second. */
    memcpy(file.data + third + SPLICE_HEAD_SIZE + 6, &(uint64_t){varve_snapshot_checksum(t.states[1], 0)}, 8);
    splice_reseal(file);
    check_not_sought(file, 2, 0, VARVE_ERR_FORMAT, "frame 2: cannot apply a delta");
    forgery_free(file);
    tape_close(&t);
}

Test(recording_damage, a_run_of_small_deltas_can_claim_neither_memory_nor_time) {
    enum {
        BATCH = 100,
        LIMIT = 1 << 20
    };
    varve_world *world = varve_world_create(NULL);
    const varve_value slab = {varve_register(world, &(varve_component_desc){.name = "Slab", .size = 1000}),
                              NULL};
    varve_snapshot *states[16];
    forgery growing = splice_begin(), churning = splice_begin(), endless = splice_begin();
    for (size_t i = 0; i < LENGTH(states); i++) {
        states[i] = varve_snapshot_take(world, 0);
        splice_delta(&growing, i, i > 0 ? states[i - 1] : NULL, states[i]);
        for (size_t k = 0; k < BATCH; k++) {
            varve_spawn(world, &slab, 1);
        }
    }
    check_not_sought(growing, 15, LIMIT, VARVE_ERR_LIMIT, "its world grows past the limit");
    varve_recording *recording = varve_recording_open_memory(
        growing.data, growing.size, &(varve_recording_desc){.max_bytes = LIMIT}, NULL);
    varve_world *follower = varve_world_create(&(varve_world_desc){.like = world});
    uint64_t frame = 0;
    while (varve_recording_seek(follower, recording, frame, 0) == VARVE_OK) {
        frame++;
    }
    CHECK_ERROR(varve_last_error(follower), VARVE_ERR_LIMIT, "its world grows past the limit");
    varve_recording_close(recording);
    varve_world_destroy(follower);

    for (size_t i = 0; i < 200; i++) {
        splice_delta(&churning, i, i > 0 ? states[(i + 1) % 2 * 2] : NULL, states[i % 2 * 2]);
    }
    check_not_sought(churning, 199, LIMIT, VARVE_ERR_LIMIT, "takes over 16 times the limit");

    for (size_t i = 0; i <= VARVE_MAX_KEYFRAME_INTERVAL; i++) {
        splice_delta(&endless, i, i > 0 ? states[0] : NULL, states[0]);
    }
    check_not_opened(endless, "should be a keyframe");
    for (size_t i = 0; i < LENGTH(states); i++) {
        varve_snapshot_destroy(states[i]);
    }
    forgery_free(growing);
    forgery_free(churning);
    forgery_free(endless);
    varve_world_destroy(world);
}

Test(recording_damage, a_file_that_shrinks_while_it_is_open_is_an_error) {
    sample s;
    open_sample(&s);
    varve_recording *recording = varve_recording_open(s.tape.path, &without_the_game, NULL);
    CHECK_EQ(truncate(s.tape.path, 100), 0);
    CHECK_FAILS(s.world, varve_recording_seek(s.world, recording, 101, 0), VARVE_ERR_IO, "has shrunk");
    varve_recording_close(recording);
    close_sample(&s);
}

Test(recording_damage, a_full_disk_is_reported_and_leaves_the_frames_before) {
    sample s;
    open_sample(&s);
    struct rlimit usual;
    CHECK(signal(SIGXFSZ, SIG_IGN) != SIG_ERR && getrlimit(RLIMIT_FSIZE, &usual) == 0);
    tape again;
    tape_open(&again);
    varve_error flushed, added, finished;
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &(struct rlimit){s.ends[2] + 50, usual.rlim_max}), 0);
    varve_recorder *recorder = varve_recorder_create(again.path, &two_keyframes, NULL);
    while (again.count < FRAMES) {
        tape_add(&again, recorder, NULL);
    }
    varve_recorder_flush(recorder, &flushed);
    tape_add(&again, recorder, &added);
    varve_recorder_finish(recorder, &finished);
    CHECK_EQ(setrlimit(RLIMIT_FSIZE, &usual), 0);
    CHECK_ERROR(&flushed, VARVE_ERR_IO, "frame 103 was not written: writing it failed");
    CHECK_ERROR(&added, VARVE_ERR_IO, "frame 103 was not written");
    CHECK_ERROR(&finished, VARVE_ERR_IO, "frame 103 was not written");

    varve_recording *recording = varve_recording_open(again.path, &without_the_game, NULL);
    CHECK_EQ(varve_recording_inspect(recording).frame_count, 3);
    tape_check_frame(&again, recording, s.world, 2);
    varve_recording_close(recording);
    tape_close(&again);
    close_sample(&s);
}

Test(recording_damage, writing_survives_each_failed_allocation) {
    tape t;
    tape_record(&t, 3, NULL);
    counter memory = {0};
    const varve_recorder_desc desc = {.synchronous = true, .allocator = counter_allocator(&memory)};
    for (size_t nth = 1, failures = 1; failures > 0; nth++) {
        check_context("allocation %zu", nth);
        counter_fail_at(&memory, nth);
        varve_error error = {0};
        varve_recorder *recorder = varve_recorder_create(t.path, &desc, &error);
        size_t count = 0;
        while (recorder && count < t.count &&
               varve_recorder_add(recorder, count, t.states[count], "input", 5, &error) == VARVE_OK) {
            count++;
        }
        varve_recorder_finish(recorder, NULL);
        failures = counter_recover(&memory);
        CHECK(count == t.count || error.status == VARVE_ERR_MEMORY);
        CHECK_EQ(memory.live_blocks, 0);
        varve_recording *recording = varve_recording_open(t.path, NULL, NULL);
        CHECK(!recorder || varve_recording_inspect(recording).frame_count == count);
        varve_recording_close(recording);
    }
    tape_close(&t);
}

Test(recording_damage, reading_survives_each_failed_allocation) {
    sample s;
    open_sample(&s);
    counter memory = {0};
    const varve_recording_desc desc = {.add_types = true, .allocator = counter_allocator(&memory)};
    const uint64_t checksum = varve_checksum(s.world, 0);
    for (size_t nth = 1, failures = 1; failures > 0; nth += 1 + nth / 16) {
        check_context("allocation %zu", nth);
        counter_fail_from(&memory, nth);
        varve_error error;
        varve_recording *recording = varve_recording_open(s.tape.path, &desc, &error);
        const varve_status status =
            recording ? varve_recording_seek(s.world, recording, 101, 0) : error.status;
        failures = counter_recover(&memory);
        if (status == VARVE_OK) {
            failures = 0;
            tape_check_frame(&s.tape, recording, s.world, 2);
        } else {
            CHECK(status == VARVE_ERR_MEMORY && varve_checksum(s.world, 0) == checksum);
        }
        varve_recording_close(recording);
        CHECK_EQ(memory.live_blocks, 0);
    }
    close_sample(&s);
}
