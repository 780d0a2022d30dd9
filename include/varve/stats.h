/* Where the memory is. Sizes are what was asked of the allocator. */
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

    /** All that the world and its snapshots hold, but for what live values and hooks own. */
    size_t total_bytes;
    size_t chunk_bytes;    /**< of the total: chunks in use, and any that came in one block with them */
    size_t spare_bytes;    /**< of the total: free chunks and index pages, kept for reuse until a compact */
    size_t index_bytes;    /**< of the total: the entity index and hierarchy links */
    size_t snapshot_bytes; /**< of the total: snapshots, counting what they share once */
} varve_world_stats;

typedef struct varve_table_stats {
    const varve_component *components; /**< by name; good until the next structural change */
    size_t component_count;
    size_t entity_count;
    size_t chunk_count;
    size_t rows_per_chunk;
    size_t chunk_bytes; /**< of all its chunks, and any that came in one block with the last */
    size_t used_bytes;  /**< of those: handles and values */
} varve_table_stats;

typedef struct varve_snapshot_stats {
    size_t entity_count;
    size_t table_count;
    size_t data_bytes;      /**< the handles, values and index that it stands for */
    size_t copied_bytes;    /**< of those: what taking it had to copy; the rest is shared */
    size_t allocated_bytes; /**< what taking it added to snapshot_bytes */
} varve_snapshot_stats;

/** Counts what a world holds, in time linear in the number of tables. */
VARVE_API varve_world_stats varve_world_measure(const varve_world *world);

/** Lists the tables in iteration order, empty ones too, and returns how many there are. */
VARVE_API size_t varve_tables_measure(const varve_world *world, varve_table_stats *out, size_t capacity);

/** What a snapshot stands for, and what taking it cost. Constant time. */
VARVE_API varve_snapshot_stats varve_snapshot_measure(const varve_snapshot *snapshot);

VARVE_END_DECLARATIONS

#endif
