#include "storage/base/heap.h"

#include <assert.h>

typedef struct varve_piece {
    uint64_t size;          /* header included; 0 in a slab's sentinel */
    uint32_t previous_size; /* in units of HEADER_BYTES; 0 in a slab's first piece */
    bool is_free;
    uint8_t align_bits;       /* in a sentinel: the slab was allocated at an alignment of 2 to this power */
    struct varve_piece *next; /* in the free list; in a piece in use, the caller's bytes start here */
    struct varve_piece *previous;
} piece;

enum {
    HEADER_BYTES = VARVE_HEAP_HEADER,
    SMALLEST_PIECE = VARVE_HEAP_LEAST_COST
};

_Static_assert(offsetof(piece, next) == HEADER_BYTES && HEADER_BYTES % VARVE_PLAIN_ALIGN == 0,
               "what follows a piece's header is aligned");

/* Four classes to each doubling. */
static uint32_t class_of(uint64_t size) {
    assert(size >= SMALLEST_PIECE);
    const uint32_t magnitude = varve_highest_bit(size);
    const uint32_t index = (magnitude - 6) * 4 + (uint32_t)(size >> (magnitude - 2)) % 4;
    return VARVE_MIN(index, VARVE_HEAP_CLASSES - 1);
}

static piece *piece_at(void *start, ptrdiff_t offset) {
    return (piece *)(void *)((char *)start + offset);
}

static piece *piece_after(piece *at) {
    return piece_at(at, (ptrdiff_t)at->size);
}

static void set_size(piece *at, uint64_t size) {
    at->size = size;
    piece_after(at)->previous_size = (uint32_t)(size / HEADER_BYTES);
}

static void add_to_free_list(varve_heap *heap, piece *spare) {
    const uint32_t index = class_of(spare->size);
    VARVE_UNPOISON(spare, sizeof *spare);
    spare->is_free = true;
    spare->previous = NULL;
    spare->next = heap->lists[index];
    if (spare->next) {
        spare->next->previous = spare;
    }
    heap->lists[index] = spare;
    heap->filled[index / 64] |= (uint64_t)1 << index % 64;
    heap->spare_bytes += (size_t)spare->size;
}

static void remove_from_free_list(varve_heap *heap, piece *spare) {
    assert(spare->is_free);
    const uint32_t index = class_of(spare->size);
    *(spare->previous ? &spare->previous->next : &heap->lists[index]) = spare->next;
    if (spare->next) {
        spare->next->previous = spare->previous;
    }
    if (!heap->lists[index]) {
        heap->filled[index / 64] &= ~((uint64_t)1 << index % 64);
    }
    spare->is_free = false;
    heap->spare_bytes -= (size_t)spare->size;
}

bool varve_heap_grow(varve_memory *memory, varve_heap *heap, size_t size, const char *purpose) {
    const size_t least = varve_heap_cost_of(size) + sizeof(piece);
    const bool is_large = least > VARVE_HUGE_PAGE / 2;
    const bool is_huge = is_large && heap->huge_pages && VARVE_HAS_HUGE_PAGES;
    const size_t align = is_large ? varve_slab_align(memory, is_huge) : VARVE_PLAIN_ALIGN;
    const size_t bytes = is_huge ? varve_align_up(least, VARVE_HUGE_PAGE) : least;
    piece *slab = is_large ? varve_allocate_slab(memory, bytes, is_huge, purpose)
                           : varve_allocate_aligned(memory, bytes, align, purpose);
    if (!slab) {
        return false;
    }
    size = bytes - sizeof *slab;
    *slab = (piece){0};
    *piece_at(slab, (ptrdiff_t)size) = (piece){.align_bits = (uint8_t)varve_lowest_bit(align)};
    set_size(slab, size);
    VARVE_POISON(slab + 1, size - sizeof *slab);
    heap->bytes += size + sizeof *slab;
    add_to_free_list(heap, slab);
    return true;
}

/* Any piece of a higher class fits. In the size's own class, only the first is tried. */
static piece *find_spare(const varve_heap *heap, size_t size) {
    uint32_t index = class_of(size);
    if (heap->lists[index] && heap->lists[index]->size >= size) {
        return heap->lists[index];
    }
    for (index++; index < VARVE_HEAP_CLASSES; index = (index / 64 + 1) * 64) {
        const uint64_t filled = heap->filled[index / 64] >> index % 64;
        if (filled) {
            return heap->lists[index + varve_lowest_bit(filled)];
        }
    }
    return NULL;
}

void *varve_heap_take(varve_heap *heap, size_t size) {
    const size_t needed = varve_heap_cost_of(size);
    piece *found = find_spare(heap, needed);
    if (!found) {
        return NULL;
    }
    remove_from_free_list(heap, found);
    const uint64_t left = found->size - needed;
    if (left >= SMALLEST_PIECE) {
        VARVE_UNPOISON(piece_at(found, (ptrdiff_t)needed), HEADER_BYTES);
        set_size(found, needed);
        set_size(piece_after(found), left);
        add_to_free_list(heap, piece_after(found));
    }
    VARVE_UNPOISON(&found->next, size);
    return &found->next;
}

static void release_if_empty(varve_memory *memory, varve_heap *heap, piece *spare) {
    if (spare->previous_size == 0 && piece_after(spare)->size == 0) {
        const size_t bytes = (size_t)spare->size + sizeof *spare;
        const size_t align = (size_t)1 << piece_after(spare)->align_bits;
        remove_from_free_list(heap, spare);
        heap->bytes -= bytes;
        VARVE_UNPOISON(spare, bytes);
        varve_release_aligned(memory, spare, bytes, align);
    }
}

static piece *merge(piece *first, piece *second) {
    assert(piece_after(first) == second);
    set_size(first, first->size + second->size);
    VARVE_POISON(second, sizeof *second);
    return first;
}

void varve_heap_give(varve_memory *memory, varve_heap *heap, void *taken, size_t kept_bytes) {
    piece *spare = piece_at(taken, -HEADER_BYTES);
    assert(!spare->is_free);
    piece *earlier = piece_at(spare, -(ptrdiff_t)spare->previous_size * HEADER_BYTES);
    piece *later = piece_after(spare);
    VARVE_POISON(taken, (size_t)spare->size - HEADER_BYTES);
    if (later->is_free) {
        remove_from_free_list(heap, later);
        merge(spare, later);
    }
    if (earlier->is_free) { /* for a slab's first piece, `earlier` is that piece, which is not yet free */
        remove_from_free_list(heap, earlier);
        spare = merge(earlier, spare);
    }
    add_to_free_list(heap, spare);
    if (heap->spare_bytes - spare->size >= kept_bytes) {
        release_if_empty(memory, heap, spare);
    }
}

void varve_heap_trim(varve_memory *memory, varve_heap *heap) {
    for (uint32_t index = 0; index < VARVE_HEAP_CLASSES; index++) {
        for (piece *spare = heap->lists[index], *next; spare; spare = next) {
            next = spare->next;
            release_if_empty(memory, heap, spare);
        }
    }
}
