/* A local component's values: a sparse set beside the tables, so that having one moves no row.
 *
 * Values and their entities are dense arrays in blocks, and pages of slots lead into them. The first block
 * doubles until it is of full size, and then others are added, so that no insert copies much. */
#ifndef VARVE_STORAGE_LOCAL_H
#define VARVE_STORAGE_LOCAL_H

#include "storage/types/type.h"

#include <varve/bulk.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_LOCAL_BLOCK_ROWS = 1 << 14
};

typedef struct varve_local_block {
    char *values;
    varve_entity *entities;
    size_t capacity;
} varve_local_block;

typedef struct varve_local {
    const varve_type *type;
    size_t count;
    VARVE_VECTOR(varve_local_block) blocks;
    VARVE_VECTOR(size_t) by_address; /* the ordinals of the blocks after the first, which never move */
    varve_local_block parked; /* a first block: reserved and not yet used, or outgrown and not yet freed */
    VARVE_VECTOR(uint32_t *) pages; /* per slot: its place among the values plus one, or 0 */
} varve_local;

/* The blocks that hold values. */
static inline size_t varve_local_slice_count(const varve_local *local) {
    return (local->count + VARVE_LOCAL_BLOCK_ROWS - 1) / VARVE_LOCAL_BLOCK_ROWS;
}

static inline varve_slice varve_local_slice(const varve_local *local, size_t ordinal) {
    return (varve_slice){VARVE_MIN(local->count - ordinal * VARVE_LOCAL_BLOCK_ROWS, VARVE_LOCAL_BLOCK_ROWS),
                         local->blocks.items[ordinal].entities, local->blocks.items[ordinal].values};
}

static inline varve_entity *varve_local_entity(const varve_local *local, size_t at) {
    return &local->blocks.items[at / VARVE_LOCAL_BLOCK_ROWS].entities[at % VARVE_LOCAL_BLOCK_ROWS];
}

static inline char *varve_local_value(const varve_local *local, size_t at) {
    return local->blocks.items[at / VARVE_LOCAL_BLOCK_ROWS].values +
           at % VARVE_LOCAL_BLOCK_ROWS * local->type->desc.size;
}

/* The value of exactly this handle, or NULL. */
void *varve_local_find(const varve_local *local, varve_entity entity);

/* An insert needs room for one more value, and the page of its slot. Both are false after reporting. */
bool varve_local_reserve(varve_storage *storage, varve_local *local, size_t more);
bool varve_local_reserve_page(varve_storage *storage, varve_local *local, uint32_t page_number);

void varve_local_insert(varve_storage *storage, varve_local *local, varve_entity entity, const void *value);

/* Forgets a value that is there, without destroying it. */
void varve_local_remove(varve_storage *storage, varve_local *local, varve_entity entity);

void varve_local_destroy_values(varve_storage *storage, const varve_local *local);
void varve_local_clear(varve_storage *storage, varve_local *local);
void varve_local_release_reserved(varve_storage *storage, varve_local *local);

/* Reserves a smaller first block if the values would fit one, which compacting then moves them to. */
bool varve_local_reserve_snug(varve_storage *storage, varve_local *local);
void varve_local_compact(varve_storage *storage, varve_local *local);

/* Gives a set another layout. `successor` is an empty set of the new type, in which room for all was
 * reserved, and it is left with no memory. The old values are already dealt with, and these, per slice, take
 * their places. */
void varve_local_relay(varve_storage *storage, varve_local *local, varve_local *successor,
                       const char *const *values);

void varve_local_swap(varve_storage *storage, varve_local *local, varve_storage *other_storage,
                      varve_local *other);
varve_entity varve_local_owner(const varve_local *local, const void *address);

#endif
