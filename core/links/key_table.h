/* A key table: the 64-bit keys of each slot, and the slots under each key in rising order.
 *
 * There is an entry for each key of each slot. A slot's entries form a list, so they can be replaced without
 * knowing the old keys. Each bucket of the hash table is a treap, ordered by key and then by slot: a step
 * costs one probe for a unique key, and the logarithm of their number when slots share one. */
#ifndef VARVE_CORE_LINKS_KEY_TABLE_H
#define VARVE_CORE_LINKS_KEY_TABLE_H

#include "storage/base/memory.h"

typedef struct varve_key_entry varve_key_entry;

/* Zero is an empty table. Entries go by number, and 0 is none. */
typedef struct varve_key_table {
    varve_key_entry *entries;
    uint32_t *buckets;              /* the root of each treap; one block with the entries */
    uint32_t capacity;              /* of both: a power of two */
    uint32_t count;                 /* of entries in use */
    uint32_t first_free;            /* the others form a list */
    VARVE_VECTOR(uint32_t *) pages; /* each slot's first entry, by page of the entity index; some are NULL */
} varve_key_table;

void varve_key_table_discard(varve_memory *memory, varve_key_table *table);

/* Replaces a slot's keys, which may repeat. False after reporting, with nothing changed. */
bool varve_key_table_set(varve_memory *memory, varve_key_table *table, uint32_t slot, const uint64_t *keys,
                         size_t count);

/* Takes away all of a slot's keys. */
void varve_key_table_remove(varve_key_table *table, uint32_t slot);

/* Whether a slot has exactly these keys, in this order. */
bool varve_key_table_holds(const varve_key_table *table, uint32_t slot, const uint64_t *keys, size_t count);

/* The lowest slot above `after` that has this key, or 0. */
uint32_t varve_key_table_next(const varve_key_table *table, uint64_t key, uint32_t after);

/* The first invariant that does not hold, or NULL. */
const char *varve_key_table_check(const varve_key_table *table);

#endif
