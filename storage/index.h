/* The entity index: for each slot, a record of its generation and of its entity's location.
 *
 * Slots come in pages of 4,096, and a page allocates its records only once one of its slots is used. A record
 * holds no pointer, so a snapshot can copy it back. A free slot's record holds the generation to issue next.
 * Each page also has a floor, the lowest generation that it may issue: raising the floor makes the page's
 * handles stale without visiting each slot. The lowest free slot is reused first. It is found through a
 * three-level bitmap: slots, slot groups of 64, and pages.
 *
 * A page may also have hierarchy links. The index only stores them and tracks which are dirty. */
#ifndef VARVE_STORAGE_INDEX_H
#define VARVE_STORAGE_INDEX_H

#include "storage/base/pool.h"

#include <assert.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_SLOT_GROUP_BITS = 6, /* a slot group is one word of `taken`, and one bit of a dirty mask */
    VARVE_SLOT_GROUP_SIZE = 1 << VARVE_SLOT_GROUP_BITS,
    VARVE_PAGE_SLOT_GROUPS = VARVE_PAGE_SLOTS / VARVE_SLOT_GROUP_SIZE,
    VARVE_FREE = 0,    /* locations of dead slots */
    VARVE_RETIRED = 1, /* it has issued its last generation */
};

#define VARVE_NO_GENERATION ((uint64_t)UINT32_MAX + 1)

/* A slot's hierarchy links. Each is a slot, or 0 for none. The first child's `previous` is the last child. A
 * dead slot's links are all 0. */
typedef struct varve_links {
    uint32_t parent;
    uint32_t first_child;
    uint32_t next;
    uint32_t previous;
} varve_links;

typedef struct varve_index_page {
    uint64_t *taken;    /* a bit per slot that cannot be issued; NULL until the page has records of its own */
    uint64_t full;      /* a bit per word of `taken` that is all ones */
    uint64_t floor;     /* up to VARVE_NO_GENERATION, which retires the page */
    uint64_t issued;    /* above all generations ever issued here; a restore does not lower it */
    varve_tick touched; /* when it was last put in the dirty set */
    varve_dirty_masks records_dirty; /* a bit per slot group, as in `links_dirty` */
    varve_links *links;
    varve_dirty_masks links_dirty;
    uint64_t future_hash; /* the checksum's cache */
    uint64_t links_hash;
} varve_index_page;

typedef struct varve_index {
    varve_world_head *head; /* has the pages' records, and their count */
    varve_index_page *pages;
    uint32_t lowest;   /* no slot below it is free */
    bool lowest_ready; /* `lowest` itself is free, allocated and within max_slot */
    uint32_t max_slot;
    uint32_t count;   /* of live entities */
    uint64_t *closed; /* a bit per page with no slot to issue */
    size_t capacity;  /* in pages */
    varve_pool record_pool;
    varve_pool link_pool;
    varve_tick links_tick;    /* the latest tick in any page's links; 0 if there has been no link */
    varve_tick reparent_tick; /* when a slot's parent or place among its siblings may last have changed */
    varve_tick dropped_links_tick; /* the latest tick in links that have since been freed */
} varve_index;

void varve_index_init(varve_storage *storage, uint32_t max_slot, bool huge_pages);
void varve_index_discard(varve_memory *memory, varve_index *index);

static inline varve_entity varve_handle(uint32_t slot, uint32_t generation) {
    return (varve_entity)generation << 32 | slot;
}

static inline bool varve_is_live(uint32_t location) {
    return location >= VARVE_CHUNK_ROWS;
}

/* From here on, a slot must lie within the index's pages. */
static inline varve_index_page *varve_index_page_of(const varve_index *index, uint32_t slot) {
    assert(slot >> VARVE_PAGE_SLOT_BITS < index->head->page_count);
    return &index->pages[slot >> VARVE_PAGE_SLOT_BITS];
}

static inline varve_record *varve_index_record(const varve_world_head *head, uint32_t slot) {
    assert(slot >> VARVE_PAGE_SLOT_BITS < head->page_count);
    return &head->records[slot >> VARVE_PAGE_SLOT_BITS][slot % VARVE_PAGE_SLOTS];
}

static inline uint32_t varve_slot_group_of(uint32_t slot) {
    return slot % VARVE_PAGE_SLOTS >> VARVE_SLOT_GROUP_BITS;
}

/* Puts a page in the dirty set. */
VARVE_COLD void varve_index_touch(varve_index *index, varve_index_page *page);

static inline void varve_index_stamp(const varve_world_head *head, varve_index *index,
                                     varve_index_page *page) {
    if (VARVE_UNLIKELY(page->touched != head->tick)) {
        varve_index_touch(index, page);
    }
}

/* These two mark slot groups of a page's records, or of its links, as dirty. */
static inline void varve_index_mark_records(varve_index *index, varve_index_page *page, uint64_t groups) {
    varve_detail_mark(&page->records_dirty, groups);
    varve_index_stamp(index->head, index, page);
}

static inline void varve_index_mark_links(varve_index *index, varve_index_page *page, uint64_t groups) {
    varve_detail_mark(&page->links_dirty, groups);
    varve_index_stamp(index->head, index, page);
}

/* The generation that a dead slot issues next, or VARVE_NO_GENERATION. */
static inline uint64_t varve_next_generation(varve_record record, uint64_t floor) {
    return record.location == VARVE_RETIRED ? VARVE_NO_GENERATION : VARVE_MAX(record.generation, floor);
}

/* Sets a slot's location. The checksum does not cover locations, so only the snapshot mask is marked
 * dirty. */
static inline void varve_index_place(const varve_world_head *head, varve_index *index, uint32_t slot,
                                     uint32_t location) {
    varve_index_page *page = varve_index_page_of(index, slot);
    assert(page->taken && varve_is_live(location));
    varve_index_record(head, slot)->location = location;
    page->records_dirty.snapshot |= (uint64_t)1 << varve_slot_group_of(slot);
    varve_index_stamp(head, index, page);
}

/* Reserves slots, so that the next `count` can be issued without failing. */
varve_status varve_index_reserve(varve_memory *memory, varve_index *index, size_t count);

/* Counts a page's free slots, up to `wanted`. The page has records. */
size_t varve_index_count_free(const varve_index *index, uint32_t page_number, size_t wanted);

/* These two allocate a page's records or links, zeroed, unless it has them; false after reporting. */
bool varve_index_open_records(varve_memory *memory, varve_index *index, uint32_t page_number);
bool varve_index_open_links(varve_memory *memory, varve_index *index, uint32_t page_number);

/* Grows the index to this many pages, without allocating their records; false after reporting. */
bool varve_index_extend(varve_memory *memory, varve_index *index, uint32_t page_count);

/* Moves `lowest` up to the next free slot, whose page must have records. */
void varve_index_seek(varve_index *index);

/* Notes that the last free slot of a group has been taken. */
void varve_index_mark_group_full(varve_index *index, uint32_t slot);

/* Issues the lowest free slot, which has been reserved, and returns its handle. */
VARVE_ALWAYS_INLINE varve_entity varve_index_issue(const varve_world_head *head, varve_index *index,
                                                   uint32_t location) {
    if (VARVE_UNLIKELY(!index->lowest_ready)) {
        varve_index_seek(index);
    }
    const uint32_t slot = index->lowest;
    const uint32_t group = varve_slot_group_of(slot);
    varve_index_page *page = varve_index_page_of(index, slot);
    varve_record *record = varve_index_record(head, slot);
    const uint64_t generation = VARVE_MAX(record->generation, page->floor);
    assert(index->lowest_ready && record->location == VARVE_FREE && generation <= UINT32_MAX);
    *record = (varve_record){(uint32_t)generation, location};
    if (VARVE_UNLIKELY(generation >= page->issued)) {
        page->issued = generation + 1;
    }
    varve_index_mark_records(index, page, (uint64_t)1 << group);
    index->count++;

    const uint64_t taken = page->taken[group] | (page->taken[group] + 1);
    page->taken[group] = taken;
    if (VARVE_UNLIKELY(taken == UINT64_MAX)) {
        varve_index_mark_group_full(index, slot);
    } else {
        index->lowest = (slot & ~(uint32_t)(VARVE_SLOT_GROUP_SIZE - 1)) | varve_lowest_bit(~taken);
        index->lowest_ready = index->lowest <= index->max_slot;
    }
    return varve_handle(slot, (uint32_t)generation);
}

/* The fast path for repeated spawns: consecutive free slots, starting at the lowest, that can be issued with
 * no search and no further dirty marking. */
typedef struct varve_slot_run {
    varve_record *records;
    uint64_t *taken;
    uint32_t first;
    uint32_t generation;
    uint32_t stored_generation; /* the run ends early at a record with another generation */
} varve_slot_run;

/* Returns the run's length, which may be 0. The run is valid until anything else changes the index or clears
 * its dirty masks. */
static inline uint32_t varve_index_begin_slot_run(varve_index *index, varve_slot_run *run) {
    if (!index->lowest_ready) {
        return 0;
    }
    const uint32_t slot = index->lowest;
    varve_index_page *page = varve_index_page_of(index, slot);
    uint64_t *taken = &page->taken[varve_slot_group_of(slot)];
    varve_record *record = varve_index_record(index->head, slot);
    const uint64_t generation = VARVE_MAX(record->generation, page->floor);
    /* It stops one short of the next slot that is taken, or of the group's end, so `lowest` stays free. */
    const uint32_t length =
        varve_lowest_bit((*taken >> 1 | (uint64_t)1 << 63) >> slot % VARVE_SLOT_GROUP_SIZE);
    if (length == 0 || generation >= page->issued || slot + length > index->max_slot) {
        return 0;
    }
    varve_index_mark_records(index, page, (uint64_t)1 << varve_slot_group_of(slot));
    *run = (varve_slot_run){record, taken, slot, (uint32_t)generation, record->generation};
    return length;
}

/* These two take how many of the run's slots have been issued. */
static inline bool varve_slot_run_continues(const varve_slot_run *run, uint32_t done) {
    return run->records[done].generation == run->stored_generation;
}

VARVE_ALWAYS_INLINE varve_entity varve_slot_run_issue(varve_index *index, const varve_slot_run *run,
                                                      uint32_t done, uint32_t location) {
    const uint32_t slot = run->first + done, generation = run->generation;
    assert(slot == index->lowest && slot <= index->max_slot);
    assert(run->records[done].location == VARVE_FREE && varve_slot_run_continues(run, done));
    run->records[done] = (varve_record){generation, location};
    *run->taken |= *run->taken + 1;
    index->lowest = slot + 1;
    index->count++;
    return varve_handle(slot, generation);
}

/* Issues `count` slots to consecutive rows, as that many calls of varve_index_issue would. */
void varve_index_issue_run(varve_index *index, uint32_t location, varve_entity *entities, uint32_t count);

/* Makes exactly this handle alive. Its slot is dead, and its page has records. */
void varve_index_claim(varve_index *index, varve_entity entity, uint32_t location);

/* Frees a live entity's slot. */
VARVE_ALWAYS_INLINE void varve_index_free(const varve_world_head *head, varve_index *index,
                                          varve_entity entity) {
    const uint32_t slot = (uint32_t)entity;
    const uint32_t generation = (uint32_t)(entity >> 32);
    const uint32_t group = varve_slot_group_of(slot);
    varve_index_page *page = varve_index_page_of(index, slot);
    assert(varve_is_live(varve_index_record(head, slot)->location));
    assert(varve_index_record(head, slot)->generation == generation && index->count > 0);
    varve_detail_mark(&page->records_dirty, (uint64_t)1 << group);
    varve_index_stamp(head, index, page);
    index->count--;
    if (VARVE_UNLIKELY(generation == UINT32_MAX)) {
        *varve_index_record(head, slot) = (varve_record){generation, VARVE_RETIRED};
        return;
    }
    *varve_index_record(head, slot) = (varve_record){generation + 1, VARVE_FREE};
    if (VARVE_UNLIKELY(page->taken[group] == UINT64_MAX)) {
        if (page->floor == VARVE_NO_GENERATION) {
            return;
        }
        const uint32_t page_number = slot >> VARVE_PAGE_SLOT_BITS;
        index->closed[page_number / 64] &= ~((uint64_t)1 << page_number % 64);
        page->full &= ~((uint64_t)1 << group);
    }
    page->taken[group] &= ~((uint64_t)1 << slot % VARVE_SLOT_GROUP_SIZE);
    if (slot < index->lowest) {
        index->lowest = slot;
        index->lowest_ready = true;
    }
}

/* The live entity in the lowest slot above this one, or 0. Any slot. */
varve_entity varve_index_next_live(const varve_index *index, uint32_t slot);

/* Rebuilds the free-slot bitmap of these slot groups, after their records were written directly. Groups in
 * `known_full` are taken to be full without a look at their records. */
void varve_index_rebuild_bitmap(varve_index *index, uint32_t page_number, uint64_t groups,
                                uint64_t known_full);

void varve_index_set_floor(varve_index *index, uint32_t page_number, uint64_t floor);

/* Kills every entity, by raising floors and dropping records and links. */
void varve_index_clear(varve_index *index);

/* Makes an index with no live entity forget its generations and floors, as if it had issued nothing. */
void varve_index_reset(varve_index *index);

/* Raises each page's floor above every generation that the page has ever issued. */
void varve_index_retire_issued(varve_index *index);

/* Exchanges the entities of two indexes that have as many pages as each other. */
void varve_index_swap(varve_index *index, varve_index *other);

/* Frees the pages that nothing has used, and moves no other. It keeps `least_pages` entries, and frees links
 * only with `trims_links`. */
void varve_index_trim(varve_memory *memory, varve_index *index, uint32_t least_pages, bool trims_links);

void varve_index_compact(varve_memory *memory, varve_index *index);

/* The bytes that it uses, and those that it keeps spare. */
size_t varve_index_bytes(const varve_index *index);
size_t varve_index_spare_bytes(const varve_index *index);

#endif
