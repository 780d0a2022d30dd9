/* Writes the recordings that the command's tests read, in the current folder. */
#include "tests/serialize/net/splice.h"

#include <varve/net.h>
#include <varve/varve.h>

#include <stdio.h>
#include <stdlib.h>

typedef struct Boat {
    int32_t x, speed;
} Boat;

typedef struct session {
    const char *path;
    uint64_t first, last;
    uint64_t bug_at;    /* the second boat gains speed */
    uint64_t input_at;  /* the input is another */
    uint64_t reload_at; /* Boat gets another version */
} session;

static void require(bool condition) {
    if (!condition) {
        abort();
    }
}

static varve_world *open_game(uint32_t version) {
    const varve_field fields[] = {VARVE_FIELD(Boat, x, VARVE_I32), VARVE_FIELD(Boat, speed, VARVE_I32)};
    varve_world *world = varve_world_create(NULL);
    const varve_component boat = varve_register(
        world,
        &(varve_component_desc){
            .name = "Boat", .size = sizeof(Boat), .version = version, .fields = fields, .field_count = 2});
    for (int32_t speed = 0; speed < 2; speed++) {
        const varve_string name = {.text = speed ? "skiff" : "barge"};
        require(varve_spawn(world, (varve_value[]){{boat, &(Boat){0, speed}}, {VARVE_NAME, &name}}, 2));
    }
    return world;
}

static void record(session game) {
    varve_world *world = open_game(0);
    varve_recorder *recorder = varve_recorder_create(game.path, NULL, NULL);
    for (uint64_t frame = 1; frame <= game.last; frame++) {
        if (frame == game.reload_at) {
            varve_world_destroy(world);
            world = open_game(1);
        }
        Boat *skiff = varve_get_mut(world, varve_find(world, "skiff"), varve_lookup(world, "Boat"));
        skiff->x += skiff->speed;
        skiff->speed += frame == game.bug_at;
        varve_snapshot *now = varve_snapshot_take(world, 0);
        require(frame < game.first ||
                varve_recorder_add(recorder, frame, now, frame == game.input_at ? "b" : "a", 1, NULL) ==
                    VARVE_OK);
        varve_snapshot_destroy(now);
    }
    require(varve_recorder_finish(recorder, NULL) == VARVE_OK);
    varve_world_destroy(world);
}

static void copy_as_of_another_release(const char *from, const char *to) {
    static uint8_t bytes[1 << 16];
    FILE *in = fopen(from, "rb"), *out = fopen(to, "wb");
    require(in && out);
    const forgery file = {bytes, fread(bytes, 1, sizeof bytes, in)};
    splice_as_of_another_release(file);
    require(fwrite(file.data, file.size, 1, out) == 1 && fclose(out) == 0 && fclose(in) == 0);
}

int main(void) {
    record((session){"host.vrec", .first = 1, .last = 50});
    record((session){"guest.vrec", .first = 11, .last = 60, .bug_at = 37});
    record((session){"steered.vrec", .first = 1, .last = 40, .bug_at = 21, .input_at = 20});
    record((session){"reloaded.vrec", .first = 1, .last = 20, .reload_at = 15});
    record((session){"long.vrec", .first = 51, .last = 3700});
    copy_as_of_another_release("guest.vrec", "foreign.vrec");
    return 0;
}
