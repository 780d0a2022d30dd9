/* The plain model of replication: it compares a client's world with the server's, field by field, through
 * the public calls. It needs only the C library. */
#ifndef VARVE_TESTS_REPLICATION_LIKENESS_H
#define VARVE_TESTS_REPLICATION_LIKENESS_H

#include <varve/net.h>
#include <varve/varve.h>

typedef struct likeness {
    const varve_world *server, *client;
    const varve_viewer *viewer;
    const varve_replica *replica;
    const varve_replicated_type *types; /**< the server's, with no quantisers */
    size_t type_count;
    char difference[160];
} likeness;

/** NULL if the client has exactly what it may see. Otherwise says where it first differs. */
const char *likeness_check(likeness *pair);

#endif
