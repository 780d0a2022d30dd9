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

/* Loans that are watched, and a copy of their values, one after another. */
typedef struct varve_watch_list {
    VARVE_VECTOR(varve_loan) loans;
    VARVE_VECTOR(char) copy;
    uint64_t version; /* of what it was made from */
} varve_watch_list;

/* An empty one is zero but for `marks`. */
typedef struct varve_late_writes {
    const varve_cache_marks *marks;
    varve_watch_list last; /* the ring of loans */
    varve_watch_list bulk;
} varve_late_writes;

void varve_late_writes_review(varve_world *world, varve_late_writes *late);
void varve_late_writes_discard(varve_world *world, varve_late_writes *late);

/* Call this before an index of references catches up. */
static inline void varve_late_writes_stamp(varve_world *world, varve_late_writes *late) {
    const varve_dirty *dirty = &world->storage.dirty;
    if ((late->last.loans.count > 0 || late->last.version != dirty->loan_count ||
         late->bulk.loans.count > 0 || late->bulk.version != dirty->bulk_loan.version) &&
        !world->storage.host.parallel && !world->is_restoring) {
        varve_late_writes_review(world, late);
    }
}

#endif
