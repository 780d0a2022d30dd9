/* A game records itself, input and all. A viewer then jumps into the recording, and plays the inputs on from
 * there to check that the game is deterministic. Give a path to keep the file, for the varve command. */
#include <stdio.h>
#include <stdlib.h>
#include <varve/net.h>
#include <varve/varve.h>

enum {
    FRAMES = 600,
    CARTS = 100
};

typedef struct Cart {
    int32_t place, speed;
} Cart;

static void on_error(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static varve_world *open_game(void) {
    varve_world *world = varve_world_create(&(varve_world_desc){.on_error = on_error});
    VARVE_COMPONENT(world, Cart, VARVE_FIELD(Cart, place, VARVE_I32), VARVE_FIELD(Cart, speed, VARVE_I32));
    return world;
}

/* The input is the cart that the player pushes. */
static void play_a_frame(varve_world *world, uint8_t pushed) {
    for (uint32_t slot = 1; slot <= CARTS; slot++) {
        Cart *cart = varve_get_mut(world, varve_entity_at(world, slot), varve_lookup(world, "Cart"));
        cart->speed += slot == pushed;
        cart->place += cart->speed;
    }
}

static void record(const char *path) {
    varve_world *world = open_game();
    for (int i = 0; i < CARTS; i++) {
        varve_spawn(world, &(varve_value){varve_lookup(world, "Cart"), NULL}, 1);
    }
    varve_error error;
    varve_recorder *recorder = varve_recorder_create(path, NULL, &error);
    if (!recorder) {
        on_error(&error, NULL);
    }
    for (uint64_t frame = 1; frame <= FRAMES; frame++) {
        const uint8_t pushed = (uint8_t)(frame * frame % 251);
        play_a_frame(world, pushed);
        varve_snapshot *now = varve_snapshot_take(world, 0);
        varve_recorder_add(recorder, frame, now, &pushed, sizeof pushed, NULL);
        varve_snapshot_destroy(now);
    }
    if (varve_recorder_finish(recorder, &error) != VARVE_OK) { /* it also tells of a frame that was lost */
        on_error(&error, NULL);
    }
    varve_world_destroy(world);
}

static bool replays_exactly(const char *path, uint64_t start) {
    varve_error error;
    varve_recording *recording = varve_recording_open(path, NULL, &error);
    if (!recording) {
        on_error(&error, NULL);
    }
    const varve_recording_info info = varve_recording_inspect(recording);
    printf("%zu frames in %llu bytes\n", info.frame_count, (unsigned long long)info.size);

    varve_world *world = open_game();
    varve_recording_seek(world, recording, start, 0);
    varve_bytes input = {0};
    for (uint64_t frame = start + 1; frame <= FRAMES; frame++) {
        if (varve_recording_input(recording, frame, &input, &error) != VARVE_OK) {
            on_error(&error, NULL);
        }
        play_a_frame(world, *(const uint8_t *)input.data);
    }
    const bool is_exact =
        varve_checksum(world, 0) == varve_recording_frame_at(recording, info.frame_count - 1).checksum;
    varve_bytes_release(&input);
    varve_world_destroy(world);
    varve_recording_close(recording);
    return is_exact;
}

int main(int count, char **arguments) {
    const char *path = count > 1 ? arguments[1] : "replay.vrec";
    record(path);
    const bool is_exact = replays_exactly(path, 450);
    printf("playing on from frame 450 ends %s\n", is_exact ? "as the recording does" : "elsewhere");
    if (count <= 1) {
        remove(path);
    }
    return is_exact ? EXIT_SUCCESS : EXIT_FAILURE;
}
