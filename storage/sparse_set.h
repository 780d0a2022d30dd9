/* A sparse set: one component's values, stored beside the tables so that adding or removing one moves no row.
 *
 * Values and their entities are dense arrays, cut into blocks, and a paged array maps each slot to its place
 * in them. The first block doubles until it is full size. Then more blocks are added, so no insert copies
 * much.
 *
 * The storage also counts each slot's values over all sets, so an entity that has none never visits a set. */
#ifndef VARVE_STORAGE_SPARSE_SET_H
#define VARVE_STORAGE_SPARSE_SET_H

#include "storage/types/type.h"

#include <varve/bulk.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_SPARSE_BLOCK_ROWS = 1 << 14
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
    size_t capacity;
} varve_sparse_set_block;

typedef struct varve_sparse_set {
    const varve_type *type;
    size_t count;
    VARVE_VECTOR(varve_sparse_set_block) blocks;
    VARVE_VECTOR(size_t) by_address; /* the ordinals of the blocks after the first, which never move */
    /* Another first block: reserved and not yet used, or outgrown and not yet freed. */
    varve_sparse_set_block parked;
    varve_slot_numbers places; /* a slot's position among the values plus one, or 0 */
} varve_sparse_set;

/* How many blocks hold values. Each is one slice. */
static inline size_t varve_sparse_set_slice_count(const varve_sparse_set *sparse) {
    return (sparse->count + VARVE_SPARSE_BLOCK_ROWS - 1) / VARVE_SPARSE_BLOCK_ROWS;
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

/* The value of exactly this handle, or NULL. */
void *varve_sparse_set_find(const varve_sparse_set *sparse, varve_entity entity);

/* An insert needs room for one more value, and the page of its slot. Both are false after reporting. */
bool varve_sparse_set_reserve(varve_storage *storage, varve_sparse_set *sparse, size_t more);
bool varve_sparse_set_reserve_page(varve_storage *storage, varve_sparse_set *sparse, uint32_t page_number);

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
 * ones, an array for each slice. */
void varve_sparse_set_relay(varve_storage *storage, varve_sparse_set *sparse, varve_sparse_set *successor,
                            const char *const *values);

void varve_sparse_set_swap(varve_storage *storage, varve_sparse_set *sparse, varve_storage *other_storage,
                           varve_sparse_set *other);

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
