/* The same search on every platform: given the sample's messages, both sides find the field that differs.
 * With a folder as its argument, it first writes the sample there, as a change to the checksum requires. */
#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

static varve_snapshot *snapshots[2];
static varve_desync *sides[2];

/* The sample has each message after its size, which takes two bytes. */
static FILE *open_sample(const char *folder, const char *mode) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/zoo-1.desync", folder);
    FILE *file = fopen(path, mode);
    assert(file);
    return file;
}

static void step(size_t turn, const void *message, size_t size, varve_bytes *reply) {
    varve_error error = {0};
    const varve_status status = varve_desync_step(sides[turn % 2], message, size, reply, &error);
    printf("turn %u: %s\n", (unsigned)turn, error.message);
    (void)fflush(stdout);
    assert(status == VARVE_OK);
}

static void begin(varve_bytes *first) {
    for (size_t i = 0; i < 2; i++) {
        varve_desync_destroy(sides[i]);
        sides[i] = varve_desync_create(snapshots[i], NULL, NULL);
    }
    step(0, NULL, 0, first);
}

static void write_sample(const char *folder, varve_bytes *message) {
    FILE *file = open_sample(folder, "wb");
    begin(message);
    for (size_t turn = 1; message->size > 0; turn++) {
        const uint8_t size[2] = {(uint8_t)message->size, (uint8_t)(message->size >> 8)};
        const bool is_written =
            fwrite(size, 2, 1, file) == 1 && fwrite(message->data, message->size, 1, file) == 1;
        assert(is_written);
        step(turn, message->data, message->size, message);
    }
    const bool is_closed = fclose(file) == 0;
    assert(is_closed);
}

static void play_sample(const char *folder, varve_bytes *reply) {
    FILE *file = open_sample(folder, "rb");
    uint8_t head[2], message[VARVE_MAX_DESYNC_MESSAGE];
    begin(reply);
    for (size_t turn = 1; fread(head, 2, 1, file) == 1; turn++) {
        const size_t size = head[0] | (size_t)head[1] << 8;
        const bool is_read = size <= sizeof message && fread(message, size, 1, file) == 1;
        assert(is_read);
        step(turn, message, size, reply);
    }
    (void)fclose(file);
}

int main(int argc, char **argv) {
    zoo games[2];
    varve_entity odd = 0;
    for (size_t i = 0; i < 2; i++) {
        zoo_open(&games[i], NULL, 7 * i);
        zoo_begin(&games[i]);
        odd = varve_spawn(games[i].world, &(varve_value){games[i].types[ZOO_SPOT], &(Spot){1, (float)i}}, 1);
        snapshots[i] = varve_snapshot_take(games[i].world, 0);
    }
    varve_bytes message = {0};
    if (argc > 1) {
        write_sample(argv[1], &message);
    }
    play_sample(argc > 1 ? argv[1] : VARVE_TEST_FOLDER "/serialize/net/samples", &message);
    varve_bytes_release(&message);
    for (size_t i = 0; i < 2; i++) {
        const varve_desync_report *report = varve_desync_result(sides[i]);
        assert(report && report->kind == VARVE_DESYNC_VALUE && report->entity == odd);
        assert(strcmp(report->component, "Spot") == 0 && strcmp(report->field, "y") == 0);
        assert(strcmp(report->theirs, i ? "0" : "1") == 0);
        varve_desync_destroy(sides[i]);
        varve_snapshot_destroy(snapshots[i]);
        varve_world_destroy(games[i].world);
    }
    return 0;
}
