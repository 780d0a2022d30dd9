/* A bump allocator. Allocations never move, and are all freed at once. A reset keeps the arena's blocks, so
 * repeated work allocates nothing. Zero is an empty arena. */
#ifndef VARVE_STORAGE_BASE_ARENA_H
#define VARVE_STORAGE_BASE_ARENA_H

#include "storage/base/memory.h"

#include <assert.h>

typedef struct varve_arena_block varve_arena_block;

typedef struct varve_arena {
    varve_arena_block *first;
    varve_arena_block *current; /* NULL after a reset */
    char *next;
    size_t left;
} varve_arena;

/* Switches to a block with at least `size` bytes; false after reporting. */
bool varve_arena_advance(varve_memory *memory, varve_arena *arena, size_t size, const char *purpose);

/* Uninitialised bytes, or NULL after reporting. The size may be 0, and is at most SIZE_MAX / 2. */
static inline void *varve_arena_take(varve_memory *memory, varve_arena *arena, size_t size, size_t align,
                                     const char *purpose) {
    assert(varve_is_power_of_two(align));
    if (VARVE_UNLIKELY(size + align > arena->left) &&
        !varve_arena_advance(memory, arena, size + align, purpose)) {
        return NULL;
    }
    const size_t padding = (size_t)(0 - (uintptr_t)arena->next) & (align - 1);
    char *start = arena->next + padding;
    arena->next = start + size;
    arena->left -= padding + size;
    return start;
}

/* Allocates an uninitialised array, or returns NULL after reporting. A size that overflows is out of
 * memory. */
static inline void *varve_arena_array(varve_memory *memory, varve_arena *arena, size_t count, size_t size,
                                      size_t align, const char *purpose) {
    const bool fits = size == 0 || count <= 1 || count <= SIZE_MAX / 2 / size;
    return varve_arena_take(memory, arena, fits ? count * size : SIZE_MAX / 2, align, purpose);
}

/* Moves an array in the arena to one that is twice as long; false after reporting. `items` is the address of
 * its pointer. */
bool varve_arena_grow(varve_memory *memory, varve_arena *arena, void *items, size_t *capacity, size_t size);

/* Makes room for one more item in a VARVE_VECTOR that lies in the arena. */
#define VARVE_ARENA_RESERVE_ONE(memory, arena, vector) \
    ((vector)->count < (vector)->capacity ||           \
     varve_arena_grow(memory, arena, &(vector)->items, &(vector)->capacity, VARVE_ITEM_SIZE(vector)))

static inline void varve_arena_reset(varve_arena *arena) {
    *arena = (varve_arena){.first = arena->first};
}

void varve_arena_discard(varve_memory *memory, varve_arena *arena);

#endif
