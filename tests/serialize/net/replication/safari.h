/* The zoo as a server or a client. It needs only the C library. */
#ifndef VARVE_TESTS_REPLICATION_SAFARI_H
#define VARVE_TESTS_REPLICATION_SAFARI_H

#include "tests/serialize/net/zoo.h"

#include <varve/net.h>

enum {
    SAFARI_TYPES = ZOO_TYPES + 5
};

/** Lists all of the zoo's types, the name, and four resources. With `rounds`, Speed is quantised. */
void safari_list_types(const zoo *z, bool rounds, varve_replicated_type types[SAFARI_TYPES]);

/** Opens a small game, and returns its one viewer, which sees all and has a session of 1. */
varve_viewer *safari_open_server(zoo *z, varve_replicator **replicator);

/** Opens an empty world with another order of registration, and returns its replica. */
varve_replica *safari_open_client(zoo *z, uint64_t max_bytes);

#endif
