/* Fuzzes the reader of deltas. An input is a body, and gets a sound envelope and the right base, so that
 * mutations reach the parser: once for a world of the zoo, and once for a world that has no types. It is also
 * read as a whole delta, with its hash mended, which tries the envelope and zstd. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/net/forgery.h"
#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

#include <stdlib.h>
#include <string.h>

static const varve_delta_apply_desc options = {.max_bytes = 4 << 20, .add_types = true};

/* Whatever a delta has left, the world must be sound, able to send it on, and able to run. */
static void exercise_world(varve_world *world) {
    REQUIRE(varve_world_validate(world) == VARVE_OK);
    varve_snapshot *snapshot = varve_snapshot_take(world, VARVE_SNAPSHOT_VERIFY);
    varve_world *other = varve_world_create(&(varve_world_desc){.like = world, .chunk_size = 1024});
    varve_bytes bytes = {0};
    REQUIRE(varve_delta_write(NULL, snapshot, &bytes, &(varve_delta_desc){.compression = -1}, NULL) ==
            VARVE_OK);
    REQUIRE(varve_delta_apply(other, bytes.data, bytes.size, 0) == VARVE_OK);
    REQUIRE(varve_checksum(other, 0) == varve_checksum(world, 0));
    varve_bytes_release(&bytes);
    varve_world_destroy(other);
    varve_snapshot_destroy(snapshot);

    varve_find(world, "emu");
    varve_events_advance(world);
    varve_step(world, 0.25);
    varve_destroy(world, varve_next_entity(world, 0));
    varve_create(world);
    REQUIRE(varve_world_validate(world) == VARVE_OK);
}

static void apply(varve_world *world, forgery delta) {
    const uint64_t checksum = varve_checksum(world, 0);
    const varve_status status = varve_delta_apply_with(world, delta.data, delta.size, &options);
    if (status == VARVE_OK) {
        exercise_world(world);
    } else {
        REQUIRE(status != VARVE_ERR_MEMORY && varve_last_error(world)->status == status);
        REQUIRE(varve_checksum(world, 0) == checksum && varve_world_validate(world) == VARVE_OK);
    }
    varve_world_destroy(world);
    forgery_free(delta);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo z;
    zoo_open(&z, &(varve_world_desc){.chunk_size = 256}, 0);
    zoo_begin(&z);
    apply(z.world, forge_delta(varve_checksum(z.world, 0), data, size));
    apply(varve_world_create(NULL), forge_delta(0, data, size));
    if (size >= 8 && data[0] == 0x89) {
        const forgery whole = {malloc(size), size};
        REQUIRE(whole.data != NULL);
        memcpy(whole.data, data, size);
        forgery_reseal(whole);
        apply(varve_world_create(NULL), whole);
    }
    return 0;
}
