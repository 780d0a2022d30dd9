/* Memory that a world gives back unasked, as a structural call ends.
 *
 * A call that fails gives back what it reserved, if that is much.
 *
 * Empty tables go once they far outweigh the rest, as those do that an entity passes through while it gains
 * thousands of components. Only new tables set this off, so a world that makes none pays nothing. Each time
 * that enough have been made, an empty table loses its chunk, and one that has not had a chunk since the last
 * time is freed. So a table that is used now and then stays, and no hot path has to say that it was used.
 *
 * A game may also cycle through more tables than that spares. So the signatures of freed tables are
 * remembered, and a table that comes back stays for good. That does not go for very wide tables, whose memory
 * grows with the square of the components that an entity gains. */
#ifndef VARVE_CORE_WORLD_RECLAIM_H
#define VARVE_CORE_WORLD_RECLAIM_H

#include "storage/storage.h"

typedef struct varve_reclaim {
    /* As the call under way began. */
    varve_storage_extent extent;
    uint64_t structure;
    uint64_t tables_made;

    size_t new_bytes;  /* of the tables made since idle ones were last looked for */
    size_t kept_bytes; /* of the tables that were in use then */
    /* A look goes through the tables a slice at a time, over as many calls as that takes. */
    struct {
        size_t tables, idle_bytes, kept_bytes;
    } seen;
    bool is_due;     /* it is time to look again */
    uint32_t *freed; /* a cache of the signatures of freed tables, or NULL */
} varve_reclaim;

static inline void varve_reclaim_begin(varve_reclaim *reclaim, const varve_storage *storage) {
    reclaim->extent = varve_storage_extent_of(storage);
    reclaim->structure = storage->head.structure;
    reclaim->tables_made = storage->tables_made;
}

/* Counts a table that has just been made. */
void varve_reclaim_note_table(varve_reclaim *reclaim, varve_table *table);

/* Gives back what the call under way has reserved and will not use. It also releases all reservations and
 * scratch memory, but moves no value and ends no iterator. */
VARVE_COLD void varve_reclaim_reserved(varve_world *world);

/* Frees idle tables, if `is_due` and the call that is ending has ended the iterators anyway. */
VARVE_COLD void varve_reclaim_tables(varve_world *world);

/* Forgets all that it knows of tables. */
void varve_reclaim_reset(varve_world *world);

#endif
