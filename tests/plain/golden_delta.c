/* The same deltas on every platform: the samples, and those that a seeded game writes here, lead to the same
 * worlds. With a folder as its argument, it writes the samples there, as a change to the checksum requires.
 */
#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    SAMPLE_LIMIT = 1 << 16
};

static const char *const names[] = {"whole-1.delta", "change-1.delta"};
static uint64_t checksums[2]; /* of the game */

static FILE *open_sample(const char *folder, int number, const char *mode) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/%s", folder, names[number]);
    FILE *file = fopen(path, mode);
    assert(file);
    return file;
}

static void expect(varve_world *world, const void *delta, size_t size, int number) {
    const varve_status status =
        varve_delta_apply_with(world, delta, size, &(varve_delta_apply_desc){.add_types = true});
    printf("%s: 0x%016" PRIx64 " %s\n", names[number], varve_checksum(world, 0),
           varve_last_error(world)->message);
    (void)fflush(stdout);
    varve_delta_info info;
    assert(varve_delta_peek(delta, size, &info, NULL) == VARVE_OK && info.after == checksums[number]);
    assert(status == VARVE_OK && varve_checksum(world, 0) == checksums[number]);
    assert(varve_world_validate(world) == VARVE_OK);
}

static void apply_samples(varve_world *world) {
    static char sample[SAMPLE_LIMIT];
    for (int i = 0; i < 2; i++) {
        FILE *file = open_sample(VARVE_TEST_FOLDER "/serialize/net/samples", i, "rb");
        expect(world, sample, fread(sample, 1, sizeof sample, file), i);
        (void)fclose(file);
    }
    varve_world_destroy(world);
}

int main(int argc, char **argv) {
    zoo z;
    zoo_open(&z, NULL, 0);
    zoo_begin(&z);
    varve_snapshot *snapshots[3] = {NULL, varve_snapshot_take(z.world, 0)};
    zoo_play(&z, 150);
    snapshots[2] = varve_snapshot_take(z.world, 0);

    varve_bytes bytes = {0};
    varve_world *receiver = varve_world_create(NULL);
    for (int i = 0; i < 2; i++) {
        checksums[i] = varve_snapshot_checksum(snapshots[i + 1], 0);
        varve_delta_write(snapshots[i], snapshots[i + 1], &bytes, &(varve_delta_desc){.describe_types = true},
                          NULL);
        if (argc > 1) {
            FILE *file = open_sample(argv[1], i, "wb");
            const bool is_written = fwrite(bytes.data, bytes.size, 1, file) == 1 && fclose(file) == 0;
            assert(is_written);
        }
        expect(receiver, bytes.data, bytes.size, i);
    }
    varve_bytes_release(&bytes);
    varve_snapshot_destroy(snapshots[1]);
    varve_snapshot_destroy(snapshots[2]);
    varve_world_destroy(receiver);
    varve_world_destroy(z.world);

    zoo_open(&z, &(varve_world_desc){.chunk_size = 512}, 7);
    apply_samples(z.world);
    apply_samples(varve_world_create(NULL));
    return 0;
}
