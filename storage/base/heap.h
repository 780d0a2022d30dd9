/* A general allocator with segregated free lists. It cuts pieces of any size from slabs that it keeps.
 * Adjacent free pieces are coalesced, so its size follows the peak bytes in use, whatever the sizes of the
 * pieces. Taking and giving back a piece are constant time.
 *
 * A slab is a sequence of pieces that ends in a sentinel of size 0. No two free pieces are adjacent, and each
 * is in the free list of its size class. Zero is an empty heap. */
#ifndef VARVE_STORAGE_BASE_HEAP_H
#define VARVE_STORAGE_BASE_HEAP_H

#include "storage/base/memory.h"

enum {
    VARVE_HEAP_CLASSES = 128,
    VARVE_HEAP_HEADER = 16, /* of each piece */
    VARVE_HEAP_LEAST_COST = 64
};

typedef struct varve_heap {
    bool huge_pages;    /* slabs of over half a huge page are rounded up to whole ones */
    size_t bytes;       /* of its slabs */
    size_t spare_bytes; /* of those, in free pieces */
    uint64_t filled[VARVE_HEAP_CLASSES / 64]; /* a bit per list that is not empty */
    struct varve_piece *lists[VARVE_HEAP_CLASSES];
} varve_heap;

/* The size to grow by for a slab of exactly one huge page. */
enum {
    VARVE_HEAP_HUGE_GROWTH = VARVE_HUGE_PAGE - 128
};

/* Adds a slab with room for a piece of this size, which is under 64 GiB; false after reporting. */
bool varve_heap_grow(varve_memory *memory, varve_heap *heap, size_t size, const char *purpose);

/* Returns uninitialised memory at VARVE_PLAIN_ALIGN, or NULL if the heap must grow first. */
void *varve_heap_take(varve_heap *heap, size_t size);

/* The bytes that a piece of this size uses, header included. A piece may also absorb a remainder that is too
 * small to split off. */
static inline size_t varve_heap_cost_of(size_t size) {
    return VARVE_MAX(varve_align_up(VARVE_HEAP_HEADER + size, VARVE_PLAIN_ALIGN), VARVE_HEAP_LEAST_COST);
}

/* Frees a piece. If its slab is then empty, the slab goes back to the allocator, provided that `kept_bytes`
 * remain spare in other slabs. */
void varve_heap_give(varve_memory *memory, varve_heap *heap, void *taken, size_t kept_bytes);

/* Gives back every empty slab. */
void varve_heap_trim(varve_memory *memory, varve_heap *heap);

#endif
