/* A copy of a world's components that is kept from observers' notices, as a renderer would keep one. */
#ifndef VARVE_TESTS_MODEL_MIRROR_H
#define VARVE_TESTS_MODEL_MIRROR_H

#include "tests/model/roster.h"

typedef struct mirror {
    type_set watched;                         /**< all types take one observer, and fewer take one each */
    varve_observer observers[TYPE_COUNT + 1]; /**< by type */
    reference copy;                           /**< only its handles, types and numbers mean anything */
    size_t death_count;                       /**< keeps pace with the journal's while all is watched */
    uint64_t notices;                         /**< a hash of those heard, in order */
    bool wants_old_values;
    roster roster;
} mirror;

/** Ends the replica's observers, and observes these types instead. */
void mirror_watch(replica *r, type_set types);

/** Starts again from the reference, after a change that observers are not told of. */
void mirror_reset(replica *r);

/** Writes through a mutable pointer. That sends no notice, so the writer tells the mirror. */
void mirror_write(replica *r, varve_entity entity, model_type type, void *value, uint64_t number);

void mirror_compare(replica *r);

#endif
