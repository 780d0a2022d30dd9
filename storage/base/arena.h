/* A bump allocator. What it hands out never moves, and all goes at once. It keeps its pages across a reset,
 * so work that repeats allocates nothing. Zero is an empty arena. */
#ifndef VARVE_STORAGE_BASE_ARENA_H
#define VARVE_STORAGE_BASE_ARENA_H

#include "storage/base/memory.h"

typedef struct varve_arena_page varve_arena_page;

typedef struct varve_arena {
    varve_arena_page *first;
    varve_arena_page *current; /* NULL after a reset */
    char *next;
    size_t left;
} varve_arena;

/* Moves on to a page with at least this many bytes; false after reporting. */
bool varve_arena_advance(varve_memory *memory, varve_arena *arena, size_t size, const char *purpose);

/* Uninitialised bytes, or NULL after reporting. The size may be 0, and is at most SIZE_MAX / 2. */
static inline void *varve_arena_take(varve_memory *memory, varve_arena *arena, size_t size, size_t align,
                                     const char *purpose) {
    if (VARVE_UNLIKELY(size + align > arena->left) &&
        !varve_arena_advance(memory, arena, size + align, purpose)) {
        return NULL;
    }
    const size_t padding = (size_t)(0 - (uintptr_t)arena->next) & (align - 1);
    char *block = arena->next + padding;
    arena->next = block + size;
    arena->left -= padding + size;
    return block;
}

/* The same for an array, whose size may overflow. */
static inline void *varve_arena_array(varve_memory *memory, varve_arena *arena, size_t count, size_t size,
                                      size_t align, const char *purpose) {
    const bool fits = size == 0 || count <= 1 || count <= SIZE_MAX / 2 / size;
    return varve_arena_take(memory, arena, fits ? count * size : SIZE_MAX / 2, align, purpose);
}

static inline void varve_arena_reset(varve_arena *arena) {
    *arena = (varve_arena){.first = arena->first};
}

void varve_arena_discard(varve_memory *memory, varve_arena *arena);

#endif
