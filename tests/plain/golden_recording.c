/* The same recording on every platform: the sample, and one that a seeded game writes here while it runs on,
 * hold that game's frames. With a path as its argument, it writes the sample there. A released sample is
 * never written again: it has to open whatever becomes of the checksum. */
#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum {
    FIRST_FRAME = 1000,
    FRAMES = 12
};

static const char inputs[] = "abcdefghijkl";
static uint64_t checksums[FRAMES]; /* of the game */

static void expect_ok(varve_status status, const varve_error *error) {
    if (status != VARVE_OK) {
        printf("%s\n", error->message);
        (void)fflush(stdout);
    }
    assert(status == VARVE_OK);
}

static void record(const char *path) {
    zoo z;
    varve_error error;
    zoo_open(&z, NULL, 0);
    zoo_begin(&z);
    varve_recorder *recorder =
        varve_recorder_create(path, &(varve_recorder_desc){.keyframe_interval = 8, .max_pending = 3}, &error);
    expect_ok(recorder ? VARVE_OK : error.status, &error);
    for (size_t i = 0; i < FRAMES; i++) {
        varve_snapshot *now = varve_snapshot_take(z.world, 0);
        checksums[i] = varve_checksum(z.world, 0);
        expect_ok(varve_recorder_add(recorder, FIRST_FRAME + i, now, inputs, i, &error), &error);
        varve_snapshot_destroy(now);
        zoo_play(&z, 12);
    }
    varve_world_destroy(z.world);
    expect_ok(varve_recorder_finish(recorder, &error), &error);
}

/* A stride of 1 plays it, and another jumps about. */
static void replay(const char *path, varve_world *world, size_t stride) {
    varve_error error;
    varve_recording *recording =
        varve_recording_open(path, &(varve_recording_desc){.add_types = true}, &error);
    expect_ok(recording ? VARVE_OK : error.status, &error);
    const varve_recording_info info = varve_recording_inspect(recording);
    assert(info.frame_count == FRAMES && info.keyframe_count == 2 && !info.problem);
    varve_bytes input = {0};
    for (size_t step = 0; step < FRAMES; step++) {
        const size_t i = step * stride % FRAMES;
        expect_ok(varve_recording_seek(world, recording, FIRST_FRAME + i, 0), varve_last_error(world));
        expect_ok(varve_recording_input(recording, FIRST_FRAME + i, &input, &error), &error);
        assert(input.size == i && (i == 0 || memcmp(input.data, inputs, i) == 0));
        assert(varve_checksum(world, 0) == checksums[i]);
        assert(info.release / 100 != VARVE_VERSION / 100 ||
               varve_recording_frame_at(recording, i).checksum == checksums[i]);
    }
    assert(varve_world_validate(world) == VARVE_OK);
    varve_bytes_release(&input);
    varve_recording_close(recording);
    varve_world_destroy(world);
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "golden.vrec";
    record(path);
    replay(path, varve_world_create(NULL), 1);
    if (argc <= 1) {
        (void)remove(path);
    }

    const char *sample = VARVE_TEST_FOLDER "/serialize/net/samples/zoo-1.vrec";
    zoo z;
    zoo_open(&z, &(varve_world_desc){.chunk_size = 512}, 7);
    replay(sample, z.world, 5);
    replay(sample, varve_world_create(NULL), 1);
    return 0;
}
