/* Counts which kinds of component have been through which calls. A crossing counts only if the call had work
 * to do on a component of that kind, and the world is then compared with the reference. */
#ifndef VARVE_TESTS_MODEL_CROSSINGS_H
#define VARVE_TESTS_MODEL_CROSSINGS_H

#include "tests/model/reference.h"

typedef struct model model;

typedef enum trait {
    IS_SPARSE,
    IS_TOGGLED,    /* its switch changed, or was off */
    IS_REFERENCED, /* an indexed Link to a live entity */
    IS_LINKED,     /* any component of a part of an instance */
    IS_LOCAL,      /* it lay on an entity that the call changed or copied */
    IS_CPP,        /* PINNED, which has the hooks and the adapters of a C++ type */
    TRAIT_COUNT
} trait;

typedef enum passage {
    BY_RESTORE,
    BY_UNDO,
    BY_PLAY,
    BY_DIFF,
    BY_DELTA,
    BY_RECORDING, /* a seek, under a history */
    BY_SAVE,      /* and a load that replaces the world */
    BY_LOAD,      /* into a world that keeps what it has */
    BY_MERGE,     /* of three levels */
    BY_CONFLICT,  /* in such a merge */
    BY_CLONE,
    BY_MODULE_RELOAD,
    BY_LEVEL_RELOAD,
    PASSAGE_COUNT
} passage;

typedef struct crossings {
    size_t counts[TRAIT_COUNT][PASSAGE_COUNT]; /**< of entities */
} crossings;

/** Counts an entity of `state` whose components of these types a call has copied or converted. */
void cross_record(const model *m, passage way, const reference *state, const record *each, type_set types);

/** Counts what a call has to change to take a world from one state to another. */
void cross_between(const model *m, passage way, const reference *before, const reference *after);

/** Prints the table and fails if a cell is empty, except under the passages in this set of bits. */
void crossings_require(const crossings *table, uint32_t excused);

#endif
