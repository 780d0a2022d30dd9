/* The checksum's cache of a wide table. Any sums of cells add up to the same, so it keeps those that suit a
 * game, where rows move all the time and most columns are seldom written.
 *
 *     | a bit per row that moved | varve_wide_cache | columns | entries of chunk 0 | of chunk 1 | ...
 *
 * Columns start in the pool, which has one entry for each row: the sum of its cells in those columns. A row
 * that moves then costs its own cells alone. A write to a pooled column costs the rows of its pages, until
 * such writes add up to the whole table. The column then gets entries of its own, one for each page, or for
 * each row if its cells are digests. An entry with no row is 0.
 *
 * wide_hashes.c lays the cache out and checks it, and wide_rehash.c brings it up to date. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_WIDE_HASHES_H
#define VARVE_SERIALIZE_SNAPSHOT_WIDE_HASHES_H

#include "serialize/snapshot/cell_hash.h"
#include "serialize/snapshot/checksum.h"

typedef enum varve_wide_place {
    VARVE_NOT_HASHED,
    VARVE_POOLED_BYTES, /* its bytes are its encoding, and are short */
    VARVE_POOLED,
    VARVE_BY_PAGE,
    VARVE_BY_ROW,
} varve_wide_place;

typedef struct varve_wide_column {
    uint64_t key; /* the first word of its varve_column_key */
    /* Where its entries begin among a chunk's; or in the pool, how many rows its writes have cost. */
    uint32_t first;
    uint32_t place;
} varve_wide_column;

typedef struct varve_wide_cache {
    uint64_t sum;
    uint64_t unhashed; /* the hashes of the columns that have no cells */
    uint32_t chunk_rows;
    uint32_t chunk_entries;
    bool has_costly_column; /* in the pool */
    varve_wide_column columns[];
} varve_wide_cache;

/* NULL if the table has none. */
static inline varve_wide_cache *varve_wide_cache_of(const varve_table *table) {
    return table->hashes.moved_words > 0
               ? (varve_wide_cache *)(void *)((uint64_t *)table->hashes.block + table->hashes.moved_words)
               : NULL;
}

/* Whether it has a cache with room for every row. */
static inline bool varve_wide_cache_fits(const varve_table *table) {
    return table->hashes.moved_words > 0 && table->rows.count <= table->hashes.row_capacity;
}

/* The pool's come first. */
static inline uint64_t *varve_wide_entries(const varve_table *table, uint32_t ordinal) {
    varve_wide_cache *cache = varve_wide_cache_of(table);
    return (uint64_t *)(void *)(cache->columns + table->column_count) +
           (size_t)ordinal * cache->chunk_entries;
}

static inline bool varve_is_pooled(const varve_wide_column *column) {
    return column->place == VARVE_POOLED_BYTES || column->place == VARVE_POOLED;
}

/* Makes a cache with room for the table's rows, and with no costly column in the pool. Entries are kept if
 * the layout is: otherwise it covers no rows. Without the memory it changes nothing, reports nothing, and is
 * false. */
bool varve_wide_cache_make(varve_storage *storage, varve_table *table);

/* The sum of a column's cells, or its hash if it has none. It reads every row. */
uint64_t varve_wide_column_hash(const varve_storage *storage, const varve_table *table, uint32_t column);

/* The table's part of the checksum. It reads every row unless the cache fits. */
uint64_t varve_wide_table_hash(const varve_storage *storage, const varve_table *table);

/* The first entry or sum that is wrong and not dirty, or NULL. */
const char *varve_wide_hashes_check(const varve_storage *storage, const varve_table *table);

/* ---- wide_rehash.c. What is dirty has been collected. ---- */

void varve_wide_hashes_prefetch(const varve_chunk *chunk);

/* Makes a chunk clean, and perhaps others of its table. */
void varve_wide_hashes_refresh(varve_world *world, const varve_chunk *chunk);

/* Then mends the entry of a value that had ranged writes. */
void varve_wide_hashes_mend(varve_world *world, uint32_t location, uint32_t column, varve_ranges written);

#endif
