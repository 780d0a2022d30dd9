/* A sparse array by slot. It is zero at first, and a page is allocated only when it is written, so a few
 * entities in high slots cost only a few pages. */
#ifndef VARVE_SERIALIZE_CONTENT_SLOT_MAP_H
#define VARVE_SERIALIZE_CONTENT_SLOT_MAP_H

#include "storage/base/arena.h"

#include <assert.h>

typedef struct varve_slot_map {
    varve_memory *memory;
    varve_arena *arena; /* has all of its memory */
    size_t page_bytes;
    uint32_t page_count;
    void **pages;
} varve_slot_map;

/* For slots in the first `page_count` pages; false after reporting. */
static inline bool varve_slot_map_open(varve_slot_map *map, varve_memory *memory, varve_arena *arena,
                                       uint32_t page_count, size_t bits_per_slot) {
    void **pages =
        varve_arena_array(memory, arena, page_count, sizeof *pages, sizeof *pages, "a map of slots");
    *map = (varve_slot_map){memory, arena, bits_per_slot * VARVE_PAGE_SLOTS / 8, page_count,
                            pages ? memset(pages, 0, page_count * sizeof *pages) : NULL};
    return pages;
}

/* The page of any slot, or NULL if it has not been written. */
static inline const void *varve_slot_map_read(const varve_slot_map *map, uint32_t slot) {
    return slot >> VARVE_PAGE_SLOT_BITS < map->page_count ? map->pages[slot >> VARVE_PAGE_SLOT_BITS] : NULL;
}

/* The page of a slot within the map, or NULL after reporting. */
static inline void *varve_slot_map_write(varve_slot_map *map, uint32_t slot) {
    assert(slot >> VARVE_PAGE_SLOT_BITS < map->page_count);
    void **page = &map->pages[slot >> VARVE_PAGE_SLOT_BITS];
    if (VARVE_UNLIKELY(!*page) && (*page = varve_arena_take(map->memory, map->arena, map->page_bytes,
                                                            sizeof(uint64_t), "a map of slots"))) {
        memset(*page, 0, map->page_bytes);
    }
    return *page;
}

#endif
