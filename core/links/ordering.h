/* An ordering: the sorted list behind a varve_order, and what it takes to mend it.
 *
 * It lists the entities that have the key's component and lie in the query's tables. Terms that are decided
 * row by row are left to the iterator, so a toggle or a sparse term costs it nothing.
 *
 * It is derived state, which no call that changes the world knows of. A mend has three steps:
 *
 *     who belongs    After a structural change, a pass over the tables' handles sets `wanted` afresh.
 *     who changed    A value that was written, and whose fingerprint differs, loses its bit in `placed`.
 *     commit         Entries that lack either bit go, and those that are wanted and not placed are merged in.
 *
 * The first two can be repeated, so a mend that runs out of memory is simply tried again. */
#ifndef VARVE_CORE_LINKS_ORDERING_H
#define VARVE_CORE_LINKS_ORDERING_H

#include "core/links/cache_marks.h"
#include "core/links/sorted_list.h"

/* An empty one is zero but for `marks`. */
typedef struct varve_ordering {
    const varve_cache_marks *marks;
    varve_sorted_list list;
    uint64_t version; /* moves when the list changes */

    /* By slot, in one block. */
    uint64_t *wanted;       /* a bit for each that belongs in the list */
    uint64_t *placed;       /* a bit for each whose entry is in the right place */
    uint64_t *fingerprints; /* of the values, when they were placed */
    size_t word_count;      /* of each bitmap */

    /* The world at the last mend. */
    varve_tick since;     /* 0 if everything is to be sorted again */
    varve_tick confirmed; /* all that was stamped up to here was read after its last write */
    uint64_t structure;
    uint64_t set_version; /* of the component's sparse set, if it has one */
} varve_ordering;

/* Frees its memory, and leaves it empty. */
void varve_ordering_discard(varve_memory *memory, varve_ordering *ordering);

/* Makes the next mend sort everything again. */
static inline void varve_ordering_reset(varve_ordering *ordering) {
    ordering->since = 0;
}

/* Brings the list up to date, which may take a mark. False, with the list unchanged, if memory ran out; it
 * reports nothing. */
bool varve_ordering_mend(varve_ordering *ordering, varve_world *world, const varve_query *query,
                         const varve_sort_key *key);

#endif
