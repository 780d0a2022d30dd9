/* The checksum. It is a sum of hashes of parts, each keyed by what it is, so parts can be cached and come in
 * any order. (a, b) is XXH3 of two numbers, and digest.h says what a digest is.
 *
 *     column   = sum over runs of rows of (run number, digest of the values)
 *     table    = (handles' column, sum over components of (hash of the name, column))
 *     resource = (hash of the name, (a key, digest of the value))
 *     sparse   = for 64 slots: ((hash of the name, word number), (which slots have it, digest of the values))
 *     page     = for 4,096 slots: their links, and the generations that the dead ones issue next
 *
 * Runs are of the table's rows, not of its chunks, so chunk size plays no part. A run is 256 rows, or as many
 * fewer as keep it within 8 KiB. A value with strings or lists has no bound, and is a run by itself.
 *
 * A row that moves costs a run of every column. So a wide table, which has five or more hashed components, is
 * hashed by the cell, as cell_hash.h has it. XXH3 over long runs is faster where whole columns change.
 *
 *     wide table = (count of rows, sum of its cells and of (hash of the name, 0) for each other component)
 *
 * The world keeps a running total, which checksum.c mends from what is dirty. table_hashes.c caches the runs,
 * wide_hashes.h the cells, and value_hashes.c the pages of long arrays. saved_checksum.c works the same sum
 * out for a snapshot. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_CHECKSUM_H
#define VARVE_SERIALIZE_SNAPSHOT_CHECKSUM_H

#include "core/world/id_types.h"
#include "core/world/world.h"
#include "serialize/snapshot/digest.h"
#include "storage/base/hash.h"

/* ---- What it is. A type is NULL for handles. ---- */

static inline bool varve_is_hashed(const varve_type *type) {
    return !type || (type->shape.encoded_limit > 0 && !(type->desc.flags & VARVE_UNHASHED));
}

/* row >> this is the row's run. */
static inline uint32_t varve_run_shift(const varve_type *type) {
    const size_t rows =
        VARVE_VALUE_PAGE / (type ? VARVE_MAX(type->shape.encoded_limit, 1) : sizeof(varve_entity));
    return rows > 1 ? VARVE_MIN(varve_highest_bit(rows), 8) : 0;
}

static inline uint32_t varve_run_count(uint32_t rows, uint32_t shift) {
    return (uint32_t)(((uint64_t)rows + (1U << shift) - 1) >> shift);
}

static inline bool varve_is_wide(const varve_archetype *archetype) {
    uint32_t hashed = 0;
    for (uint32_t i = 1; i < archetype->layout.column_count; i++) {
        hashed += varve_is_hashed(archetype->types[i]);
    }
    return hashed >= 5;
}

static inline uint64_t varve_wide_hash_of(uint32_t rows, uint64_t sum) {
    return rows > 0 ? varve_hash_pair(rows, sum) : 0;
}

static inline uint64_t varve_column_hash(const varve_type *type, uint64_t sum_of_runs) {
    return type ? varve_hash_pair(type->name_hash, sum_of_runs) : sum_of_runs;
}

/* Whether the digest of a sparse word is the sum of (slot, digest of the value), and not that of one stream.
 */
static inline bool varve_is_hashed_alone(const varve_type *type) {
    return type->is_boxed || varve_run_shift(type) == 0;
}

/* `digest` is 0 unless the type is hashed. */
static inline uint64_t varve_word_hash(const varve_type *type, uint32_t number, uint64_t present,
                                       uint64_t digest) {
    return present && !varve_type_is_id(type)
               ? varve_hash_pair(varve_hash_pair(type->name_hash, number), varve_hash_pair(present, digest))
               : 0;
}

/* `digest` is ignored unless the type is hashed. */
uint64_t varve_resource_hash(const varve_type *type, uint64_t digest);

/* Both are 0 for a page that has never been used, and take NULL for one that has no such memory. */
uint64_t varve_links_hash(const varve_links *links, uint32_t page_number);
uint64_t varve_future_hash(const varve_record *records, uint64_t floor, uint64_t groups,
                           uint32_t page_number);

/* The checksum that goes with a sum. */
uint64_t varve_checksum_of(uint64_t sum);

/* varve_checksum for a call that has just taken a snapshot. It asks for no external state, and cannot fail.
 */
uint64_t varve_checksum_as_saved(varve_world *world, uint32_t flags);

/* ---- table_hashes.c ---- */

/* Brings the tables' part of the total up to date. What is dirty has been collected. */
void varve_table_hashes_refresh(varve_world *world);

/* Then mends the run of a value that had ranged writes. */
void varve_table_hashes_mend(varve_world *world, uint32_t location, uint32_t id, varve_ranges written);

/* A column's hash, once the total is up to date. In a wide table it reads every row. */
uint64_t varve_table_column_hash(const varve_storage *storage, const varve_table *table, uint32_t column);

/* The first cached hash that is wrong and not dirty, or NULL. */
const char *varve_table_hashes_check(const varve_storage *storage);

/* ---- sparse_hashes.c ---- */

/* Brings the cached pages of a value that had ranged writes up to date. Do that first. */
void varve_sparse_hashes_mend(varve_world *world, const varve_sparse_set *sparse, uint32_t slot,
                              varve_ranges written);

/* Brings the sparse sets' part of the total up to date. What is dirty has been collected. */
void varve_sparse_hashes_refresh(varve_world *world);

/* A set's part of the total, once that is up to date. The set may be NULL. */
uint64_t varve_sparse_set_hash(const varve_sparse_set *sparse);

/* The first cached hash that is wrong and not dirty, or NULL. */
const char *varve_sparse_hashes_check(const varve_storage *storage);

/* ---- value_hashes.c ---- */

/* varve_value_digest for a component, or with entity 0 a resource, through a cache of its pages if it has
 * long arrays. `tick` is when it was last written. */
uint64_t varve_cached_value_digest(varve_world *world, const varve_type *type, varve_entity entity,
                                   const char *value, varve_tick tick, varve_ranges written);

void varve_forget_value_hashes(varve_world *world);

/* Whether there is such a cache, so that ranged writes are worth logging. */
bool varve_has_value_hashes(const varve_world *world);

#endif
