#define _POSIX_C_SOURCE 200809L

#include "tests/serialize/net/tape.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const char inputs[TAPE_MOST_FRAMES + 1] = "up, up, down, down, left, right and jump";

uint64_t tape_number(size_t index) {
    return 100 + (uint64_t)index + index / 5;
}

void tape_make_file(char path[64]) {
    (void)snprintf(path, 64, "/tmp/varve-recording-XXXXXX");
    const int descriptor = mkstemp(path);
    CHECK(descriptor >= 0 && close(descriptor) == 0);
}

uint8_t *tape_read_file(const char *path, size_t *size) {
    enum {
        MOST = 4 << 20
    };
    uint8_t *bytes = malloc(MOST);
    FILE *file = fopen(path, "rb");
    if (!bytes || !file) {
        FAIL("cannot read %s", path);
    }
    *size = fread(bytes, 1, MOST, file);
    CHECK(fclose(file) == 0 && *size < MOST);
    return bytes;
}

void tape_open(tape *t) {
    *t = (tape){.count = 0};
    tape_make_file(t->path);
    zoo_open(&t->game, NULL, 0);
    zoo_begin(&t->game);
}

void tape_close(tape *t) {
    for (size_t i = 0; i < t->count; i++) {
        varve_snapshot_destroy(t->states[i]);
    }
    varve_world_destroy(t->game.world);
    CHECK_EQ(remove(t->path), 0);
}

varve_status tape_add(tape *t, varve_recorder *recorder, varve_error *error) {
    const size_t index = t->count++;
    zoo_play(&t->game, index % 4 * 4);
    t->states[index] = varve_snapshot_take(t->game.world, 0);
    return varve_recorder_add(recorder, tape_number(index), t->states[index], inputs, index, error);
}

void tape_record(tape *t, size_t count, const varve_recorder_desc *desc) {
    tape_open(t);
    varve_recorder *recorder = varve_recorder_create(t->path, desc, NULL);
    while (t->count < count) {
        CHECK_EQ(tape_add(t, recorder, NULL), VARVE_OK);
    }
    CHECK_EQ(varve_recorder_finish(recorder, NULL), VARVE_OK);
}

void tape_check_frame(const tape *t, varve_recording *recording, varve_world *world, size_t index) {
    const varve_snapshot *state = t->states[index];
    CHECK_OK(world, varve_recording_seek(world, recording, tape_number(index), 0));
    CHECK_VALID(world);
    CHECK_EQ(varve_checksum(world, 0), varve_snapshot_checksum(state, 0));
    const char *name = varve_describe(t->game.world, t->game.types[ZOO_NOISE])->name;
    for (varve_entity entity = 0; (entity = varve_next_entity(world, entity));) {
        const void *noise = varve_snapshot_get(state, entity, name);
        CHECK(!noise ||
              memcmp(noise, varve_get(world, entity, varve_lookup(world, name)), sizeof(uint32_t)) == 0);
    }
    varve_bytes input = {0};
    CHECK_EQ(varve_recording_input(recording, tape_number(index), &input, NULL), VARVE_OK);
    CHECK(input.size == index && (index == 0 || memcmp(input.data, inputs, index) == 0));
    varve_bytes_release(&input);
}
