#include "storage/link_ticks.h"

#include <assert.h>

/* The slots lie in one group. */
static void stamp_reparented(varve_index *index, uint32_t first, uint32_t count) {
    varve_links *links = varve_index_page_of(index, first)->links;
    assert(links && first % VARVE_SLOT_GROUP_SIZE + count <= VARVE_SLOT_GROUP_SIZE);
    varve_link_trailer *trailer = varve_link_trailer_of(links);
    const varve_tick now = index->head->tick;
    varve_link_trailer_stamp(index, trailer, first);
    index->reparent_tick = trailer->reparent_ticks[varve_slot_group_of(first)] = now;
    for (uint32_t i = 0; i < count; i++) {
        trailer->slot_ticks[first % VARVE_PAGE_SLOTS + i] = now;
    }
}

void varve_index_stamp_parent(varve_index *index, uint32_t slot) {
    stamp_reparented(index, slot, 1);
}

void varve_index_stamp_links(varve_index *index, uint32_t page_number, uint64_t link_groups) {
    assert(page_number < index->head->page_count);
    if (!index->pages[page_number].links) {
        return;
    }
    const uint32_t page_start = page_number << VARVE_PAGE_SLOT_BITS;
    for (uint64_t groups = link_groups; groups; groups &= groups - 1) {
        stamp_reparented(index, page_start | varve_lowest_bit(groups) << VARVE_SLOT_GROUP_BITS,
                         VARVE_SLOT_GROUP_SIZE);
    }
}
