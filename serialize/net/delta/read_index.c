/* Reading the floors, slots and links of a delta, and accounting for the rows that entities get. */
#include "serialize/content/expansion.h"
#include "serialize/net/delta/reader.h"

enum {
    LAST_PAGE = VARVE_MAX_SLOT >> VARVE_PAGE_SLOT_BITS,
    UNPLACED = VARVE_CHUNK_ROWS /* the location of an entity that is born, until it gets a row */
};

typedef struct varve_page_edit {
    varve_index_page page; /* its floor, links and dirty masks, as saving reads them */
    varve_record *records; /* these and the links are the base's, or NULL, until they are first written */
    bool owns_records;
    bool owns_links;
    uint64_t placed[VARVE_PAGE_SLOT_GROUPS]; /* a bit for each slot that has been given a row */
} page_edit;

/* ---- Pages ---- */

static const varve_index_page *old_page(const varve_delta_reader *work, uint32_t number) {
    const varve_storage *storage = &work->draft.world->storage;
    return work->draft.base && number < storage->head.page_count ? &storage->index.pages[number] : NULL;
}

static page_edit *find_page(const varve_delta_reader *work, uint32_t slot) {
    const uint32_t number = slot >> VARVE_PAGE_SLOT_BITS;
    return number < work->page_count ? work->pages[number] : NULL;
}

static bool list_pages(varve_delta_reader *work, uint32_t number) {
    const size_t known = VARVE_MAX(work->page_count, work->draft.world->storage.head.page_count);
    const size_t count = VARVE_MAX(known, number < known ? 0 : 2 * (size_t)number + 1);
    page_edit **pages = varve_wire_claim(&work->in, count - known, sizeof(varve_index_page), "its slots")
                            ? varve_wire_scratch(&work->in, count, sizeof *pages, VARVE_PLAIN_ALIGN)
                            : NULL;
    for (size_t i = 0; pages && i < count; i++) {
        pages[i] = i < work->page_count ? work->pages[i] : NULL;
    }
    if (pages) {
        work->pages = pages;
        work->page_count = count;
    }
    return pages != NULL;
}

/* NULL after a failure, as with the next two. */
static page_edit *open_page(varve_delta_reader *work, uint32_t number) {
    if (number >= work->page_count && !list_pages(work, number)) {
        return NULL;
    }
    page_edit **edit = &work->pages[number];
    if (!*edit && (*edit = varve_wire_take(&work->in, 1, sizeof **edit, VARVE_PLAIN_ALIGN, "its slots"))) {
        const varve_index_page *old = old_page(work, number);
        **edit = (page_edit){.owns_records = false};
        if (old) {
            (*edit)->page = (varve_index_page){
                .full = old->full, .floor = old->floor, .issued = old->issued, .links = old->links};
            (*edit)->records = old->taken ? work->draft.world->storage.head.records[number] : NULL;
        }
    }
    return *edit;
}

/* A copy of a page's records or links. Where the base has none, it is zeros, which the world will gain. */
static void *copy_slots(varve_delta_reader *work, const void *old, size_t size) {
    if (old) {
        void *copy = varve_wire_scratch(&work->in, VARVE_PAGE_SLOTS, size, VARVE_PLAIN_ALIGN);
        return copy ? memcpy(copy, old, VARVE_PAGE_SLOTS * size) : NULL;
    }
    void *zeros = varve_wire_take(&work->in, VARVE_PAGE_SLOTS, size, VARVE_PLAIN_ALIGN, "its slots");
    return zeros ? memset(zeros, 0, VARVE_PAGE_SLOTS * size) : NULL;
}

static page_edit *open_records(varve_delta_reader *work, uint32_t slot) {
    page_edit *edit = open_page(work, slot >> VARVE_PAGE_SLOT_BITS);
    if (edit && !edit->owns_records) {
        edit->records = copy_slots(work, edit->records, sizeof *edit->records);
        edit->owns_records = true;
    }
    if (!edit || !edit->records) {
        return NULL;
    }
    edit->page.records_dirty.snapshot |= (uint64_t)1 << varve_slot_group_of(slot);
    return edit;
}

varve_record varve_new_record(const varve_delta_reader *work, uint32_t slot) {
    const page_edit *edit = find_page(work, slot);
    return edit && edit->records ? edit->records[slot % VARVE_PAGE_SLOTS] : varve_old_record(work, slot);
}

varve_links varve_old_links(const varve_delta_reader *work, uint32_t slot) {
    const varve_index_page *page = old_page(work, slot >> VARVE_PAGE_SLOT_BITS);
    return page && page->links ? page->links[slot % VARVE_PAGE_SLOTS] : (varve_links){0};
}

varve_links varve_new_links(const varve_delta_reader *work, uint32_t slot) {
    const page_edit *edit = find_page(work, slot);
    return edit && edit->page.links ? edit->page.links[slot % VARVE_PAGE_SLOTS] : varve_old_links(work, slot);
}

/* ---- Floors ---- */

static void set_floor(varve_delta_reader *work, uint32_t number, uint64_t floor) {
    page_edit *edit = open_page(work, number);
    if (!edit) {
        return;
    }
    edit->page.floor = floor;
    edit->page.full = 0;
    if (!edit->records || !open_records(work, number << VARVE_PAGE_SLOT_BITS)) {
        return;
    }
    for (uint32_t i = 0; i < VARVE_PAGE_SLOTS; i++) {
        varve_record *record = &edit->records[i];
        if (!varve_is_live(record->location) && (record->generation || record->location)) {
            *record = (varve_record){0, VARVE_FREE};
            edit->page.records_dirty.snapshot |= (uint64_t)1 << varve_slot_group_of(i);
        }
    }
}

static void read_floors(varve_delta_reader *work) {
    varve_wire_reader *in = &work->in;
    for (uint64_t next = 0, step;
         (step = varve_get_at_most(in, LAST_PAGE + 1 - next, "the step to a page"));) {
        next += step;
        set_floor(work, (uint32_t)next - 1, varve_get_at_most(in, VARVE_NO_GENERATION, "a floor"));
    }
}

/* ---- Slots ---- */

static bool note_relinked(varve_delta_reader *work, uint32_t slot) {
    if (VARVE_DELTA_RESERVE_ONE(work, &work->relinked)) {
        VARVE_APPEND(&work->relinked, slot);
    }
    return varve_wire_is_good(&work->in);
}

static bool bear(varve_delta_reader *work, uint32_t slot) {
    const uint32_t max_slot = work->draft.world->storage.index.max_slot;
    work->unplaced_count++;
    work->draft.snapshot->stats.entity_count++;
    return slot <= max_slot
               ? varve_wire_claim(&work->in, 1, VARVE_ROW_COST, "its entities")
               : varve_wire_accept(
                     &work->in,
                     VARVE_FAIL(work->in.memory->host, VARVE_ERR_LIMIT,
                                "it has an entity past this world's slot limit (max_slot) of %" PRIu32,
                                max_slot));
}

static bool set_slot(varve_delta_reader *work, uint32_t slot, uint64_t entry) {
    page_edit *edit = open_records(work, slot);
    if (!edit) {
        return false;
    }
    varve_record *record = &edit->records[slot % VARVE_PAGE_SLOTS];
    const bool is_live = entry & 1, was_live = varve_is_live(record->location);
    const uint64_t floor = edit->page.floor;
    const uint64_t generation =
        varve_likely_generation(*record, floor) + (uint64_t)varve_unzigzag(entry >> 1);
    if (slot == 0 || (is_live ? generation > UINT32_MAX || (was_live && generation == record->generation)
                              : generation > VARVE_NO_GENERATION || generation < floor)) {
        return varve_wire_refuse(&work->in, "slot %" PRIu32 " cannot get generation %" PRIu64, slot,
                                 generation);
    }
    if (is_live) {
        *record = (varve_record){(uint32_t)generation, UNPLACED};
    } else if (generation == floor) {
        *record = (varve_record){0, VARVE_FREE};
    } else {
        *record = generation == VARVE_NO_GENERATION ? (varve_record){UINT32_MAX, VARVE_RETIRED}
                                                    : (varve_record){(uint32_t)generation, VARVE_FREE};
    }
    edit->page.issued = VARVE_MAX(edit->page.issued, generation + is_live);
    work->leaving_count += was_live;
    work->draft.snapshot->stats.entity_count -= was_live;
    const varve_links links = varve_old_links(work, slot);
    return (!is_live || bear(work, slot)) &&
           (!(links.parent | links.first_child) || note_relinked(work, slot));
}

static void read_slots(varve_delta_reader *work) {
    varve_wire_reader *in = &work->in;
    const uint64_t limit = (uint64_t)VARVE_MAX_SLOT + 1;
    for (uint64_t next = 0, count; (count = varve_get_at_most(in, limit - next, "a count of slots"));) {
        next += varve_get_at_most(in, limit - next - count, "the step to a slot");
        const uint64_t entry = varve_get_number(in), end = next + count;
        while (next < end && varve_wire_is_good(in)) {
            set_slot(work, (uint32_t)next++, entry);
        }
    }
}

/* ---- Links ---- */

static uint32_t get_link(varve_wire_reader *in, uint32_t slot) {
    const uint64_t number = varve_get_number(in);
    const uint64_t link = number ? slot + (uint64_t)varve_unzigzag(number - 1) : 0;
    return link <= VARVE_MAX_SLOT ? (uint32_t)link : varve_wire_refuse(in, "a link leads past the last slot");
}

static void read_links(varve_delta_reader *work) {
    varve_wire_reader *in = &work->in;
    for (uint64_t next = 0, step;
         (step = varve_get_at_most(in, (uint64_t)VARVE_MAX_SLOT + 1 - next, "the step to a slot"));) {
        next += step;
        const uint32_t slot = (uint32_t)next - 1;
        page_edit *edit = open_page(work, slot >> VARVE_PAGE_SLOT_BITS);
        if (edit && !edit->owns_links) {
            edit->page.links = copy_slots(work, edit->page.links, sizeof(varve_links));
            edit->owns_links = true;
        }
        if (edit && note_relinked(work, slot)) {
            varve_links *links = &edit->page.links[slot % VARVE_PAGE_SLOTS];
            links->parent = get_link(in, slot);
            links->first_child = get_link(in, slot);
            links->next = get_link(in, slot);
            links->previous = get_link(in, slot);
            edit->page.links_dirty.snapshot |= (uint64_t)1 << varve_slot_group_of(slot);
        }
    }
}

void varve_delta_read_index(varve_delta_reader *work) {
    read_floors(work);
    read_slots(work);
    read_links(work);
    varve_delta_check_links(work);
}

/* ---- Rows ---- */

static bool is_placed(const page_edit *edit, uint32_t slot) {
    return edit && (edit->placed[varve_slot_group_of(slot)] >> slot % VARVE_SLOT_GROUP_SIZE & 1);
}

/* Whether the entity that a slot had in the base is still there. */
static bool survives(varve_record old, varve_record now) {
    return varve_is_live(old.location) && varve_is_live(now.location) && old.generation == now.generation;
}

varve_entity varve_delta_place(varve_delta_reader *work, uint64_t slot, uint32_t location, uint32_t *origin) {
    if (slot > VARVE_MAX_SLOT || !varve_new_entity(work, (uint32_t)slot) ||
        is_placed(find_page(work, (uint32_t)slot), (uint32_t)slot)) {
        return varve_wire_refuse(&work->in, "a row is for slot %" PRIu64 ", which is dead or has a row",
                                 slot);
    }
    page_edit *edit = open_records(work, (uint32_t)slot);
    if (!edit) {
        return 0;
    }
    varve_record *record = &edit->records[slot % VARVE_PAGE_SLOTS];
    *origin = survives(varve_old_record(work, (uint32_t)slot), *record) ? record->location : 0;
    work->leaving_count += *origin != 0;
    work->unplaced_count -= *origin == 0;
    record->location = location;
    edit->placed[varve_slot_group_of((uint32_t)slot)] |= (uint64_t)1 << slot % VARVE_SLOT_GROUP_SIZE;
    return varve_handle((uint32_t)slot, record->generation);
}

static bool check_rows(varve_delta_reader *work) {
    for (size_t i = 0; i < work->evicted.count; i++) {
        const uint32_t slot = work->evicted.items[i];
        if (survives(varve_old_record(work, slot), varve_new_record(work, slot)) &&
            !is_placed(find_page(work, slot), slot)) {
            return varve_wire_refuse(&work->in,
                                     "the entity in slot %" PRIu32 " loses its row, and gets no other", slot);
        }
    }
    if (work->unplaced_count > 0) {
        return varve_wire_refuse(&work->in, "%zu new entities have no row", work->unplaced_count);
    }
    return work->leaving_count == work->evicted.count ||
           varve_wire_refuse(&work->in, "%zu entities keep a row that they have left",
                             work->leaving_count - work->evicted.count);
}

void varve_delta_finish_index(varve_delta_reader *work) {
    varve_snapshot *snapshot = work->draft.snapshot;
    if (!varve_wire_is_good(&work->in) || !check_rows(work)) {
        return;
    }
    for (uint32_t number = 0; number < work->page_count && varve_wire_is_good(&work->in); number++) {
        page_edit *edit = work->pages[number];
        if (edit) {
            edit->page.full &= ~edit->page.records_dirty.snapshot;
            snapshot->page_count = VARVE_MAX(snapshot->page_count, number + 1);
            varve_delta_accept(work, varve_draft_put_page(&work->draft, number, &edit->page, edit->records));
        }
    }
}
