/* A hash table that grows a piece at a time, so that no insert takes time for all of its entries.
 *
 * It is a list of segments, each a small table with linear probing that is about half full at most. One hash
 * of a key chooses its segment, and another its place there. For every few hundred entries that the table
 * gains, the next segment in turn is split in two by one more bit, which is called linear hashing.
 *
 * An entry starts with its 64-bit key, and is zero while it is free. Keys may repeat. The table does not
 * store the size of an entry: each call is given it, so that the inline ones compile to fixed offsets. */
#ifndef VARVE_STORAGE_BASE_HASH_TABLE_H
#define VARVE_STORAGE_BASE_HASH_TABLE_H

#include "storage/base/memory.h"

typedef struct varve_segment {
    /* A byte of each entry's hash, or 0 if it is free. A search for an absent key reads only these. The
     * entries follow, in the same block. */
    uint8_t *tags;
    uint32_t capacity; /* a power of two */
    uint32_t count;
} varve_segment;

/* Zero is an empty table. */
typedef struct varve_hash_table {
    size_t count;
    varve_segment only;      /* until the first split */
    varve_segment *segments; /* after it, with room for `mask` + 1 */
    uint32_t mask;           /* one less than a power of two */
    uint32_t splits;         /* one less than the count of segments */
    uint32_t latest;         /* the segment of the latest insert, which alone may be over half full */
    bool is_whole;           /* it never splits */
} varve_hash_table;

/* Makes room for `more` inserts; false after reporting. To make room for several, the table becomes one
 * segment for good, so that is for work that takes time for all of them anyway. */
bool varve_hash_table_reserve(varve_memory *memory, varve_hash_table *table, size_t size, size_t more,
                              const char *purpose);
/* Returns a new entry with this key, and zeros after it. */
void *varve_hash_table_insert(varve_hash_table *table, size_t size, uint64_t key);
/* A later entry may move into its place. */
void varve_hash_table_remove(varve_hash_table *table, size_t size, void *entry);
void varve_hash_table_discard(varve_memory *memory, varve_hash_table *table, size_t size);

/* Frees the room of a table that is mostly empty. Without memory for that, it does nothing and reports
 * nothing. */
void varve_hash_table_shrink(varve_memory *memory, varve_hash_table *table, size_t size);

/* Goes through the entries, in no particular order: returns the first from the cursor on, or NULL. Start with
 * *cursor at 0. Unless you remove the entry, call varve_hash_table_step before seeking again. */
void *varve_hash_table_seek(const varve_hash_table *table, size_t size, size_t *cursor);

static inline void varve_hash_table_step(const varve_hash_table *table, size_t *cursor) {
    *cursor += (size_t)table->splits + 1;
}

static inline uint64_t varve_spread_key(uint64_t key) {
    return key * 0x9e3779b97f4a7c15U;
}

static inline uint8_t varve_key_tag(uint64_t key) {
    return (uint8_t)(varve_spread_key(key) >> 24 | 1);
}

/* Mixed once more, or the keys of a segment would be evenly spaced, and crowd around a few places. */
static inline uint32_t varve_segment_bits(uint64_t key) {
    const uint64_t spread = varve_spread_key(key);
    return (uint32_t)(varve_spread_key(spread ^ spread >> 32) >> 32);
}

static inline uint32_t varve_segment_number(const varve_hash_table *table, uint64_t key) {
    const uint32_t number = varve_segment_bits(key) & table->mask;
    return number <= table->splits ? number : number & table->mask >> 1;
}

static inline const varve_segment *varve_segment_of(const varve_hash_table *table, uint64_t key) {
    return table->segments ? &table->segments[varve_segment_number(table, key)] : &table->only;
}

/* Where the search for a key starts. */
static inline size_t varve_segment_home(const varve_segment *segment, uint64_t key) {
    return (size_t)((varve_spread_key(key) >> 32) * segment->capacity >> 32);
}

static inline uint64_t *varve_segment_entry(const varve_segment *segment, size_t size, size_t place) {
    return (uint64_t *)(void *)(segment->tags + segment->capacity + place * size);
}

/* The next entry with this key, or NULL. Start with *probe at 0. */
static inline void *varve_hash_table_next(const varve_hash_table *table, size_t size, uint64_t key,
                                          size_t *probe) {
    if (table->count == 0) {
        return NULL;
    }
    const varve_segment *segment = varve_segment_of(table, key);
    for (const size_t home = varve_segment_home(segment, key);;) {
        const size_t place = (home + (*probe)++) & (segment->capacity - 1);
        if (segment->tags[place] == 0) {
            return NULL;
        }
        if (segment->tags[place] == varve_key_tag(key) && *varve_segment_entry(segment, size, place) == key) {
            return varve_segment_entry(segment, size, place);
        }
    }
}

#endif
