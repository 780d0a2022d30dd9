/* Copies of subtrees, on their way into a reference: clones, instances and what a file brings. The world is
 * asked only for the copies' handles. */
#ifndef VARVE_TESTS_MODEL_COPIES_H
#define VARVE_TESTS_MODEL_COPIES_H

#include "tests/model/reference.h"

typedef enum copy_kind {
    AS_CLONE,
    AS_INSTANCE,
    AS_LINKED_INSTANCE,
    FROM_FILE, /* handles that lead outside the copy become null */
} copy_kind;

typedef struct copying {
    copy_kind kind;
    reference *state;
    const reference *originals; /**< not `state` itself, whose records move */
    const varve_world *world;
    varve_entity *copies; /**< by the slot of the original */
} copying;

copying copying_begin(copy_kind kind, reference *state, const reference *originals, const varve_world *world);

/** Creates the records for a subtree whose copy the world has under `copy`. */
void copying_create(const copying *job, varve_entity original, varve_entity copy, varve_entity parent);

/** Returns an original's latest copy, or 0. */
varve_entity copying_find(const copying *job, varve_entity original);

/** Gives the copies their components and links. `root` is the original of an instance's root. */
void copying_fill(const copying *job, varve_entity root);

void copying_end(copying *job);

#endif
