/* The parts of a snapshot. Each owns one kind of state and one tree, and knows how to save, compare and
 * restore it. Take, restore and the store only call each part in turn. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_PART_H
#define VARVE_SERIALIZE_SNAPSHOT_PART_H

#include "serialize/snapshot/box.h"
#include "serialize/snapshot/chunk_walk.h"

typedef struct varve_restore varve_restore;

/* A snapshot in the making. It begins with the trees and the figures of its base. */
typedef struct varve_draft {
    varve_world *world;
    varve_store *store;
    const varve_snapshot *base; /* may be NULL */
    varve_snapshot *snapshot;
} varve_draft;

/* What a draft is built with, by a take or from a delta. Each keeps the snapshot's figures right, and is NULL
 * or false after reporting. The base may be NULL. */
varve_snapshot *varve_draft_begin(varve_store *store, const varve_snapshot *base);

/* With NULL, the chunk goes. */
bool varve_draft_put_chunk(const varve_draft *draft, uint32_t number, const varve_live_rows *rows);

/* Saves what the page's masks say is dirty. `records` is NULL if the page has none. */
bool varve_draft_put_page(const varve_draft *draft, uint32_t number, const varve_index_page *page,
                          varve_record *records);

/* Each brings one piece up to date with the world, but for its boxed values. */
bool varve_draft_save_page(const varve_draft *draft, uint32_t number);
bool varve_draft_save_chunk(const varve_draft *draft, uint32_t number);
bool varve_draft_save_word(const varve_draft *draft, const varve_sparse_set *sparse, uint32_t number);

bool varve_draft_save_value(const varve_draft *draft, const varve_live_value *live);

/* Takes a fresh box over, or with NULL removes the one in this slot. */
bool varve_draft_put_box(const varve_draft *draft, const varve_type *type, uint32_t slot, varve_node *box);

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
static inline uint32_t varve_live_row_count(const varve_storage *storage, uint32_t number) {
    const varve_chunk *chunk = varve_chunk_numbered(storage, number);
    return chunk->block ? varve_table_chunk_rows(varve_table_of(chunk), chunk->ordinal) : 0;
}

/* Whether the chunk with this number has the rows of the base's layer, which may be NULL, in their places. */
static inline bool varve_has_same_rows(const varve_storage *storage, uint32_t number,
                                       const varve_layer *layer) {
    return varve_live_row_count(storage, number) == varve_layer_rows(layer) &&
           (!layer || storage->head.chunks[number].stamps[0].dirty.snapshot == 0);
}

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
