/* A client that follows a pair's direct world, from one replication operation to the next. */
#ifndef VARVE_TESTS_MODEL_REPLICATION_H
#define VARVE_TESTS_MODEL_REPLICATION_H

#include "tests/model/model.h"

/** Ends the pair's client, if it has one. */
void audience_close(pair *both);

#endif
