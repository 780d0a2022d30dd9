/* A snapshot: a tree for each part of the world. It needs nothing of its world to be read.
 *
 *     handle --slot--> index page --> record --chunk number--> layer --column, row--> value
 *            \--type, slot--> box
 */
#ifndef VARVE_SERIALIZE_SNAPSHOT_SNAPSHOT_H
#define VARVE_SERIALIZE_SNAPSHOT_SNAPSHOT_H

#include "serialize/snapshot/assembled.h"
#include "serialize/snapshot/layer.h"
#include "serialize/snapshot/store.h"
#include "storage/base/holds.h"

/* In the order in which a restore commits them. */
typedef enum varve_part_id {
    VARVE_PART_BOXES,  /* saved types, by component id */
    VARVE_PART_SPARSE, /* saved types, by component id */
    VARVE_PART_CHUNKS, /* layers, by chunk number */
    VARVE_PART_INDEX,  /* saved pages, by page number */
    VARVE_SNAPSHOT_PARTS
} varve_part_id;

/* A boxed value that the world has, and that a snapshot made from a delta has otherwise or lacks. */
typedef struct varve_pending_value {
    const struct varve_pending_value *next;
    uint32_t id;
    uint32_t slot;
    varve_ranges differs;
} varve_pending_value;

struct varve_snapshot {
    varve_node node;
    varve_node *trees[VARVE_SNAPSHOT_PARTS]; /* the node's children */
    varve_store *store;
    varve_snapshot_stats stats;
    varve_scene_mark scene;
    uint32_t page_count;  /* of the index */
    uint32_t chunk_limit; /* above its chunks' numbers */
    bool is_partial;      /* see head_start.h */
    varve_holds owners;   /* but the first */
    varve_busy busy;      /* a call on any thread is reading it, so its callbacks cannot destroy it */

    varve_saved_sums sums;
    varve_charges charges;

    /* Only the world's thread uses the rest. */
    varve_snapshot *before;
    varve_snapshot *after;
    varve_tick tick; /* when the world was last the same as it */
    /* While this is the world's epoch, the world descends from it: a handle that both have names one thing.
     */
    uint64_t epoch;
    varve_tick left_at; /* when a restore took the world off its line of descent, if that is known; or 0 */
    /* Until a snapshot made from a delta is first restored: the values for which `tick` does not hold. */
    const varve_pending_value *pending;
    size_t bookmark_count;
    varve_bookmark bookmarks[];
};

/* ---- Its life ---- */

/* Puts a snapshot that has just been built in its store's list, and counts its nodes. */
void varve_snapshot_enlist(varve_snapshot *snapshot);

/* A call that may run callbacks while it reads a snapshot goes between these two. */
static inline void varve_snapshot_enter(const varve_snapshot *snapshot) {
    varve_busy_enter(&snapshot->busy, "from inside a call that reads it");
}

static inline void varve_snapshot_leave(const varve_snapshot *snapshot) {
    varve_busy_leave(&snapshot->busy);
}

/* A boxed value whose row or resource was last written at or before this tick is as the snapshot has it. The
 * snapshot may be NULL. */
static inline varve_tick varve_snapshot_clean_tick(const varve_snapshot *snapshot) {
    return snapshot && snapshot->tick >= snapshot->store->trusted_from ? snapshot->tick : 0;
}

/* Changes the base, and leaves it to the caller to change what is dirty. */
void varve_store_set_base(varve_store *store, varve_snapshot *snapshot);

/* Makes a snapshot of the store's, or NULL, its base. All that the old base and the new do not share becomes
 * dirty, so what is dirty still covers all in which the world differs from its base. */
void varve_store_rebase(varve_store *store, const varve_snapshot *snapshot);

/* Says that the world is now the same as this snapshot of its own, which becomes the base. */
void varve_store_mark_saved(varve_store *store, varve_snapshot *snapshot);

/* Has the next snapshot share nothing with those that there are, and a restore of those trust no tick. */
void varve_store_start_afresh(varve_store *store);

/* VARVE_ERR_MISMATCH, saying where, if the world differs from its base in anything that is not dirty. */
varve_status varve_store_validate(const varve_store *store);

/* ---- Reading. The snapshot may be NULL, and numbers, slots and handles may be any. ---- */

static inline const varve_node *varve_snapshot_tree(const varve_snapshot *snapshot, varve_part_id part) {
    return snapshot ? snapshot->trees[part] : NULL;
}

static inline const varve_layer *varve_snapshot_chunk(const varve_snapshot *snapshot, uint32_t number) {
    return (const varve_layer *)varve_tree_get(varve_snapshot_tree(snapshot, VARVE_PART_CHUNKS), number);
}

/* A leaf of the index's tree. Slots past the end of either layer, or of one that is NULL, are all zero. */
typedef struct varve_saved_page {
    varve_node node;
    varve_layer *records; /* these two are the node's children */
    varve_layer *links;
    uint64_t floor;
    uint64_t issued;
    uint64_t full;
} varve_saved_page;

/* Never NULL. */
const varve_saved_page *varve_saved_page_of(const varve_node *leaf);
const varve_saved_page *varve_snapshot_page(const varve_snapshot *snapshot, uint32_t page_number);

/* Copies the records or links of these groups of slots to their places in an array for the whole page. */
void varve_saved_slots_read(const varve_layer *layer, size_t size, uint64_t groups, void *slots);

varve_record varve_snapshot_record(const varve_snapshot *snapshot, uint32_t slot);
varve_links varve_snapshot_links(const varve_snapshot *snapshot, uint32_t slot);
varve_entity varve_snapshot_entity_at(const varve_snapshot *snapshot, uint32_t slot);

/* As varve_detail_locate: in chunk 0, which has no layer, unless the entity is alive. */
uint32_t varve_snapshot_locate(const varve_snapshot *snapshot, varve_entity entity);

/* The saved type with this name, or NULL. */
const varve_node *varve_snapshot_saved_type(const varve_snapshot *snapshot, const char *name);

/* The box in this slot, of this very type record; or NULL. */
varve_node *varve_snapshot_box(const varve_snapshot *snapshot, const varve_type *type, uint32_t slot);

/* As varve_layer_span, for any column of one of the snapshot's chunks. A boxed value comes alone, and is NULL
 * if there is no memory to put it together. */
const char *varve_snapshot_span(const varve_snapshot *snapshot, const varve_layer *layer, uint32_t column,
                                uint32_t row, uint32_t *count);

/* Whether it has a component or resource of this name. */
bool varve_snapshot_mentions(const varve_snapshot *snapshot, const char *name);

#endif
