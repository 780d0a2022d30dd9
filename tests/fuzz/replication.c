/* Fuzzes both readers of replication. An input is bodies, each after two bytes with its size, whose top bit
 * says that it is an acknowledgement. They get sound envelopes, so that mutations reach the parsers. */
#include "tests/fuzz/exercise.h"
#include "tests/serialize/net/forgery.h"
#include "tests/serialize/net/replication/safari.h"

#include <string.h>

enum {
    MAX_BYTES = 4 << 20,
    HEAD_AT = 6
};

static void read_packet(varve_world *world, varve_replica *replica, forgery packet) {
    const uint64_t checksum = varve_checksum(world, 0);
    const varve_replica_stats before = varve_replica_measure(replica);
    const varve_status status = varve_replica_read(replica, packet.data, packet.size);
    const varve_replica_stats after = varve_replica_measure(replica);
    REQUIRE(status == VARVE_OK || status == VARVE_ERR_FORMAT || status == VARVE_ERR_LIMIT);
    REQUIRE(status == VARVE_OK || (varve_checksum(world, 0) == checksum && after.tick == before.tick));
    REQUIRE(varve_entity_count(world) == after.entity_count);
    REQUIRE(varve_replica_write_ack(replica).size <= 160);
}

/* The game goes on, so that the next acknowledgement meets other packets. */
static void read_ack(zoo *server, varve_replicator *replicator, varve_viewer *viewer, forgery ack) {
    varve_packets packets;
    REQUIRE(varve_viewer_read_ack(viewer, ack.data, ack.size) != VARVE_ERR_MEMORY);
    zoo_play(server, 10);
    REQUIRE(varve_replicator_update(replicator) == VARVE_OK &&
            varve_viewer_write(viewer, &packets) == VARVE_OK);
}

static void look_at(const zoo *client, const varve_replica *replica) {
    for (varve_entity entity = 0; (entity = varve_next_entity(client->world, entity));) {
        Spot spot;
        Badge badge;
        REQUIRE(varve_replica_entity(replica, varve_replica_origin(replica, entity)) == entity);
        REQUIRE(varve_replica_interpolate(replica, entity, client->types[ZOO_SPOT], 2.5, &spot) ==
                varve_has(client->world, entity, client->types[ZOO_SPOT]));
        varve_replica_interpolate(replica, entity, client->types[ZOO_BADGE], 1.5, &badge);
    }
    REQUIRE(varve_world_validate(client->world) == VARVE_OK);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    zoo server, client;
    varve_replicator *replicator;
    varve_viewer *viewer = safari_open_server(&server, &replicator);
    varve_replica *replica = safari_open_client(&client, MAX_BYTES);
    varve_packets packets;
    uint8_t head[8];
    REQUIRE(varve_replicator_update(replicator) == VARVE_OK &&
            varve_viewer_write(viewer, &packets) == VARVE_OK);
    memcpy(head, (const uint8_t *)packets.items[0].data + HEAD_AT, sizeof head);
    for (size_t at = 0, length, acks = 0; at + 2 <= size && acks < 16; at += 2 + length) {
        const bool is_ack = data[at + 1] & 0x80;
        length = data[at] | (size_t)(data[at + 1] & 0x7f) << 8;
        length = length < size - at - 2 ? length : size - at - 2;
        const forgery message =
            forge_message(is_ack ? "\x89VRA" : "\x89VRP", head, is_ack ? 4 : 8, data + at + 2, length);
        if (is_ack) {
            acks++;
            read_ack(&server, replicator, viewer, message);
        } else {
            read_packet(client.world, replica, message);
        }
        forgery_free(message);
    }
    look_at(&client, replica);
    REQUIRE(varve_replica_reset(replica) == VARVE_OK && varve_entity_count(client.world) == 0);
    varve_world_destroy(server.world);
    varve_world_destroy(client.world);
    return 0;
}
