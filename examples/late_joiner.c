/* A peer joins a running game through a delta, follows it, and plays on by itself. Then a bug makes it drift,
 * and the two find where by exchanging a few small messages. Here the wire is a buffer in one process. */
#include <stdio.h>
#include <stdlib.h>
#include <varve/net.h>
#include <varve/varve.h>

typedef struct Boat {
    float x, speed;
} Boat;

static void on_error(const varve_error *error, void *user) {
    (void)user;
    fprintf(stderr, "%s\n", error->message);
    exit(EXIT_FAILURE);
}

static varve_world *open_game(size_t chunk_size) {
    varve_world *world =
        varve_world_create(&(varve_world_desc){.chunk_size = chunk_size, .on_error = on_error});
    VARVE_COMPONENT(world, Boat, VARVE_FIELD(Boat, x, VARVE_F32), VARVE_FIELD(Boat, speed, VARVE_F32));
    return world;
}

static Boat *boat_in(varve_world *world, uint32_t slot) {
    return varve_get_mut(world, varve_entity_at(world, slot), varve_lookup(world, "Boat"));
}

static void play_a_frame(varve_world *world) {
    for (uint32_t slot = 100; slot <= varve_entity_count(world); slot += 100) {
        Boat *boat = boat_in(world, slot);
        boat->x += boat->speed;
    }
}

/* Sends what has changed since `sent`, which is NULL at first, and returns the snapshot that replaces it. */
static varve_snapshot *send_changes(varve_world *host, varve_snapshot *sent, varve_world *guest,
                                    varve_bytes *wire) {
    varve_snapshot *now = varve_snapshot_take(host, 0);
    varve_error error;
    if (varve_delta_write(sent, now, wire, NULL, &error) != VARVE_OK) {
        on_error(&error, NULL);
    }
    varve_delta_apply(guest, wire->data, wire->size, 0);
    printf("%s: %zu bytes\n", sent ? "one frame" : "the whole world", wire->size);
    varve_snapshot_destroy(sent);
    return now;
}

static void find_the_desync(varve_world *host, varve_world *guest, varve_bytes *wire) {
    varve_desync *sides[2];
    for (int i = 0; i < 2; i++) {
        varve_snapshot *snapshot = varve_snapshot_take(i ? guest : host, 0);
        sides[i] = varve_desync_create(snapshot, NULL, NULL);
        varve_snapshot_destroy(snapshot);
    }
    size_t bytes = 0;
    varve_desync_step(sides[0], NULL, 0, wire, NULL);
    for (int turn = 1; wire->size > 0; turn++) {
        varve_error error;
        bytes += wire->size;
        if (varve_desync_step(sides[turn % 2], wire->data, wire->size, wire, &error) != VARVE_OK) {
            on_error(&error, NULL);
        }
    }
    printf("after %zu bytes: %s\n", bytes, varve_desync_result(sides[0])->message);
    varve_desync_destroy(sides[0]);
    varve_desync_destroy(sides[1]);
}

int main(void) {
    varve_world *host = open_game(0), *guest = open_game(4096);
    for (int i = 0; i < 10000; i++) {
        varve_spawn(host, &(varve_value){varve_lookup(host, "Boat"), &(Boat){(float)i, 0.25F}}, 1);
    }
    varve_bytes wire = {0};
    varve_snapshot *sent = NULL;
    for (int frame = 0; frame < 3; frame++) {
        play_a_frame(host);
        sent = send_changes(host, sent, guest, &wire);
    }

    play_a_frame(host);
    play_a_frame(guest);
    const bool agree = varve_checksum(host, 0) == varve_checksum(guest, 0);
    printf("playing on, the checksums %s\n", agree ? "agree" : "differ");

    boat_in(guest, 4321)->speed = 0.5F;
    find_the_desync(host, guest, &wire);

    varve_bytes_release(&wire);
    varve_snapshot_destroy(sent);
    varve_world_destroy(host);
    varve_world_destroy(guest);
    return agree ? EXIT_SUCCESS : EXIT_FAILURE;
}
