/* A sparse set: one component's values, stored beside the tables so that adding or removing one moves no row.
 *
 *     slot --page--> a bit, and a place --block--> value, entity, ticks
 *
 * Values, their entities and their ticks are dense arrays, cut into blocks. The first block doubles until it
 * is full size. Then more blocks are added, so no insert copies much. The dense order depends on the set's
 * history, which no snapshot or file keeps, so only a local type may show it. All else goes by slot.
 *
 * Dirty tracking is by word: the 64 slots that share one word of a page's bitmap.
 *
 * The set of a switch (see type.h) is the bitmap alone, so that threads can change it without allocating.
 *
 * The storage also counts each slot's values over all sets, so an entity that has none never visits a set. */
#ifndef VARVE_STORAGE_SPARSE_SET_H
#define VARVE_STORAGE_SPARSE_SET_H

#include "storage/dirty_set.h"
#include "storage/types/type.h"

#include <varve/bulk.h>

#include <assert.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_SPARSE_BLOCK_ROWS = 1 << 14,
    VARVE_SPARSE_PAGE_WORDS = VARVE_PAGE_SLOTS / 64
};

/* A number for each slot of the entity index, in pages. A page of zeros may be NULL, or past the end. */
typedef VARVE_VECTOR(uint32_t *) varve_slot_numbers;

static inline uint32_t varve_slot_number(const varve_slot_numbers *numbers, uint32_t slot) {
    const uint32_t page = slot >> VARVE_PAGE_SLOT_BITS;
    return page < numbers->count && numbers->items[page] ? numbers->items[page][slot % VARVE_PAGE_SLOTS] : 0;
}

/* Frees the pages that hold only zeros. */
void varve_slot_numbers_compact(varve_memory *memory, varve_slot_numbers *numbers);

typedef struct varve_sparse_set_block {
    char *values;
    varve_entity *entities;
    varve_row_ticks *ticks;
    size_t capacity;
} varve_sparse_set_block;

/* What a set knows of the slots of one page of the entity index. */
typedef struct varve_sparse_page {
    uint64_t present[VARVE_SPARSE_PAGE_WORDS];
    varve_tick touched[VARVE_SPARSE_PAGE_WORDS]; /* when a value last came, went or was written */
    uint64_t hashes[VARVE_SPARSE_PAGE_WORDS];    /* the checksum's cache: each word's part of its total */
    uint32_t *counts;  /* the storage's page of counts for these slots, which outlasts this one */
    uint32_t places[]; /* among the values, where the slot's bit is set */
} varve_sparse_page;

typedef struct varve_sparse_set {
    const varve_type *type;
    size_t count;
    uint64_t version; /* moves when a value comes, goes or moves, which ends the loops that name the type */
    VARVE_VECTOR(varve_sparse_page *) pages; /* one with no value may be NULL, or past the end */
    VARVE_VECTOR(varve_sparse_set_block) blocks;
    VARVE_VECTOR(size_t) by_address; /* the ordinals of the blocks after the first, which never move */
    /* Another first block: reserved and not yet used, or outgrown and not yet freed. */
    varve_sparse_set_block parked;
    varve_dirty_set dirty; /* by word; it has room for all pages, and stays with the world in a swap */
} varve_sparse_set;

/* One word of a set, touched and stamped for slots that gain a value or for slots that lose one.
 *
 * The storage keeps one that two short paths in a row have opened, so that the next call for that word need
 * not find it again. Whatever moves the tick, frees or moves a page, binds a chunk, or changes a type must
 * close that one. */
typedef struct varve_sparse_cursor {
    uint32_t id;          /* the component that the call named */
    uint32_t key;         /* see varve_sparse_key; 0 when it is closed */
    uint32_t offered_key; /* of the last call that it was not open for */
    varve_sparse_set *set;
    uint64_t *present;
    /* These are by slot, from the word's first. */
    uint32_t *counts;
    uint32_t *places;
    const varve_record *records;
    /* For a switch: the last chunk that was found to have the component, or 0, and that column's stamp. */
    uint32_t chunk;
    uint32_t page_shift;
    varve_stamp *stamp;
} varve_sparse_cursor;

static inline void varve_sparse_cursor_close(varve_sparse_cursor *cursor) {
    cursor->key = 0;
}

/* ---- By slot. Any number is fine, unless it says otherwise. ---- */

static inline varve_sparse_page *varve_sparse_page_at(const varve_sparse_set *sparse, uint32_t page_number) {
    return page_number < sparse->pages.count ? sparse->pages.items[page_number] : NULL;
}

/* A bit for each slot from word * 64 on that has a value. */
static inline uint64_t varve_sparse_word(const varve_sparse_set *sparse, uint32_t word) {
    const varve_sparse_page *page = varve_sparse_page_at(sparse, word / VARVE_SPARSE_PAGE_WORDS);
    return page ? varve_atomic_load_wide(&page->present[word % VARVE_SPARSE_PAGE_WORDS]) : 0;
}

static inline bool varve_sparse_has_slot(const varve_sparse_set *sparse, uint32_t slot) {
    return varve_sparse_word(sparse, slot / 64) >> slot % 64 & 1;
}

/* Takes the lowest bit out of a word's bits, of which there is one, and returns its slot. */
static inline uint32_t varve_take_slot(uint64_t *bits, uint32_t word) {
    const uint32_t slot = word * 64 + varve_lowest_bit(*bits);
    *bits &= *bits - 1;
    return slot;
}

/* The first slot after this one that has a value, or 0. */
uint32_t varve_sparse_next_slot(const varve_sparse_set *sparse, uint32_t slot);

/* The slot has a value, and the set is not a switch's. */
static inline size_t varve_sparse_place(const varve_sparse_set *sparse, uint32_t slot) {
    assert(varve_sparse_has_slot(sparse, slot) && !sparse->type->is_switch);
    return sparse->pages.items[slot >> VARVE_PAGE_SLOT_BITS]->places[slot % VARVE_PAGE_SLOTS];
}

/* ---- By place ---- */

/* How many blocks hold values. Each is one slice. */
static inline size_t varve_sparse_set_slice_count(const varve_sparse_set *sparse) {
    return sparse->type->is_switch ? 0
                                   : (sparse->count + VARVE_SPARSE_BLOCK_ROWS - 1) / VARVE_SPARSE_BLOCK_ROWS;
}

static inline varve_slice varve_sparse_set_slice(const varve_sparse_set *sparse, size_t ordinal) {
    return (varve_slice){
        VARVE_MIN(sparse->count - ordinal * VARVE_SPARSE_BLOCK_ROWS, VARVE_SPARSE_BLOCK_ROWS),
        sparse->blocks.items[ordinal].entities, sparse->blocks.items[ordinal].values};
}

static inline varve_entity *varve_sparse_set_entity(const varve_sparse_set *sparse, size_t at) {
    return &sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS].entities[at % VARVE_SPARSE_BLOCK_ROWS];
}

static inline char *varve_sparse_set_value(const varve_sparse_set *sparse, size_t at) {
    return sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS].values +
           at % VARVE_SPARSE_BLOCK_ROWS * sparse->type->desc.size;
}

static inline varve_row_ticks *varve_sparse_set_ticks(const varve_sparse_set *sparse, size_t at) {
    return &sparse->blocks.items[at / VARVE_SPARSE_BLOCK_ROWS].ticks[at % VARVE_SPARSE_BLOCK_ROWS];
}

/* ---- By entity ---- */

/* The value of an entity that is alive, or NULL. */
static inline void *varve_sparse_set_find(const varve_sparse_set *sparse, varve_entity entity) {
    if (!varve_sparse_has_slot(sparse, (uint32_t)entity)) {
        return NULL;
    }
    return VARVE_UNLIKELY(sparse->type->is_switch)
               ? sparse->type->initial
               : varve_sparse_set_value(sparse, varve_sparse_place(sparse, (uint32_t)entity));
}

/* Marks the word of a slot, whose page exists, as dirty. Any thread. */
void varve_sparse_set_touch(varve_storage *storage, varve_sparse_set *sparse, uint32_t slot);

/* Returns the value that a slot has, marked as written. Threads may write different values at once. */
void *varve_sparse_set_write(varve_storage *storage, varve_sparse_set *sparse, uint32_t slot);

/* Marks every word that has a value as dirty, and leaves the values' ticks alone. */
void varve_sparse_set_touch_all(varve_storage *storage, varve_sparse_set *sparse);

/* An insert needs room for one more value, and the page of its slot. Both are false after reporting. */
bool varve_sparse_set_reserve(varve_storage *storage, varve_sparse_set *sparse, size_t more);
bool varve_sparse_set_reserve_page(varve_storage *storage, varve_sparse_set *sparse, uint32_t page_number);

/* Reserves the page of every slot that is alive; false after reporting. */
bool varve_sparse_set_reserve_all_pages(varve_storage *storage, varve_sparse_set *sparse);

/* Reserves the pages of the next `count` slots that the index will issue; false after reporting. */
bool varve_sparse_set_reserve_free_pages(varve_storage *storage, varve_sparse_set *sparse, size_t count);

/* Moves in a value for an entity that has none. */
void varve_sparse_set_insert(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity,
                             const void *value);

/* Removes a value that the entity has, without destroying it. */
void varve_sparse_set_remove(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity);

/* Destroys every value and leaves it in the set, for varve_sparse_set_relay to overwrite. */
void varve_sparse_set_destroy_values(varve_storage *storage, const varve_sparse_set *sparse);

/* Destroys and removes every value. */
void varve_sparse_set_clear(varve_storage *storage, varve_sparse_set *sparse);
void varve_sparse_set_release_reserved(varve_storage *storage, varve_sparse_set *sparse);

/* Reserves a smaller first block if the values would fit one, which compacting then moves them to. */
bool varve_sparse_set_reserve_shrink(varve_storage *storage, varve_sparse_set *sparse);
void varve_sparse_set_compact(varve_storage *storage, varve_sparse_set *sparse);

/* Gives a set a new type with another layout. `successor` is an empty set of that type, with room reserved
 * for every value; its memory moves to `sparse`. The old values have been destroyed. `values` has the new
 * ones, in the set's order, which are relocated. */
void varve_sparse_set_relay(varve_storage *storage, varve_sparse_set *sparse, varve_sparse_set *successor,
                            const char *const *values);

/* Makes room to track the other's pages; false after reporting. */
bool varve_sparse_set_reserve_swap(varve_storage *storage, varve_sparse_set *sparse,
                                   const varve_sparse_set *other);
void varve_sparse_set_swap(varve_storage *storage, varve_sparse_set *sparse, varve_storage *other_storage,
                           varve_sparse_set *other);

/* The memory of its pages and blocks. */
size_t varve_sparse_set_bytes(const varve_sparse_set *sparse);

/* The entity whose value holds this address, or 0. */
varve_entity varve_sparse_set_owner(const varve_sparse_set *sparse, const void *address);

/* A walk over one entity's sparse values, in the order of their names. Start it with varve_sparse_walk_of.
 * The value at hand may be removed before the next step. */
typedef struct varve_sparse_walk {
    const varve_type *type;
    varve_sparse_set *set;
    void *value;

    const varve_storage *storage;
    varve_entity entity;
    size_t next;   /* among the storage's sets */
    uint32_t left; /* values still to be found */
} varve_sparse_walk;

/* Moves to the next value. There must be one left. */
void varve_sparse_walk_step(varve_sparse_walk *walk);

static inline bool varve_sparse_walk_next(varve_sparse_walk *walk) {
    if (walk->left == 0) {
        return false;
    }
    varve_sparse_walk_step(walk);
    return true;
}

#endif
