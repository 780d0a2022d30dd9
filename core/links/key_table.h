/* A key table: the 64-bit keys of each slot, and the slots under each key in rising order.
 *
 * A hash table leads from a key to its slots, which lie in a sorted array, so listing them costs about what
 * reading them does. A long array is split into runs, which bounds what an insertion moves. Each slot also
 * keeps its keys, so they can be replaced without knowing the old ones. */
#ifndef VARVE_CORE_LINKS_KEY_TABLE_H
#define VARVE_CORE_LINKS_KEY_TABLE_H

#include "core/links/slot_list.h"
#include "storage/base/hash_table.h"

typedef struct varve_slot_keys varve_slot_keys;

/* Zero is an empty table. */
typedef struct varve_key_table {
    varve_hash_table keys;                 /* one entry for each different key */
    VARVE_VECTOR(varve_slot_keys *) pages; /* by slot; some are NULL */
    varve_heap heap;                       /* for the arrays of slots and of keys */
} varve_key_table;

void varve_key_table_discard(varve_memory *memory, varve_key_table *table);

/* Replaces a slot's keys, which may repeat. False after reporting, and then the table must be discarded. */
bool varve_key_table_set(varve_memory *memory, varve_key_table *table, uint32_t slot, const uint64_t *keys,
                         size_t count);

/* Replacing a slot's keys takes three dependent loads, which are random to the cache. To overlap those of
 * many slots, prefetch one step for all of them before the next. The last two steps read the first old key
 * and `key`. */
typedef enum varve_key_step {
    VARVE_STEP_TO_KEYS,
    VARVE_STEP_TO_ENTRIES,
    VARVE_STEP_TO_SLOTS
} varve_key_step;
void varve_key_table_prefetch(const varve_key_table *table, varve_key_step step, uint32_t slot, uint64_t key);

/* Takes away all of a slot's keys. */
void varve_key_table_remove(varve_memory *memory, varve_key_table *table, uint32_t slot);

/* Whether a slot has exactly these keys, in this order. */
bool varve_key_table_holds(const varve_key_table *table, uint32_t slot, const uint64_t *keys, size_t count);

/* The slots that have a key, each as often as it has it; or NULL. */
const varve_slot_list *varve_key_table_slots(const varve_key_table *table, uint64_t key);

/* Steps through the keys, in no particular order. Start with *at at 0. False at the end. */
bool varve_key_table_next_key(const varve_key_table *table, size_t *at, uint64_t *key);

/* The first invariant that does not hold, or NULL. */
const char *varve_key_table_check(const varve_key_table *table);

#endif
