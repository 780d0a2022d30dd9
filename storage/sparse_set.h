/* A sparse set: one component's values, stored beside the tables so that adding or removing one moves no row.
 *
 * Values and their entities are dense arrays in blocks, and pages of slots lead into them. The first block
 * doubles until it is of full size, and then others are added, so that no insert copies much. */
#ifndef VARVE_STORAGE_SPARSE_SET_H
#define VARVE_STORAGE_SPARSE_SET_H

#include "storage/types/type.h"

#include <varve/bulk.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_SPARSE_BLOCK_ROWS = 1 << 14
};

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
    varve_sparse_set_block
        parked; /* a first block: reserved and not yet used, or outgrown and not yet freed */
    VARVE_VECTOR(uint32_t *) pages; /* per slot: its place among the values plus one, or 0 */
} varve_sparse_set;

/* The blocks that hold values. */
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

void varve_sparse_set_insert(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity,
                             const void *value);

/* Forgets a value that is there, without destroying it. */
void varve_sparse_set_remove(varve_storage *storage, varve_sparse_set *sparse, varve_entity entity);

void varve_sparse_set_destroy_values(varve_storage *storage, const varve_sparse_set *sparse);
void varve_sparse_set_clear(varve_storage *storage, varve_sparse_set *sparse);
void varve_sparse_set_release_reserved(varve_storage *storage, varve_sparse_set *sparse);

/* Reserves a smaller first block if the values would fit one, which compacting then moves them to. */
bool varve_sparse_set_reserve_shrink(varve_storage *storage, varve_sparse_set *sparse);
void varve_sparse_set_compact(varve_storage *storage, varve_sparse_set *sparse);

/* Gives a set another layout. `successor` is an empty set of the new type, in which room for all was
 * reserved, and it is left with no memory. The old values are already dealt with, and these, per slice, take
 * their places. */
void varve_sparse_set_relay(varve_storage *storage, varve_sparse_set *sparse, varve_sparse_set *successor,
                            const char *const *values);

void varve_sparse_set_swap(varve_storage *storage, varve_sparse_set *sparse, varve_storage *other_storage,
                           varve_sparse_set *other);
varve_entity varve_sparse_set_owner(const varve_sparse_set *sparse, const void *address);

#endif
