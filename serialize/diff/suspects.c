#include "serialize/diff/suspects.h"

#include <assert.h>

/* The masks of a slot's group, or NULL after reporting. */
static uint64_t *open_group(varve_suspects *suspects, uint32_t slot) {
    const varve_slots *slots = &suspects->slots;
    if (!suspects->pages &&
        !(suspects->pages = varve_slots_take_zeroed(slots, slots->page_count * sizeof *suspects->pages))) {
        return NULL;
    }
    varve_suspect_page **page = &suspects->pages[slot >> VARVE_PAGE_SLOT_BITS];
    if (!*page && !(*page = varve_slots_take_zeroed(slots, sizeof **page))) {
        return NULL;
    }
    uint64_t **group = &(*page)->groups[varve_group_of(slot)];
    if (!*group) {
        *group = varve_arena_take(slots->memory, slots->arena, VARVE_GROUP_SLOTS * sizeof **group,
                                  VARVE_PLAIN_ALIGN, "a diff");
    }
    return *group;
}

bool varve_suspects_add(varve_suspects *suspects, uint32_t slot, uint64_t parts) {
    assert(slot != 0 && parts != 0 && slot >> VARVE_PAGE_SLOT_BITS < suspects->slots.page_count);
    uint64_t *masks = open_group(suspects, slot);
    if (!masks) {
        return false;
    }
    if (varve_slots_have(&suspects->slots, slot)) {
        masks[slot % VARVE_GROUP_SLOTS] |= parts;
        return true;
    }
    masks[slot % VARVE_GROUP_SLOTS] = parts;
    suspects->count++;
    return varve_slots_add(&suspects->slots, slot);
}
