/* A heap: pieces of any size, cut from slabs that it keeps. Free neighbours merge, so what it holds follows
 * the most bytes in use at once, whatever their sizes were. Taking and giving are constant time.
 *
 * A slab is a run of pieces that ends in an empty one. No two free pieces touch, and each is in the list of
 * its size class. Zero is an empty heap. */
#ifndef VARVE_STORAGE_BASE_HEAP_H
#define VARVE_STORAGE_BASE_HEAP_H

#include "storage/base/memory.h"

enum {
    VARVE_HEAP_CLASSES = 128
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

/* Uninitialised and at the plain alignment, or NULL if the heap must grow first. */
void *varve_heap_take(varve_heap *heap, size_t size);

/* What it costs to take this size, bookkeeping and all. A remainder too small to use may come on top. */
size_t varve_heap_cost_of(size_t size);

/* A slab that this leaves empty goes back to the allocator, if `kept_bytes` are spare without it. */
void varve_heap_give(varve_memory *memory, varve_heap *heap, void *taken, size_t kept_bytes);

/* Gives back every empty slab. */
void varve_heap_trim(varve_memory *memory, varve_heap *heap);

#endif
