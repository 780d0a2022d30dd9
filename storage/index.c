#include "storage/index.h"

#include "storage/link_ticks.h"
#include "storage/storage.h"

#include <assert.h>
#include <string.h>

enum {
    RECORD_PAGE_BYTES = VARVE_PAGE_SLOTS * sizeof(varve_record) + VARVE_PAGE_SLOT_GROUPS * sizeof(uint64_t),
    LINK_PAGE_BYTES =
        (VARVE_PAGE_SLOTS * sizeof(varve_links) + sizeof(varve_link_trailer) + VARVE_CACHE_LINE - 1) /
        VARVE_CACHE_LINE * VARVE_CACHE_LINE,
};

/* What a page points to until it has records of its own, so that a lookup needs no test. It is never written.
 * It lacks `const` only because that would put its 32 KiB of zeros in every program's file. */
static varve_record unused_records[VARVE_PAGE_SLOTS];

/* The three arrays with an entry per page are one block. */
static size_t page_arrays_size(size_t capacity) {
    return capacity * (sizeof(varve_index_page) + sizeof(varve_record *)) +
           (capacity / 64 + 1) * sizeof(uint64_t);
}

static varve_storage *storage_of(const varve_index *index) {
    return (varve_storage *)(void *)index->head;
}

void varve_index_touch(varve_index *index, varve_index_page *page) {
    page->touched = index->head->tick;
    varve_dirty_set_touch(&storage_of(index)->dirty.pages, (uint32_t)(page - index->pages));
}

void varve_index_init(varve_storage *storage, uint32_t max_slot, bool huge_pages) {
    storage->index = (varve_index){.head = &storage->head,
                                   .max_slot = max_slot,
                                   .record_pool = {.block_size = RECORD_PAGE_BYTES, .huge_pages = huge_pages},
                                   .link_pool = {.block_size = LINK_PAGE_BYTES, .huge_pages = huge_pages}};
}

void varve_index_discard(varve_memory *memory, varve_index *index) {
    varve_release(memory, index->pages, 1, page_arrays_size(index->capacity));
    varve_pool_discard(memory, &index->record_pool);
    varve_pool_discard(memory, &index->link_pool);
}

static bool resize_arrays(varve_memory *memory, varve_index *index, size_t capacity) {
    varve_world_head *head = index->head;
    assert(capacity >= head->page_count);
    varve_index_page *pages = varve_allocate(memory, 1, page_arrays_size(capacity), "the entity index");
    if (!pages) {
        return false;
    }
    uint64_t *closed = (uint64_t *)(pages + capacity);
    varve_record **records = (varve_record **)(closed + capacity / 64 + 1);
    if (index->pages) {
        memcpy(pages, index->pages, head->page_count * sizeof *pages);
        memcpy(closed, index->closed, (head->page_count / 64 + 1) * sizeof *closed);
        memcpy(records, head->records, head->page_count * sizeof *records);
        varve_release(memory, index->pages, 1, page_arrays_size(index->capacity));
    }
    index->pages = pages;
    index->closed = closed;
    index->capacity = capacity;
    head->records = records;
    return true;
}

bool varve_index_extend(varve_memory *memory, varve_index *index, uint32_t page_count) {
    varve_world_head *head = index->head;
    varve_storage *storage = storage_of(index);
    if (!varve_dirty_set_reserve(&storage->memory, &storage->dirty.pages, page_count) ||
        (page_count > index->capacity &&
         !resize_arrays(memory, index, VARVE_MAX(page_count, index->capacity * 2)))) {
        return false;
    }
    while (head->page_count < page_count) {
        head->records[head->page_count++] = unused_records;
    }
    return true;
}

static void attach_records(varve_index *index, uint32_t page_number, varve_record *records) {
    varve_sparse_cursor_close(&storage_of(index)->sparse_cursor);
    index->head->records[page_number] = records ? records : unused_records;
    index->pages[page_number].taken = records ? (uint64_t *)(records + VARVE_PAGE_SLOTS) : NULL;
}

/* `wanted` is as for varve_pool_take. */
static bool open_records(varve_memory *memory, varve_index *index, uint32_t page_number, size_t wanted) {
    if (!varve_index_extend(memory, index, page_number + 1)) {
        return false;
    }
    varve_index_page *page = &index->pages[page_number];
    if (page->taken) {
        return true;
    }
    varve_record *records = varve_pool_take(memory, &index->record_pool, wanted, "the entity index");
    if (!records) {
        return false;
    }
    attach_records(index, page_number, memset(records, 0, RECORD_PAGE_BYTES));
    if (page_number == 0 || page->floor == VARVE_NO_GENERATION) {
        varve_index_rebuild_bitmap(index, page_number, page->floor == VARVE_NO_GENERATION ? UINT64_MAX : 1,
                                   0);
    }
    return true;
}

bool varve_index_open_records(varve_memory *memory, varve_index *index, uint32_t page_number) {
    return open_records(memory, index, page_number, 1);
}

bool varve_index_open_links(varve_memory *memory, varve_index *index, uint32_t page_number) {
    assert(page_number < index->head->page_count);
    varve_index_page *page = &index->pages[page_number];
    if (!page->links) {
        varve_links *links = varve_pool_take(memory, &index->link_pool, 1, "hierarchy links");
        if (!links) {
            return false;
        }
        page->links = memset(links, 0, LINK_PAGE_BYTES);
    }
    return true;
}

/* Returns the first page at or after this one that has a free slot, or the page count if none has. */
static uint32_t next_open_page(const varve_index *index, uint32_t page_number) {
    while (page_number < index->head->page_count) {
        const uint64_t open = ~index->closed[page_number / 64] >> page_number % 64;
        if (open) {
            return page_number + varve_lowest_bit(open);
        }
        page_number = (page_number / 64 + 1) * 64;
    }
    return page_number;
}

size_t varve_index_count_free(const varve_index *index, uint32_t page_number, size_t wanted) {
    assert(page_number < index->head->page_count);
    const varve_index_page *page = &index->pages[page_number];
    size_t count = 0;
    for (uint64_t open = ~page->full; open && count < wanted; open &= open - 1) {
        const uint32_t group = varve_lowest_bit(open);
        const uint32_t first = page_number << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS;
        if (first > index->max_slot) {
            break;
        }
        count += varve_count_bits(~page->taken[group] &
                                  varve_low_bits(VARVE_MIN(index->max_slot - first + 1, 64)));
    }
    return VARVE_MIN(count, wanted);
}

varve_status varve_index_reserve(varve_memory *memory, varve_index *index, size_t count) {
    if (count == 1 && index->lowest_ready) {
        return VARVE_OK;
    }
    const uint32_t dead = index->max_slot - index->count;
    if (count > dead) {
        return VARVE_FAIL(memory->host, VARVE_ERR_LIMIT,
                          "no room for %zu more entities: %" PRIu32
                          " are alive, and the slot limit (max_slot) is %" PRIu32,
                          count, index->count, index->max_slot);
    }
    size_t wanted = count;
    for (uint32_t page = next_open_page(index, index->lowest >> VARVE_PAGE_SLOT_BITS);
         wanted > 0 && page <= index->max_slot >> VARVE_PAGE_SLOT_BITS;
         page = next_open_page(index, page + 1)) {
        if (!open_records(memory, index, page, wanted / VARVE_PAGE_SLOTS + 1)) {
            return VARVE_ERR_MEMORY;
        }
        wanted -= varve_index_count_free(index, page, wanted);
    }
    if (wanted > 0) {
        const size_t unused = count - wanted;
        return VARVE_FAIL(
            memory->host, VARVE_ERR_LIMIT,
            "no room for %zu more entities: of the %" PRIu32 " slots (max_slot), %zu are retired "
            "because they or their page ran out of generations, %" PRIu32 " are in use and %zu are free",
            count, index->max_slot, dead - unused, index->count, unused);
    }
    return VARVE_OK;
}

void varve_index_seek(varve_index *index) {
    const uint32_t page_number = next_open_page(index, index->lowest >> VARVE_PAGE_SLOT_BITS);
    assert(page_number < index->head->page_count && index->pages[page_number].taken);
    const varve_index_page *page = &index->pages[page_number];
    const uint32_t group = varve_lowest_bit(~page->full);
    index->lowest = page_number << VARVE_PAGE_SLOT_BITS | group << VARVE_SLOT_GROUP_BITS |
                    varve_lowest_bit(~page->taken[group]);
    index->lowest_ready = index->lowest <= index->max_slot;
}

static void set_full(varve_index *index, uint32_t page_number, uint64_t full) {
    const uint64_t bit = (uint64_t)1 << page_number % 64;
    uint64_t *closed = &index->closed[page_number / 64];
    index->pages[page_number].full = full;
    *closed = full == UINT64_MAX ? *closed | bit : *closed & ~bit;
}

void varve_index_mark_group_full(varve_index *index, uint32_t slot) {
    const uint32_t page_number = slot >> VARVE_PAGE_SLOT_BITS;
    set_full(index, page_number, index->pages[page_number].full | (uint64_t)1 << varve_slot_group_of(slot));
    index->lowest_ready = false;
    const uint32_t next = next_open_page(index, index->lowest >> VARVE_PAGE_SLOT_BITS);
    if (next < index->head->page_count && index->pages[next].taken) {
        varve_index_seek(index);
    }
}

/* Writes the records and handles of a whole slot group, and returns the highest generation among them. */
static uint32_t fill_group(varve_record *restrict records, varve_entity *restrict entities, uint32_t first,
                           uint32_t floor, uint32_t location) {
    uint32_t stored = 0, highest = floor;
    for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
        stored |= records[i].generation;
    }
    if (stored == 0) { /* as in a new page. This loop vectorises, and the other does not. */
        for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
            records[i] = (varve_record){floor, location + i};
            entities[i] = varve_handle(first + i, floor);
        }
        return floor;
    }
    for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
        const uint32_t generation = VARVE_MAX(records[i].generation, floor);
        highest = VARVE_MAX(highest, generation);
        records[i] = (varve_record){generation, location + i};
        entities[i] = varve_handle(first + i, generation);
    }
    return highest;
}

void varve_index_issue_run(varve_index *index, uint32_t location, varve_entity *entities, uint32_t count) {
    for (const varve_entity *end = entities + count; entities < end;) {
        if (!index->lowest_ready) {
            varve_index_seek(index);
        }
        const uint32_t first = index->lowest;
        const uint32_t group = varve_slot_group_of(first);
        varve_index_page *page = varve_index_page_of(index, first);
        if (page->taken[group] != 0 || end - entities < VARVE_SLOT_GROUP_SIZE) {
            *entities++ = varve_index_issue(index->head, index, location++);
            continue;
        }
        /* A whole slot group is free and wanted, so it is issued at once. */
        assert(first % VARVE_SLOT_GROUP_SIZE == 0 && first + (VARVE_SLOT_GROUP_SIZE - 1) <= index->max_slot);
        const uint32_t highest = fill_group(varve_index_record(index->head, first), entities, first,
                                            (uint32_t)page->floor, location);
        entities += VARVE_SLOT_GROUP_SIZE;
        location += VARVE_SLOT_GROUP_SIZE;
        index->count += VARVE_SLOT_GROUP_SIZE;
        page->issued = VARVE_MAX(page->issued, (uint64_t)highest + 1);
        page->taken[group] = UINT64_MAX;
        varve_index_mark_records(index, page, (uint64_t)1 << group);
        varve_index_mark_group_full(index, first);
    }
}

void varve_index_claim(varve_index *index, varve_entity entity, uint32_t location) {
    const uint32_t slot = (uint32_t)entity;
    const uint32_t page_number = slot >> VARVE_PAGE_SLOT_BITS;
    const uint32_t group = varve_slot_group_of(slot);
    const uint64_t successor = (entity >> 32) + 1;
    varve_index_page *page = &index->pages[page_number];
    varve_record *record = varve_index_record(index->head, slot);
    assert(slot > 0 && page->taken && !varve_is_live(record->location));

    /* If the claimed generation is an old one, raise the floor so that later generations are not issued
     * again. */
    const uint64_t next = varve_next_generation(*record, page->floor);
    *record = (varve_record){(uint32_t)(entity >> 32), location};
    if (next > successor) {
        varve_index_set_floor(index, page_number, next);
    }
    page->issued = VARVE_MAX(page->issued, successor);
    varve_index_mark_records(index, page, (uint64_t)1 << group);
    index->count++;

    page->taken[group] |= (uint64_t)1 << slot % VARVE_SLOT_GROUP_SIZE;
    if (page->taken[group] == UINT64_MAX) {
        set_full(index, page_number, page->full | (uint64_t)1 << group);
    }
    index->lowest_ready &= slot != index->lowest;
}

varve_entity varve_index_next_live(const varve_index *index, uint32_t slot) {
    const uint64_t end = (uint64_t)index->head->page_count << VARVE_PAGE_SLOT_BITS;
    for (uint64_t at = (uint64_t)slot + 1; at < end;) {
        const varve_index_page *page = varve_index_page_of(index, (uint32_t)at);
        if (!page->taken) {
            at = (at | (VARVE_PAGE_SLOTS - 1)) + 1;
            continue;
        }
        const uint64_t taken = page->taken[varve_slot_group_of((uint32_t)at)] >> at % VARVE_SLOT_GROUP_SIZE;
        if (!taken) {
            at = (at | (VARVE_SLOT_GROUP_SIZE - 1)) + 1;
            continue;
        }
        at += varve_lowest_bit(taken);
        const varve_record *record = varve_index_record(index->head, (uint32_t)at);
        if (varve_is_live(record->location)) {
            return varve_handle((uint32_t)at, record->generation);
        }
        at++;
    }
    return 0;
}

void varve_index_rebuild_bitmap(varve_index *index, uint32_t page_number, uint64_t groups,
                                uint64_t known_full) {
    assert(page_number < index->head->page_count);
    varve_index_page *page = &index->pages[page_number];
    if (page->floor == VARVE_NO_GENERATION) {
        known_full = UINT64_MAX;
    }
    uint64_t full = (page->full & ~groups) | (known_full & groups);
    for (; page->taken && groups; groups &= groups - 1) {
        const uint32_t group = varve_lowest_bit(groups);
        uint64_t taken = UINT64_MAX;
        if (!(known_full >> group & 1)) {
            const varve_record *records =
                index->head->records[page_number] + (group << VARVE_SLOT_GROUP_BITS);
            taken = page_number == 0 && group == 0; /* slot 0 is never issued */
            for (uint32_t i = 0; i < VARVE_SLOT_GROUP_SIZE; i++) {
                taken |= (uint64_t)(records[i].location != VARVE_FREE) << i;
            }
        }
        page->taken[group] = taken;
        full |= (uint64_t)(taken == UINT64_MAX) << group;
    }
    set_full(index, page_number, full);
    index->lowest = 0;
    index->lowest_ready = false;
}

void varve_index_set_floor(varve_index *index, uint32_t page_number, uint64_t floor) {
    assert(page_number < index->head->page_count && floor <= VARVE_NO_GENERATION);
    varve_index_page *page = &index->pages[page_number];
    if (page->floor == floor) {
        return;
    }
    const bool retirement_changes = page->floor == VARVE_NO_GENERATION || floor == VARVE_NO_GENERATION;
    page->floor = floor;
    page->records_dirty.checksum = UINT64_MAX;
    varve_index_stamp(index->head, index, page);
    if (retirement_changes) {
        varve_index_rebuild_bitmap(index, page_number, UINT64_MAX, 0);
    }
}

static void clear_records(varve_index *index, uint32_t page_number) {
    varve_index_page *page = &index->pages[page_number];
    varve_record *records = index->head->records[page_number];
    /* From the records, not from `issued`, so that peers who rolled back differently clear alike. */
    uint64_t floor = page->floor;
    for (uint32_t i = 0; i < VARVE_PAGE_SLOTS; i++) {
        const uint64_t next = (uint64_t)records[i].generation + (records[i].location != VARVE_FREE);
        floor = VARVE_MAX(floor, next);
    }
    if (floor > UINT32_MAX / 2) {
        /* One slot that is running out of generations should not raise the whole page's floor, so free the
         * slots one by one. */
        for (uint32_t i = 0; i < VARVE_PAGE_SLOTS; i++) {
            if (varve_is_live(records[i].location)) {
                varve_index_free(
                    index->head, index,
                    varve_handle(page_number << VARVE_PAGE_SLOT_BITS | i, records[i].generation));
            }
        }
        return;
    }
    varve_pool_give(&index->record_pool, records);
    attach_records(index, page_number, NULL);
    page->floor = floor;
    varve_index_mark_records(index, page, UINT64_MAX);
    varve_index_rebuild_bitmap(index, page_number, UINT64_MAX, 0);
}

static void drop_links(varve_index *index, varve_index_page *page) {
    index->dropped_links_tick =
        VARVE_MAX(index->dropped_links_tick, varve_link_trailer_of(page->links)->page_tick);
    varve_pool_give(&index->link_pool, page->links);
    page->links = NULL;
}

void varve_index_clear(varve_index *index) {
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        varve_index_page *page = &index->pages[number];
        if (page->taken) {
            clear_records(index, number);
        }
        if (page->links) {
            drop_links(index, page);
            varve_index_mark_links(index, page, UINT64_MAX);
            index->reparent_tick = index->head->tick;
        }
    }
    index->count = 0;
}

void varve_index_reset(varve_index *index) {
    assert(index->count == 0);
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        varve_index_page *page = &index->pages[number];
        if (page->taken) {
            varve_pool_give(&index->record_pool, index->head->records[number]);
            attach_records(index, number, NULL);
        }
        page->floor = 0;
        varve_index_mark_records(index, page, UINT64_MAX);
        varve_index_rebuild_bitmap(index, number, UINT64_MAX, 0);
    }
}

void varve_index_retire_issued(varve_index *index) {
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        const varve_index_page *page = &index->pages[number];
        varve_index_set_floor(index, number, VARVE_MAX(page->floor, page->issued));
    }
}

/* Replaces an index's contents with those of `from`, and keeps its own settings. */
static void take_over(varve_index *index, const varve_index *from, varve_record **records) {
    varve_index taken = *from;
    taken.head = index->head;
    taken.max_slot = index->max_slot;
    taken.record_pool.huge_pages = taken.link_pool.huge_pages = index->record_pool.huge_pages;
    taken.lowest_ready = false;
    taken.links_tick = taken.dropped_links_tick = 0; /* they were the other world's ticks */
    taken.reparent_tick = index->reparent_tick ? index->head->tick : 0;
    *index = taken;
    index->head->records = records;
    varve_sparse_cursor_close(&storage_of(index)->sparse_cursor);
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        varve_index_page *page = &index->pages[number];
        varve_index_touch(index, page);
        varve_index_mark_records(index, page, UINT64_MAX);
        varve_index_mark_links(index, page, UINT64_MAX);
        varve_index_stamp_links(index, number, UINT64_MAX);
    }
}

void varve_index_swap(varve_index *index, varve_index *other) {
    assert(index->head->page_count == other->head->page_count);
    for (uint32_t number = 0; number < index->head->page_count; number++) {
        const uint64_t issued = VARVE_MAX(index->pages[number].issued, other->pages[number].issued);
        index->pages[number].issued = other->pages[number].issued = issued;
    }
    /* The pages take their cached hashes with them. */
    VARVE_EXCHANGE(uint64_t, storage_of(index)->hashes.links, storage_of(other)->hashes.links);
    VARVE_EXCHANGE(uint64_t, storage_of(index)->hashes.future, storage_of(other)->hashes.future);
    const varve_index before = *index;
    varve_record **records = index->head->records;
    take_over(index, other, other->head->records);
    take_over(other, &before, records);
}

/* Frees a page's records if they are all zero, which is the same as having none. A restore can leave them so,
 * and so does a reservation that is not used. */
static void drop_unused_records(varve_index *index, uint32_t number) {
    if (index->pages[number].taken &&
        varve_is_all_zero(index->head->records[number], sizeof unused_records)) {
        varve_pool_give(&index->record_pool, index->head->records[number]);
        attach_records(index, number, NULL);
        varve_index_rebuild_bitmap(index, number, UINT64_MAX, 0);
    }
}

static bool has_empty_links(const varve_index_page *page) {
    return page->links && varve_is_all_zero(page->links, VARVE_PAGE_SLOTS * sizeof *page->links);
}

void varve_index_trim(varve_memory *memory, varve_index *index, uint32_t least_pages, bool trims_links) {
    varve_world_head *head = index->head;
    for (uint32_t number = 0; number < head->page_count; number++) {
        varve_index_page *page = &index->pages[number];
        drop_unused_records(index, number);
        if (trims_links && has_empty_links(page) && varve_link_trailer_of(page->links)->page_tick == 0) {
            drop_links(index, page);
        }
    }
    varve_pool_trim(memory, &index->record_pool);
    varve_pool_trim(memory, &index->link_pool);
    while (head->page_count > least_pages &&
           varve_is_all_zero(&index->pages[head->page_count - 1], sizeof *index->pages)) {
        head->page_count--;
    }
    varve_memory quiet = varve_memory_quiet(memory);
    if (head->page_count < index->capacity / 2 && resize_arrays(&quiet, index, head->page_count)) {
        memory->bytes = quiet.bytes;
    }
}

void varve_index_compact(varve_memory *memory, varve_index *index) {
    const uint32_t page_count = index->head->page_count;
    for (uint32_t number = 0; number < page_count; number++) {
        drop_unused_records(index, number);
        if (has_empty_links(&index->pages[number])) {
            drop_links(index, &index->pages[number]);
        }
    }
    const size_t kept_records = varve_pool_begin_compaction(&index->record_pool);
    const size_t kept_links = varve_pool_begin_compaction(&index->link_pool);
    for (uint32_t number = 0; number < page_count; number++) {
        varve_index_page *page = &index->pages[number];
        if (page->taken) {
            attach_records(
                index, number,
                varve_pool_relocate(&index->record_pool, kept_records, index->head->records[number]));
        }
        if (page->links) {
            page->links = varve_pool_relocate(&index->link_pool, kept_links, page->links);
        }
    }
    varve_pool_end_compaction(memory, &index->record_pool, kept_records);
    varve_pool_end_compaction(memory, &index->link_pool, kept_links);
}

size_t varve_index_spare_bytes(const varve_index *index) {
    return varve_pool_spare_bytes(&index->record_pool) + varve_pool_spare_bytes(&index->link_pool);
}

size_t varve_index_bytes(const varve_index *index) {
    return (index->pages ? page_arrays_size(index->capacity) : 0) +
           index->record_pool.block_count * RECORD_PAGE_BYTES +
           index->link_pool.block_count * LINK_PAGE_BYTES - varve_index_spare_bytes(index);
}
