/* Assembled values: the copies, in one piece, that readers get of paged boxes.
 *
 * A box has at most one, made by the first thread that asks and freed with the box. Its memory is the default
 * allocator's, since the world's need not be thread-safe. One of the snapshots that have the box is charged
 * for it, so that a budget can count it: first the one that was read, and after that an heir. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_ASSEMBLED_H
#define VARVE_SERIALIZE_SNAPSHOT_ASSEMBLED_H

#include "serialize/snapshot/box.h"

/* The copies that one snapshot is charged for. Any thread may add to them. */
typedef struct varve_charges {
    void *first;
    varve_atomic kibibytes;
} varve_charges;

static inline size_t varve_charged_bytes(const varve_charges *charges) {
    return (size_t)varve_atomic_load(&charges->kibibytes) << 10;
}

/* The value of one of the snapshot's boxes in one piece, which lasts as long as the box. NULL if it is paged
 * and there is no memory. Any thread. */
const char *varve_box_value(const varve_snapshot *snapshot, const varve_node *box);

/* Passes on the charges of a snapshot that is about to leave its store's list. */
void varve_assembled_bequeath(const varve_snapshot *snapshot);

/* Frees the copy of a box that is ending, if it has one. */
void varve_assembled_release(const varve_box *box);

#endif
