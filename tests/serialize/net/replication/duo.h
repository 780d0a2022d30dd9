/* A server and one client, each a fixture, with a link that a test works by hand. */
#ifndef VARVE_TESTS_REPLICATION_DUO_H
#define VARVE_TESTS_REPLICATION_DUO_H

#include "tests/serialize/net/forgery.h"
#include "tests/support/fixture.h"

#include <varve/net.h>

enum {
    DUO_SESSION = 7,
    DUO_TYPES = 8
};

/** A type to replicate, by name. */
typedef struct duo_type {
    const char *name;
    varve_replicated_type options;
} duo_type;

typedef struct duo {
    fixture server, client;
    varve_replicator *replicator;
    varve_viewer *viewer;
    varve_replica *replica;
} duo;

/** Opens the two worlds. The client's handles differ from the server's. */
void duo_open(duo *d);

/** Lists types that end in one with no name, with the ids of a world. Returns how many there are. */
size_t duo_list(const varve_world *world, const duo_type *named, varve_replicated_type types[DUO_TYPES]);

void duo_connect(duo *d, const duo_type *named, varve_viewer_desc viewer, varve_replica_desc replica);

/** Opens and connects, with Position, Health, Target and Enemy. */
void duo_begin(duo *d, varve_viewer_desc viewer);
void duo_close(duo *d);

/** Updates and writes. The packets are lost unless they are passed on. */
varve_packets duo_write(duo *d);
void duo_deliver(duo *d, varve_packets packets);
void duo_acknowledge(duo *d);

/** A tick over a perfect link. Returns the bytes that were sent. */
size_t duo_tick(duo *d);

/** A copy of a tick's one packet, to deliver later. */
forgery duo_hold(duo *d);
void duo_release(duo *d, forgery packet);

/** Spawns an entity with a Position on the server, and shows it unless the viewer sees all. */
varve_entity duo_spawn(duo *d, float x);

/** The client's value of an entity of the server's, or NULL. */
const void *duo_get(const duo *d, varve_entity origin, const char *name);

#endif
