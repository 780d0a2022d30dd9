/* A gap is the run of closed stretches between two open ones, or at an end of the list. It may be empty.
 *
 * Suppose that the open stretches kept their order and stand still. Then a closed stretch that changed gaps
 * moves, and each gap is solved alone. Moving an open stretch instead could save at most the moves out of the
 * two gaps beside it, or as well those into them. So once each is longer than that, the supposition holds. */
#include "serialize/diff/stretches.h"

#include "storage/base/memory.h"

#include <assert.h>

static bool is_closed(const varve_stretch *stretch) {
    return stretch && stretch->end;
}

/* The open stretch that ends a gap on one side, or NULL at the end of the list. */
static const varve_stretch *end_of_gap(const varve_cut *gap, int side) {
    const varve_stretch *stretch = gap->next_stretches[side];
    while (is_closed(stretch)) {
        stretch = stretch->end->next_stretches[side];
    }
    return stretch;
}

static bool open_stretches_kept_order(const varve_cut *cuts) {
    for (const varve_cut *cut = cuts; cut; cut = cut->next) {
        if (!cut->ends_closed_stretch && end_of_gap(cut, VARVE_BEFORE) != end_of_gap(cut, VARVE_AFTER)) {
            return false;
        }
    }
    return true;
}

/* ---- The heaviest sequence, through a Fenwick tree by rank ---- */

/* Of two sequences that weigh the same, the one whose end came first before. Either may be NULL. */
static varve_stretch *heavier(varve_stretch *one, varve_stretch *other) {
    if (!one || !other) {
        return one ? one : other;
    }
    if (one->weight != other->weight) {
        return one->weight > other->weight ? one : other;
    }
    return one->rank < other->rank ? one : other;
}

static varve_stretch *heaviest_up_to(varve_stretch *const *tree, uint32_t rank) {
    varve_stretch *heaviest = NULL;
    for (; rank > 0; rank &= rank - 1) {
        heaviest = heavier(heaviest, tree[rank]);
    }
    return heaviest;
}

static void extend_heaviest(varve_stretch **tree, uint32_t count, varve_stretch *stretch) {
    assert(stretch->rank > 0 && stretch->rank <= count);
    stretch->earlier = heaviest_up_to(tree, stretch->rank - 1);
    stretch->weight = stretch->length + (stretch->earlier ? stretch->earlier->weight : 0);
    /* Each node covers the one before it, so none is beaten after the first that is not. */
    for (uint64_t node = stretch->rank; node <= count && heavier(stretch, tree[node]) == stretch;
         node += node & (0 - node)) {
        tree[node] = stretch;
    }
}

/* ---- Gaps ---- */

/* Counts of siblings. */
typedef struct gap_moves {
    uint32_t out;
    uint32_t in;
} gap_moves;

static gap_moves solve_gap(const varve_cut *gap, varve_stretch **tree) {
    gap_moves moves = {0};
    uint32_t count = 0;
    for (varve_stretch *stretch = gap->next_stretches[VARVE_BEFORE]; is_closed(stretch);
         stretch = stretch->end->next_stretches[VARVE_BEFORE]) {
        stretch->gap = gap;
        stretch->rank = ++count;
        stretch->moves = true;
        tree[count] = NULL;
        moves.out += stretch->length;
    }
    for (varve_stretch *stretch = gap->next_stretches[VARVE_AFTER]; is_closed(stretch);
         stretch = stretch->end->next_stretches[VARVE_AFTER]) {
        /* A `gap` left by an earlier call is still right, or names a cut that begins no gap now. */
        if (stretch->gap == gap) {
            extend_heaviest(tree, count, stretch);
        }
        moves.in += stretch->length;
    }
    for (varve_stretch *stretch = heaviest_up_to(tree, count); stretch; stretch = stretch->earlier) {
        stretch->moves = false;
        moves.out -= stretch->length;
        moves.in -= stretch->length;
    }
    return moves;
}

bool varve_stretches_choose(const varve_cut *cuts, uint32_t open_length, varve_stretch **tree) {
    if (open_length != UINT32_MAX && !open_stretches_kept_order(cuts)) {
        return false;
    }
    gap_moves most = {0};
    for (const varve_cut *cut = cuts; cut; cut = cut->next) {
        if (!cut->ends_closed_stretch) {
            const gap_moves moves = solve_gap(cut, tree);
            most = (gap_moves){VARVE_MAX(most.out, moves.out), VARVE_MAX(most.in, moves.in)};
        }
    }
    return open_length == UINT32_MAX || open_length > 2 * (uint64_t)VARVE_MIN(most.out, most.in);
}
