/* A set of slots that is walked in ascending order: a bit for each, in pages that are taken from an arena
 * when they are first needed. It goes with its arena. */
#ifndef VARVE_SERIALIZE_DIFF_SLOTS_H
#define VARVE_SERIALIZE_DIFF_SLOTS_H

#include "storage/arena.h"
#include "storage/index.h"

typedef struct varve_slot_page {
    uint64_t used; /* a bit per group that is not 0 */
    uint64_t groups[VARVE_PAGE_SLOTS / VARVE_GROUP_SLOTS];
} varve_slot_page;

typedef struct varve_slots {
    varve_memory *memory;
    varve_arena *arena;
    uint32_t page_count;     /* all its slots lie within these */
    varve_slot_page **pages; /* NULL until it has a slot */
} varve_slots;

/* Zeroed bytes from the set's arena, or NULL after reporting. */
void *varve_slots_take_zeroed(const varve_slots *slots, size_t size);

/* False after reporting. */
bool varve_slots_add(varve_slots *slots, uint32_t slot);

static inline bool varve_slots_have(const varve_slots *slots, uint32_t slot) {
    const varve_slot_page *page = slots->pages ? slots->pages[slot >> VARVE_PAGE_SLOT_BITS] : NULL;
    return page && (page->groups[varve_group_of(slot)] >> slot % VARVE_GROUP_SLOTS & 1);
}

/* The lowest above this one, or 0. Slots may be added during a walk. */
uint32_t varve_slots_next(const varve_slots *slots, uint32_t slot);

#endif
