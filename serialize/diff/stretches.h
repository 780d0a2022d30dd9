/* Chooses the fewest siblings whose moves explain a new order.
 *
 * A cut is a sibling whose next sibling differs between the two sides. The cuts divide the siblings into
 * stretches. A stretch is contiguous and in the same order on both sides, so it either moves whole or stays.
 * The stretches that stay are the heaviest increasing subsequence, weighted by length.
 *
 * Siblings are a linked list, so a stretch's length, and the cut at which it ends, are known only once it has
 * been walked. Until then it is "open". The choice can often be made while the long stretches are still
 * open. */
#ifndef VARVE_SERIALIZE_DIFF_STRETCHES_H
#define VARVE_SERIALIZE_DIFF_STRETCHES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    VARVE_BEFORE,
    VARVE_AFTER
};

typedef struct varve_stretch varve_stretch;

typedef struct varve_cut {
    struct varve_cut *next;           /* of the same parent, in no order */
    varve_stretch *next_stretches[2]; /* on each side, or NULL at the end of the list */
    uint32_t next_slots[2];
    bool ends_closed_stretch;
} varve_cut;

struct varve_stretch {
    const varve_cut *end; /* NULL while it is open */
    uint32_t first;       /* slots */
    uint32_t reached;
    uint32_t length; /* up to the slot reached */
    bool moves;      /* the answer, for one that is closed */

    /* Scratch for varve_stretches_choose. */
    const varve_cut *gap;   /* the cut that begins the gap which it was in before */
    varve_stretch *earlier; /* in the heaviest sequence that ends with it */
    uint32_t rank;          /* in that gap, from 1 */
    uint32_t weight;        /* of that sequence */
};

/* Sets `moves` in each closed stretch. False if the open ones must be walked further first.
 *
 * The cuts include one for the start of the list. Each open stretch has at least `open_length` siblings,
 * which is UINT32_MAX if none is open. `tree` is scratch, with one item more than there are stretches. */
bool varve_stretches_choose(const varve_cut *cuts, uint32_t open_length, varve_stretch **tree);

#endif
