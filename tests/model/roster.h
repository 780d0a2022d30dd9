/* Who matches a query, and who has which parent, kept from notices as a physics engine or an outliner would.
 */
#ifndef VARVE_TESTS_MODEL_ROSTER_H
#define VARVE_TESTS_MODEL_ROSTER_H

#include "tests/model/filter.h"

typedef struct replica replica;

typedef struct roster {
    filter terms;
    varve_observer of_query, of_moves; /**< both are 0 while it is closed */
    reference members;                 /**< a record has its handle while it matches */
    reference parents;                 /**< as they were at the last comparison, and have been heard since */
} roster;

/** Starts to follow these terms, but for the flags that an observer refuses. */
void roster_open(replica *r, filter terms);
void roster_close(replica *r);

/** Starts again from the reference, after a change that observers are not told of. */
void roster_reset(replica *r);
void roster_compare(replica *r);

#endif
