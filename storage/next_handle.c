#include "storage/next_handle.h"

varve_status varve_index_next_handle(varve_memory *memory, varve_index *index, uint32_t *last,
                                     varve_entity *handle) {
    for (uint64_t next = VARVE_MAX(*last + 1, index->lowest); next <= index->max_slot; next++) {
        const uint32_t slot = (uint32_t)next;
        if (!varve_index_open_records(memory, index, slot >> VARVE_PAGE_SLOT_BITS)) {
            return VARVE_ERR_MEMORY;
        }
        const varve_index_page *page = varve_index_page_of(index, slot);
        const uint64_t unused = ~page->taken[varve_slot_group_of(slot)] >> slot % VARVE_SLOT_GROUP_SIZE;
        if (unused && slot + varve_lowest_bit(unused) <= index->max_slot) {
            *last = slot + varve_lowest_bit(unused);
            const uint64_t generation =
                varve_next_generation(*varve_index_record(index->head, *last), page->floor);
            assert(generation < VARVE_NO_GENERATION);
            *handle = varve_handle(*last, (uint32_t)generation);
            return VARVE_OK;
        }
        next |= page->full == UINT64_MAX ? VARVE_PAGE_SLOTS - 1U : VARVE_SLOT_GROUP_SIZE - 1U;
    }
    return VARVE_FAIL(memory->host, VARVE_ERR_LIMIT,
                      "no room for the new entities: the slot limit (max_slot) is %" PRIu32, index->max_slot);
}
