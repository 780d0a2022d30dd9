#include "tests/serialize/net/replication/duo.h"

#include <stdlib.h>

void duo_open(duo *d) {
    *d = (duo){.replicator = NULL};
    fixture_open(&d->server, SMALL_CHUNK);
    fixture_open(&d->client, 0);
    for (int i = 0; i < 3; i++) {
        varve_destroy(d->client.world, varve_create(d->client.world));
    }
    varve_create(d->client.world);
}

size_t duo_list(const varve_world *world, const duo_type *named, varve_replicated_type types[DUO_TYPES]) {
    size_t count = 0;
    for (; named[count].name; count++) {
        types[count] = named[count].options;
        types[count].component = varve_lookup(world, named[count].name);
    }
    return count;
}

void duo_connect(duo *d, const duo_type *named, varve_viewer_desc viewer, varve_replica_desc replica) {
    varve_replicated_type types[DUO_TYPES];
    const size_t count = duo_list(d->server.world, named, types);
    viewer.session = DUO_SESSION;
    d->replicator = varve_replicator_create(d->server.world, &(varve_replicator_desc){types, count});
    d->viewer = varve_viewer_create(d->replicator, &viewer);
    replica.types = types;
    replica.type_count = duo_list(d->client.world, named, types);
    d->replica = varve_replica_create(d->client.world, &replica);
    CHECK_TEXT(varve_last_error(d->server.world)->message, "");
    CHECK_TEXT(varve_last_error(d->client.world)->message, "");
}

void duo_begin(duo *d, varve_viewer_desc viewer) {
    static const duo_type usual[] = {
        {.name = "Position"}, {.name = "Health"}, {.name = "Target"}, {.name = "Enemy"}, {0}};
    duo_open(d);
    duo_connect(d, usual, viewer, (varve_replica_desc){0});
}

void duo_close(duo *d) {
    fixture_close(&d->server);
    fixture_close(&d->client);
}

varve_packets duo_write(duo *d) {
    varve_packets packets;
    CHECK_OK(d->server.world, varve_replicator_update(d->replicator));
    CHECK_OK(d->server.world, varve_viewer_write(d->viewer, &packets));
    return packets;
}

void duo_deliver(duo *d, varve_packets packets) {
    for (size_t i = 0; i < packets.count; i++) {
        CHECK_OK(d->client.world,
                 varve_replica_read(d->replica, packets.items[i].data, packets.items[i].size));
    }
}

void duo_acknowledge(duo *d) {
    const varve_packet ack = varve_replica_write_ack(d->replica);
    CHECK_OK(d->server.world, varve_viewer_read_ack(d->viewer, ack.data, ack.size));
}

size_t duo_tick(duo *d) {
    duo_deliver(d, duo_write(d));
    duo_acknowledge(d);
    return varve_viewer_measure(d->viewer).bytes;
}

forgery duo_hold(duo *d) {
    const varve_packets packets = duo_write(d);
    CHECK_EQ(packets.count, 1);
    const varve_packet packet = packets.items[0];
    return (forgery){memcpy(malloc(packet.size), packet.data, packet.size), packet.size};
}

void duo_release(duo *d, forgery packet) {
    CHECK_OK(d->client.world, varve_replica_read(d->replica, packet.data, packet.size));
    forgery_free(packet);
}

varve_entity duo_spawn(duo *d, float x) {
    const varve_entity entity =
        varve_spawn(d->server.world, &(varve_value){d->server.position, &(Position){x, 0}}, 1);
    const varve_status status = varve_viewer_show(d->viewer, &entity, 1);
    CHECK(status == VARVE_OK || strstr(varve_last_error(d->server.world)->message, "sees all"));
    return entity;
}

const void *duo_get(const duo *d, varve_entity origin, const char *name) {
    return varve_get(d->client.world, varve_replica_entity(d->replica, origin),
                     varve_lookup(d->client.world, name));
}
