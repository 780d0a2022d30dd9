#include "storage/base/arena.h"

struct varve_arena_block {
    varve_arena_block *next;
    size_t size; /* of the bytes that follow */
};

enum {
    FIRST_BLOCK = 1 << 10,
    LARGEST_GROWTH = 1 << 20
};

static void release_block(varve_memory *memory, varve_arena_block *block) {
    varve_release_aligned(memory, block, sizeof *block + block->size, VARVE_PLAIN_ALIGN);
}

bool varve_arena_advance(varve_memory *memory, varve_arena *arena, size_t size, const char *purpose) {
    varve_arena_block **link = arena->current ? &arena->current->next : &arena->first;
    varve_arena_block *block = *link;
    if (!block || block->size < size) {
        /* A block that is too small is replaced, so that ever larger requests do not pile blocks up. */
        const varve_arena_block *previous = block ? block : arena->current;
        const size_t usual = previous ? VARVE_MIN(previous->size * 2, LARGEST_GROWTH) : FIRST_BLOCK;
        size = VARVE_MAX(size, usual);
        varve_arena_block *larger =
            varve_allocate_aligned(memory, sizeof *larger + size, VARVE_PLAIN_ALIGN, purpose);
        if (!larger) {
            return false;
        }
        *larger = (varve_arena_block){.next = block ? block->next : NULL, .size = size};
        if (block) {
            release_block(memory, block);
        }
        *link = block = larger;
    }
    arena->current = block;
    arena->next = (char *)(block + 1);
    arena->left = block->size;
    return true;
}

bool varve_arena_grow(varve_memory *memory, varve_arena *arena, void *items, size_t *capacity, size_t size) {
    const size_t grown = VARVE_MAX(*capacity * 2, 16);
    void *old, *longer = varve_arena_array(memory, arena, grown, size, VARVE_PLAIN_ALIGN, "scratch memory");
    if (!longer) {
        return false;
    }
    memcpy(&old, items, sizeof old);
    if (*capacity > 0) {
        memcpy(longer, old, *capacity * size);
    }
    memcpy(items, &longer, sizeof longer);
    *capacity = grown;
    return true;
}

void varve_arena_discard(varve_memory *memory, varve_arena *arena) {
    while (arena->first) {
        varve_arena_block *block = arena->first;
        arena->first = block->next;
        release_block(memory, block);
    }
    *arena = (varve_arena){0};
}
