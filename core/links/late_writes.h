/* Writes that come after a lookup, through a pointer from before it:
 *
 *     Target *mine = varve_get_mut(world, hunter, target);
 *     if (varve_referrers(world, prey, target, NULL, 0) < 3) mine->enemy = prey;
 *
 * No stamp tells of those. So a lookup keeps a copy of what the last few pointers led to, and the next one
 * stamps the values whose bytes differ from it. cache_marks.h covers older pointers, once they have ended. */
#ifndef VARVE_CORE_LINKS_LATE_WRITES_H
#define VARVE_CORE_LINKS_LATE_WRITES_H

#include "core/links/cache_marks.h"

typedef struct varve_watched_loan {
    varve_loan loan;         /* its count is 0 if it is not watched */
    VARVE_VECTOR(char) copy; /* empty if it was too large, or memory ran out */
} varve_watched_loan;

/* An empty one is zero but for `marks`. */
typedef struct varve_late_writes {
    const varve_cache_marks *marks;
    varve_watched_loan watched[VARVE_LOAN_COUNT]; /* in the places that they have in the ring */
    uint64_t loan_count;                          /* the storage's, when it last looked */
    bool is_watching;
} varve_late_writes;

void varve_late_writes_review(varve_world *world, varve_late_writes *late);
void varve_late_writes_discard(varve_world *world, varve_late_writes *late);

/* Call this before an index of references catches up. */
static inline void varve_late_writes_stamp(varve_world *world, varve_late_writes *late) {
    if ((late->is_watching || late->loan_count != world->storage.dirty.loan_count) &&
        !world->storage.host.parallel && !world->is_restoring) {
        varve_late_writes_review(world, late);
    }
}

#endif
