/* A local component's values: a sparse set beside the tables, so that having one moves no row.
 *
 * Values and their entities are dense arrays in one block, and pages of slots lead into them. */
#ifndef VARVE_STORAGE_LOCAL_H
#define VARVE_STORAGE_LOCAL_H

#include "storage/type.h"

typedef struct varve_storage varve_storage;

typedef struct varve_local_block {
    char *values;
    varve_entity *entities;
    size_t capacity;
} varve_local_block;

typedef struct varve_local {
    const varve_type *type;
    size_t count;
    varve_local_block block;
    varve_local_block parked;       /* reserved and not yet used, or outgrown and not yet freed */
    VARVE_VECTOR(uint32_t *) pages; /* per slot: its place in the block plus one, or 0 */
} varve_local;

/* The value of exactly this handle, or NULL. */
void *varve_local_find(const varve_local *local, varve_entity entity);

/* An insert needs room for one more value, and the page of its slot. Both are false after reporting. */
bool varve_local_reserve(varve_storage *storage, varve_local *local, size_t more);
bool varve_local_reserve_page(varve_storage *storage, varve_local *local, uint32_t page_number);

void varve_local_insert(varve_storage *storage, varve_local *local, varve_entity entity, const void *value);

/* Forgets a value that is there, without destroying it. */
void varve_local_remove(varve_storage *storage, varve_local *local, varve_entity entity);

void varve_local_clear(varve_storage *storage, varve_local *local);
void varve_local_settle(varve_storage *storage, varve_local *local);

/* Reserves a smaller block if the values would fit one, which compacting then moves them to. */
bool varve_local_reserve_snug(varve_storage *storage, varve_local *local);
void varve_local_compact(varve_storage *storage, varve_local *local);

/* Gives a set another layout. `successor` is an empty set of the new type, in which room for all was
 * reserved. The old values are already dealt with, and these take their places. */
void varve_local_relay(varve_storage *storage, varve_local *local, varve_local *successor,
                       const void *values);

void varve_local_swap(varve_storage *storage, varve_local *local, varve_storage *other_storage,
                      varve_local *other);
varve_entity varve_local_owner(const varve_local *local, const void *address);

#endif
