/* The parts of a snapshot. Each owns one kind of state and one tree, and knows how to save, compare and
 * restore it. Take, restore and the store only call each part in turn. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_PART_H
#define VARVE_SERIALIZE_SNAPSHOT_PART_H

#include "serialize/snapshot/snapshot.h"

typedef struct varve_restore varve_restore;

/* A snapshot in the making. It begins with the trees and the figures of its base. */
typedef struct varve_draft {
    varve_world *world;
    varve_store *store;
    const varve_snapshot *base; /* may be NULL */
    varve_snapshot *snapshot;
} varve_draft;

typedef struct varve_part {
    /* Brings its tree up to date with what is dirty; false after reporting. It changes nothing in the world.
     */
    bool (*save)(const varve_draft *draft);

    /* Forgets what is dirty, once that has been collected. */
    void (*mark_saved)(varve_world *world);

    /* Marks as dirty all in which two of its trees may differ. */
    void (*rebase)(varve_world *world, const varve_node *tree, const varve_node *next);

    /* The first way in which the world differs from its base without being dirty, or NULL. If that is in a
     * value, *type is set to its type. */
    const char *(*check)(const varve_world *world, const varve_snapshot *base, const varve_type **type);

    /* A restore's steps. `match` goes through the saved types that are about to come back, and `reserve`
     * plans; both are false after reporting. If any part fails to reserve, every part cancels. `match` and
     * `cancel` may be NULL. `commit` cannot fail. */
    bool (*match)(varve_restore *restore);
    bool (*reserve)(varve_restore *restore);
    void (*cancel)(varve_restore *restore);
    void (*commit)(varve_restore *restore);
} varve_part;

extern const varve_part varve_boxes_part, varve_sparse_part, varve_chunks_part, varve_index_part;
extern const varve_part *const varve_parts[VARVE_SNAPSHOT_PARTS];

/* ---- What the parts share ---- */

/* The rows that a chunk number has in the world now, which may be none. */
uint32_t varve_live_row_count(const varve_storage *storage, uint32_t number);

/* Makes `moved` the rows below `limit` that may have another entity in the world than in `saved`, the base's
 * layer for this chunk number. That may be NULL. */
void varve_find_moved_rows(const varve_storage *storage, uint32_t number, const varve_layer *saved,
                           uint32_t limit, varve_row_set *moved);

/* Makes `rows` those of `moved`, and those in the pages of this column that were written. */
static inline void varve_find_dirty_rows(const varve_chunk *chunk, uint32_t column,
                                         const varve_row_set *moved, varve_row_set *rows) {
    varve_row_set_copy(rows, moved);
    if (column > 0) {
        varve_row_set_add_pages(rows, chunk->stamps[column].dirty.snapshot, chunk->page_shift);
    }
}

#endif
