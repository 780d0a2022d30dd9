/* A client that follows a pair's direct world, from one replication operation to the next. */
#ifndef VARVE_TESTS_MODEL_REPLICATION_H
#define VARVE_TESTS_MODEL_REPLICATION_H

#include "tests/model/model.h"

/** Ends the pair's client, if it has one. */
void audience_close(pair *both);

/** Brings the client of the pair in focus up to date, and compares it with the direct world. */
void replicate(model *m);

/** After the server in focus has reloaded. A new version of a type ends the connection. Otherwise it goes on,
 * and the client may reload too. */
void audience_expect_reload(model *m, type_set new_versions);

#endif
