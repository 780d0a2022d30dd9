/* Memory statistics. Sizes are the bytes requested from the allocator. */
#ifndef VARVE_STATS_H
#define VARVE_STATS_H

#include <varve/base.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_world_stats {
    size_t entity_count;
    size_t component_type_count;
    size_t table_count;
    size_t chunk_count;
    size_t query_count;
    size_t snapshot_count; /**< of this world, not yet destroyed */

    /** All memory of the world and its snapshots, except what live values and hooks own. */
    size_t total_bytes;
    size_t chunk_bytes;    /**< of the total: chunks in use, and the unused rest of their stripes */
    size_t spare_bytes;    /**< of the total: free chunks and index pages, kept for reuse */
    size_t index_bytes;    /**< of the total: the entity index and hierarchy links */
    size_t snapshot_bytes; /**< of the total: snapshots, counting what they share once */
    size_t sparse_bytes;   /**< of the total: sparse and local components, and the switches of toggles */
} varve_world_stats;

typedef struct varve_table_stats {
    const varve_component *components; /**< sorted by name; valid until the next structural change */
    size_t component_count;
    size_t entity_count;
    size_t chunk_count;
    size_t rows_per_chunk;
    size_t chunk_bytes; /**< all its chunks, and the unused rest of its last stripe */
    size_t used_bytes;  /**< of chunk_bytes: what handles and values occupy */
} varve_table_stats;

typedef struct varve_snapshot_stats {
    size_t entity_count;
    size_t table_count;
    size_t data_bytes;      /**< the size of the handles, values and index that it represents */
    size_t copied_bytes;    /**< of data_bytes: what was copied; the rest is shared copy-on-write */
    size_t allocated_bytes; /**< what taking it added to snapshot_bytes */
} varve_snapshot_stats;

/** Returns a world's counts and memory use, in time linear in the number of tables. */
VARVE_API varve_world_stats varve_world_measure(const varve_world *world);

/** Fills `out` with the statistics of up to `capacity` tables in iteration order, empty ones included.
 * Returns the number of tables, which may be more than `capacity`. */
VARVE_API size_t varve_tables_measure(const varve_world *world, varve_table_stats *out, size_t capacity);

/** Returns the size of a snapshot's state, and how much taking it copied and allocated. Constant time. */
VARVE_API varve_snapshot_stats varve_snapshot_measure(const varve_snapshot *snapshot);

VARVE_END_DECLARATIONS

#endif
