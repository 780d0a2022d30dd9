#include "storage/base/arena.h"

struct varve_arena_page {
    varve_arena_page *next;
    size_t size; /* of the bytes that follow */
};

enum {
    FIRST_PAGE = 1 << 10,
    LARGEST_GROWTH = 1 << 20
};

static void release_page(varve_memory *memory, varve_arena_page *page) {
    varve_release_aligned(memory, page, sizeof *page + page->size, VARVE_PLAIN_ALIGN);
}

bool varve_arena_advance(varve_memory *memory, varve_arena *arena, size_t size, const char *purpose) {
    varve_arena_page **link = arena->current ? &arena->current->next : &arena->first;
    varve_arena_page *page = *link;
    if (!page || page->size < size) {
        /* A page that is too small is replaced, so that ever larger requests do not pile pages up. */
        const varve_arena_page *previous = page ? page : arena->current;
        const size_t usual = previous ? VARVE_MIN(previous->size * 2, LARGEST_GROWTH) : FIRST_PAGE;
        size = VARVE_MAX(size, usual);
        varve_arena_page *larger =
            varve_allocate_aligned(memory, sizeof *larger + size, VARVE_PLAIN_ALIGN, purpose);
        if (!larger) {
            return false;
        }
        *larger = (varve_arena_page){.next = page ? page->next : NULL, .size = size};
        if (page) {
            release_page(memory, page);
        }
        *link = page = larger;
    }
    arena->current = page;
    arena->next = (char *)(page + 1);
    arena->left = page->size;
    return true;
}

void varve_arena_discard(varve_memory *memory, varve_arena *arena) {
    while (arena->first) {
        varve_arena_page *page = arena->first;
        arena->first = page->next;
        release_page(memory, page);
    }
    *arena = (varve_arena){0};
}
