/* Fuzzes the reader of recordings. An input is a whole file, and gets every hash mended, so that mutations
 * reach the heads and the deltas. Each frame is sought in order, and then backwards. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/net/splice.h"

#include <varve/net.h>

#include <stdlib.h>
#include <string.h>

enum {
    MOST_FRAMES = 8
};

static void seek(varve_recording *recording, varve_world *world, size_t index) {
    const varve_recorded_frame frame = varve_recording_frame_at(recording, index);
    const uint64_t checksum = varve_checksum(world, 0);
    const varve_status status = varve_recording_seek(world, recording, frame.number, 0);
    if (status != VARVE_OK) {
        REQUIRE(status != VARVE_ERR_MEMORY && status != VARVE_ERR_MISSING);
        REQUIRE(varve_last_error(world)->status == status && varve_checksum(world, 0) == checksum);
    }
    REQUIRE(varve_world_validate(world) == VARVE_OK);

    varve_bytes input = {0};
    REQUIRE(varve_recording_input(recording, frame.number, &input, NULL) == VARVE_OK);
    REQUIRE(input.size == frame.input_size);
    varve_bytes_release(&input);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const forgery file = {malloc(size + 1), size};
    REQUIRE(file.data != NULL);
    memcpy(file.data, data, size);
    splice_reseal(file);

    varve_error error = {0};
    varve_recording *recording = varve_recording_open_memory(
        file.data, size, &(varve_recording_desc){.max_bytes = 4 << 20, .add_types = true}, &error);
    REQUIRE(recording || error.status == VARVE_ERR_FORMAT);
    const size_t listed = varve_recording_inspect(recording).frame_count;
    const size_t count = listed < MOST_FRAMES ? listed : MOST_FRAMES;
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 1024});
    for (size_t i = 0; i < count; i++) {
        seek(recording, world, i);
    }
    for (size_t i = count; i-- > 1;) {
        seek(recording, world, i);
    }
    varve_world_destroy(world);
    varve_recording_close(recording);
    forgery_free(file);
    return 0;
}
