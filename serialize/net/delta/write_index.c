/* The floors, slots and links of a delta. A slot's location is left to the tables. */
#include "serialize/net/delta/writer.h"

typedef struct index_writer {
    varve_delta_writer *work;
    uint64_t next; /* the page or slot after the last that was written */

    /* The run of slots with one entry that has yet to be written. */
    uint32_t first;
    uint32_t count;
    uint64_t entry;
} index_writer;

static bool has_new_floor(const varve_delta_writer *work, uint32_t page) {
    return varve_view_floor(&work->before, page) != varve_view_floor(&work->after, page);
}

static bool put_floor(uint32_t page, void *user) {
    index_writer *index = user;
    if (has_new_floor(index->work, page)) {
        varve_put_number(&index->work->out, page - index->next + 1);
        varve_put_number(&index->work->out, varve_view_floor(&index->work->after, page));
        index->next = (uint64_t)page + 1;
    }
    return true;
}

/* ---- Slots ---- */

static void end_run(index_writer *index) {
    if (index->count > 0) {
        varve_put_number(&index->work->out, index->count);
        varve_put_number(&index->work->out, index->first - index->next);
        varve_put_number(&index->work->out, index->entry);
        index->next = (uint64_t)index->first + index->count;
        index->count = 0;
    }
}

static void put_slot(index_writer *index, uint32_t slot, varve_record before, varve_record after,
                     uint64_t floor) {
    const bool is_live = varve_is_live(after.location);
    const uint64_t likely = varve_likely_generation(before, floor);
    const uint64_t generation = is_live ? after.generation : varve_next_generation(after, floor);
    if (is_live == varve_is_live(before.location) && generation == (is_live ? before.generation : likely)) {
        return;
    }
    const uint64_t entry = varve_zigzag((int64_t)generation - (int64_t)likely) << 1 | is_live;
    if (index->count == 0 || entry != index->entry || slot - index->first != index->count) {
        end_run(index);
        index->first = slot;
        index->entry = entry;
    }
    index->count++;
}

static bool put_slots(uint32_t page, void *user) {
    index_writer *index = user;
    const varve_delta_writer *work = index->work;
    /* A new floor makes the page's dead slots forget their generations. */
    const bool forgets = has_new_floor(work, page);
    const uint64_t floor = varve_view_floor(&work->after, page);
    for (uint64_t groups = forgets ? UINT64_MAX
                                   : varve_views_unshared_groups(&work->before, &work->after, page).records;
         groups; groups &= groups - 1) {
        const uint32_t first = page << VARVE_PAGE_SLOT_BITS | varve_lowest_bit(groups)
                                                                  << VARVE_SLOT_GROUP_BITS;
        varve_record buffers[2][VARVE_SLOT_GROUP_SIZE];
        const varve_record *before = varve_view_record_group(&work->before, first, buffers[0]);
        const varve_record *after = varve_view_record_group(&work->after, first, buffers[1]);
        for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
            if (forgets && !varve_is_live(before[i].location)) {
                put_slot(index, first + i, (varve_record){0, VARVE_FREE}, after[i], floor);
            } else if (memcmp(&before[i], &after[i], sizeof *before) != 0) {
                put_slot(index, first + i, before[i], after[i], floor);
            }
        }
    }
    return true;
}

/* ---- Links ---- */

static void put_link(varve_wire_writer *out, uint32_t slot, uint32_t link) {
    varve_put_number(out, link ? varve_zigzag((int64_t)link - slot) + 1 : 0);
}

static bool put_links(uint32_t page, void *user) {
    index_writer *index = user;
    varve_delta_writer *work = index->work;
    for (uint64_t groups = varve_views_unshared_groups(&work->before, &work->after, page).links; groups;
         groups &= groups - 1) {
        const uint32_t first = page << VARVE_PAGE_SLOT_BITS | varve_lowest_bit(groups)
                                                                  << VARVE_SLOT_GROUP_BITS;
        varve_links buffers[2][VARVE_SLOT_GROUP_SIZE];
        const varve_links *before = varve_view_link_group(&work->before, first, buffers[0]);
        const varve_links *after = varve_view_link_group(&work->after, first, buffers[1]);
        for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
            const uint32_t slot = first + i;
            if (memcmp(&before[i], &after[i], sizeof *before) != 0) {
                varve_put_number(&work->out, slot - index->next + 1);
                put_link(&work->out, slot, after[i].parent);
                put_link(&work->out, slot, after[i].first_child);
                put_link(&work->out, slot, after[i].next);
                put_link(&work->out, slot, after[i].previous);
                index->next = (uint64_t)slot + 1;
            }
        }
    }
    return true;
}

/* Between two snapshots, the pages come in order. */
static void put_section(varve_delta_writer *work, varve_number_visitor *put) {
    index_writer index = {.work = work};
    varve_views_each_unshared(&work->before, &work->after, VARVE_PART_INDEX, put, &index);
    end_run(&index);
    varve_put_number(&work->out, 0);
}

void varve_delta_write_index(varve_delta_writer *work) {
    put_section(work, put_floor);
    put_section(work, put_slots);
    put_section(work, put_links);
}
