#include "serialize/diff/slots.h"

void *varve_slots_take_zeroed(const varve_slots *slots, size_t size) {
    void *block = varve_arena_take(slots->memory, slots->arena, size, VARVE_PLAIN_ALIGN, "a diff");
    return block ? memset(block, 0, size) : NULL;
}

bool varve_slots_add(varve_slots *slots, uint32_t slot) {
    if (!slots->pages &&
        !(slots->pages = varve_slots_take_zeroed(slots, slots->page_count * sizeof *slots->pages))) {
        return false;
    }
    varve_slot_page **page = &slots->pages[slot >> VARVE_PAGE_SLOT_BITS];
    if (!*page && !(*page = varve_slots_take_zeroed(slots, sizeof **page))) {
        return false;
    }
    (*page)->used |= (uint64_t)1 << varve_group_of(slot);
    (*page)->groups[varve_group_of(slot)] |= (uint64_t)1 << slot % VARVE_GROUP_SLOTS;
    return true;
}

uint32_t varve_slots_next(const varve_slots *slots, uint32_t slot) {
    for (slot++; slots->pages && slot >> VARVE_PAGE_SLOT_BITS < slots->page_count;
         slot = (slot | (VARVE_PAGE_SLOTS - 1)) + 1) {
        const varve_slot_page *page = slots->pages[slot >> VARVE_PAGE_SLOT_BITS];
        if (!page) {
            continue;
        }
        const uint64_t in_group = page->groups[varve_group_of(slot)] >> slot % VARVE_GROUP_SLOTS;
        if (in_group) {
            return slot + varve_lowest_bit(in_group);
        }
        const uint64_t later = page->used & ~varve_low_bits(varve_group_of(slot) + 1);
        if (later) {
            const uint32_t group = varve_lowest_bit(later);
            return (slot - slot % VARVE_PAGE_SLOTS) + (group << VARVE_GROUP_SHIFT) +
                   varve_lowest_bit(page->groups[group]);
        }
    }
    return 0;
}
