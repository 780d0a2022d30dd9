/* The same packets on every platform: the sample's, and those that a seeded game writes here, each bring a
 * client to that game's state. With a folder as its argument, it writes the sample there.
 *
 * The sample is packets and acknowledgements as they were sent, each after two bytes with its size. */
#include "tests/serialize/net/replication/likeness.h"
#include "tests/serialize/net/replication/safari.h"

#include <varve/net.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum {
    SAMPLE_LIMIT = 1 << 16,
    TICKS = 6
};

static uint8_t sample[SAMPLE_LIMIT];
static size_t sample_size;

static void append(varve_packet packet) {
    assert(sample_size + 2 + packet.size <= SAMPLE_LIMIT);
    sample[sample_size] = (uint8_t)packet.size;
    sample[sample_size + 1] = (uint8_t)(packet.size >> 8);
    memcpy(sample + sample_size + 2, packet.data, packet.size);
    sample_size += 2 + packet.size;
}

static FILE *open_sample(const char *folder, const char *mode) {
    char path[1024];
    (void)snprintf(path, sizeof path, "%s/zoo-1.packets", folder);
    FILE *file = fopen(path, mode);
    assert(file);
    return file;
}

static void play(zoo *server, varve_replicator *replicator, varve_viewer *viewer, varve_replica *replica) {
    for (int tick = 1; tick <= TICKS; tick++) {
        varve_packets packets;
        zoo_play(server, 10);
        varve_viewer_confirm_input(viewer, varve_next_entity(server->world, 0), (uint64_t)tick);
        varve_replicator_update(replicator);
        varve_viewer_write(viewer, &packets);
        for (size_t i = 0; i < packets.count; i++) {
            const varve_status status =
                varve_replica_read(replica, packets.items[i].data, packets.items[i].size);
            assert(status == VARVE_OK);
            append(packets.items[i]);
        }
        const varve_packet ack = varve_replica_write_ack(replica);
        varve_viewer_read_ack(viewer, ack.data, ack.size);
        append(ack);
    }
}

/* The client must also write the sample's acknowledgements, byte for byte. */
static void read_sample(varve_replica *replica) {
    FILE *file = open_sample(VARVE_TEST_FOLDER "/serialize/net/samples", "rb");
    sample_size = fread(sample, 1, sizeof sample, file);
    (void)fclose(file);
    for (size_t at = 0, size; at < sample_size; at += 2 + size) {
        const uint8_t *data = sample + at + 2;
        size = sample[at] | (size_t)sample[at + 1] << 8;
        if (data[3] == 'A') {
            const varve_packet ack = varve_replica_write_ack(replica);
            assert(ack.size == size && memcmp(ack.data, data, size) == 0);
        } else {
            const varve_status status = varve_replica_read(replica, data, size);
            assert(status == VARVE_OK);
        }
    }
}

static void expect(const zoo *server, const varve_viewer *viewer, const zoo *client,
                   const varve_replica *replica) {
    varve_replicated_type types[SAFARI_TYPES];
    safari_list_types(server, false, types);
    types[ZOO_SPEED] = types[ZOO_SPOT]; /* it is rounded */
    likeness pair = {server->world, client->world, viewer, replica, types, SAFARI_TYPES, ""};
    const char *difference = likeness_check(&pair);
    puts(difference ? difference : "the client has the server's state");
    (void)fflush(stdout);
    assert(!difference && varve_replica_measure(replica).complete_tick == TICKS);
    for (varve_entity entity = 0; (entity = varve_next_entity(server->world, entity));) {
        const Spot *exact = varve_get(server->world, entity, server->types[ZOO_SPEED]);
        const Spot *rounded =
            varve_get(client->world, varve_replica_entity(replica, entity), client->types[ZOO_SPEED]);
        assert(exact ? rounded && rounded->y > exact->y - 0.25F && rounded->y <= exact->y + 0.25F : !rounded);
    }
    varve_world_destroy(client->world);
}

int main(int argc, char **argv) {
    zoo server, client;
    varve_replicator *replicator;
    varve_viewer *viewer = safari_open_server(&server, &replicator);
    varve_replica *replica = safari_open_client(&client, 0);
    play(&server, replicator, viewer, replica);
    expect(&server, viewer, &client, replica);
    if (argc > 1) {
        FILE *file = open_sample(argv[1], "wb");
        const bool is_written = fwrite(sample, sample_size, 1, file) == 1 && fclose(file) == 0;
        assert(is_written);
    }
    replica = safari_open_client(&client, 0);
    read_sample(replica);
    expect(&server, viewer, &client, replica);
    varve_world_destroy(server.world);
    return 0;
}
