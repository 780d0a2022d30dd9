/* Fuzzes both readers of replication. An input is bodies, each after two bytes with its size, which are
 * 0x8000 more for an acknowledgement. They get sound envelopes, so that mutations reach the parsers. */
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
    REQUIRE(varve_took_effect(status) || status == VARVE_ERR_FORMAT || status == VARVE_ERR_LIMIT);
    REQUIRE(status != VARVE_ERR_PARTIAL || after.entity_count <= before.entity_count);
    REQUIRE(varve_took_effect(status) || (varve_checksum(world, 0) == checksum && after.tick == before.tick));
    REQUIRE(varve_entity_count(world) == after.entity_count);
    REQUIRE(varve_replica_write_ack(replica).size <= 160);
}

typedef struct server {
    zoo z;
    varve_replicator *replicator;
    varve_viewer *viewer; /* NULL until it is needed */
} server;

/* Returns the head of the tick's packets. The game goes on, so each acknowledgement meets other packets. */
static const uint8_t *serve(server *host) {
    varve_packets packets;
    if (host->viewer) {
        zoo_play(&host->z, 10);
    } else {
        host->viewer = safari_open_server(&host->z, &host->replicator);
    }
    REQUIRE(varve_replicator_update(host->replicator) == VARVE_OK &&
            varve_viewer_write(host->viewer, &packets) == VARVE_OK);
    return (const uint8_t *)packets.items[0].data + HEAD_AT;
}

static void read_ack(server *host, const uint8_t *body, size_t size) {
    const forgery ack = forge_message("\x89VRA", serve(host), 4, body, size);
    REQUIRE(varve_viewer_read_ack(host->viewer, ack.data, ack.size) != VARVE_ERR_MEMORY);
    forgery_free(ack);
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
    static zoo client;
    static varve_replica *replica;
    static uint8_t head[8];
    server host = {.viewer = NULL};
    if (!replica) {
        replica = safari_open_client(&client, MAX_BYTES);
        memcpy(head, serve(&host), sizeof head);
        varve_world_destroy(host.z.world);
        host.viewer = NULL;
    }
    for (size_t at = 0, length, acks = 0; at + 2 <= size && acks < 8; at += 2 + length) {
        length = data[at] | (size_t)(data[at + 1] & 0x7f) << 8;
        length = length < size - at - 2 ? length : size - at - 2;
        if (data[at + 1] == 0x80) {
            acks++;
            read_ack(&host, data + at + 2, length);
        } else {
            const forgery packet = forge_message("\x89VRP", head, sizeof head, data + at + 2, length);
            read_packet(client.world, replica, packet);
            forgery_free(packet);
        }
    }
    if (host.viewer) {
        serve(&host);
        varve_world_destroy(host.z.world);
    }
    look_at(&client, replica);
    head[0] ^=
        varve_replica_measure(replica).tick ? 3 : 0; /* a replica refuses the session that it has left */
    REQUIRE(varve_replica_reset(replica) == VARVE_OK && varve_entity_count(client.world) == 0);
    return 0;
}
