/* A table holds the entities of one archetype, in chunks.
 *
 *     chunk:  | handles | column 1 | column 2 | ...      each aligned to a cache line or more
 *
 * Column 0 is the handles, and the components follow in the order of their names. A tag is a column with no
 * bytes, so it has stamps but takes no room. Rows are dense: removal moves the last row into the hole, so
 * every chunk but the last is full. A table's only chunk starts small and doubles until it is of full size;
 * the offsets of the columns change with it, and are the same in all chunks of a table.
 *
 * The chunks of a table that has several lie in stripes, where each column is contiguous across the chunks. A
 * processor takes up to a microsecond to pick up a new stream from memory, and prefetching does not hide it.
 *
 *     stripe: | handles of 2 to 16 chunks | column 1 of those chunks | ...
 *
 * A chunk's `ordinal` is its position in its table, and its `number` is its position in the directory.
 *
 * This file finds tables and lays them out. chunks.h allocates their memory, and rows.h edits their rows. */
#ifndef VARVE_STORAGE_TABLE_H
#define VARVE_STORAGE_TABLE_H

#include "storage/archetype.h"
#include "storage/table_list.h"

#include <assert.h>

typedef struct varve_storage varve_storage;

enum {
    VARVE_EDGE_COUNT = 4
};

/* A cache of archetype graph edges: tables with one plain component more or fewer, at id %
 * VARVE_EDGE_COUNT. */
typedef struct varve_edges {
    uint32_t keys[VARVE_EDGE_COUNT];
    varve_table *tables[VARVE_EDGE_COUNT];
} varve_edges;

/* A table's own copy of where a chunk lies; see varve_chunk. */
typedef struct varve_table_chunk {
    char *block;
    uint32_t number;
    uint16_t first_row;
    uint8_t span;
} varve_table_chunk;

/* A table's entities: all that a swap exchanges. */
typedef struct varve_rows {
    uint32_t count;
    uint16_t capacity;     /* rows per chunk; 0 with no chunk */
    uint16_t stripes_from; /* the ordinal at which its longest stripes begin; 0 until it has had one */
    uint32_t tail;         /* the number of the last chunk in use */
    uint32_t tail_rows;    /* in that chunk; may be 0, so one row coming and going allocates nothing */
    uint32_t chunk_count;  /* in use */
    uint32_t held_count;   /* chunks in use, plus any reserved after them */
    varve_table_chunk *chunks;
    varve_stamp *stamps; /* per chunk, then per column; one block with `chunks` */
    uint32_t list_capacity;
    uint32_t chunk_bytes; /* of the first chunk */
    char *spare;          /* a free list of full-size chunks that came from no pool */
} varve_rows;

/* A second block for a table's only chunk while that is resized: the new block until the rows have moved, and
 * then the old one until reservations are released. */
typedef struct varve_parked_chunk {
    char *data;
    uint16_t capacity;
    uint8_t span;
    uint32_t bytes; /* per chunk */
} varve_parked_chunk;

/* The checksum's cache for a table. Its block is laid out by the checksum. */
typedef struct varve_table_hashes {
    uint64_t total; /* its part of the storage's sum */
    void *block;
    size_t bytes;
    uint32_t row_count; /* that the block covers */
    uint32_t row_capacity;
    /* Only a wide table has these two. Its block begins with a bit per row: see dirty.h. */
    uint32_t moved_words;
    uint32_t intact_count; /* later rows may have changed with no bit to show it */
} varve_table_hashes;

/* A table's place in the plan of a restore, which is kept here so that planning allocates nothing. */
typedef struct varve_table_resizing {
    varve_table *next;
    uint32_t count; /* of rows afterwards */
    bool is_listed;
    bool loses_entities;
} varve_table_resizing;

/* The hash, types and sizes here repeat the archetype's, to save the hot paths a load. */
struct varve_table {
    uint64_t hash;
    varve_column_layout *columns;
    varve_type **types; /* per column; NULL for the handles */
    uint32_t column_count;
    uint16_t lookup_mask;
    uint8_t page_shift; /* set from full_capacity, so dirty masks stay valid as a chunk grows */
    bool owns;          /* some column's values need destroying */
    uint64_t low_ids;   /* a bit for each of its components whose id is under 64 */
    uint32_t binding;   /* moves whenever its first chunk's columns or stamps may have */
    varve_rows rows;
    struct {
        uint64_t *words;
        size_t count;
    } vacated; /* a bit per row, for snapshots: see dirty.h */
    varve_edges edges;

    varve_archetype *archetype;
    uint32_t full_capacity;
    uint32_t full_bytes;
    uint32_t align;
    bool tracks_rows;  /* some column does */
    bool doomed;       /* marked for the operation under way to destroy */
    bool has_reserved; /* on the storage's list of tables with something reserved */
    bool is_wanted;    /* it was freed for being idle, and made again; see core/world/reclaim.h */
    uint64_t number;   /* how many tables were linked before it */
    varve_table *next_reserved;
    varve_parked_chunk parked;

    varve_table_hashes hashes;
    varve_table_resizing restoring;

    /* By id, with linear probing, and always an empty entry. Aligned so that none lies across cache lines. */
    _Alignas(VARVE_PLAIN_ALIGN) varve_column_layout lookup[];
};

static inline uint64_t varve_low_id_bit(uint32_t id) {
    return id < 64 ? (uint64_t)1 << id : 0;
}

static inline varve_table *varve_table_of(const varve_chunk *chunk) {
    return (varve_table *)(void *)((char *)chunk->lookup - offsetof(varve_table, lookup));
}

static inline const varve_column_layout *varve_table_column(const varve_table *table, uint32_t id) {
    return varve_detail_find(table->lookup, table->lookup_mask, id);
}

static inline bool varve_table_has(const varve_table *table, uint32_t id) {
    return varve_table_column(table, id)->id != 0;
}

/* Its components by name: one fewer than its columns. */
static inline const varve_component *varve_table_components(const varve_table *table) {
    return (const varve_component *)(const void *)(table->columns + table->column_count);
}

/* How many of `count` rows lie in the chunk at this ordinal. */
static inline uint32_t varve_rows_in_chunk(uint32_t count, uint32_t full_capacity, uint32_t ordinal) {
    const uint64_t before = (uint64_t)ordinal * full_capacity;
    return count > before ? (uint32_t)VARVE_MIN(count - before, full_capacity) : 0;
}

static inline uint32_t varve_table_chunk_rows(const varve_table *table, uint32_t ordinal) {
    return varve_rows_in_chunk(table->rows.count, table->rows.capacity, ordinal);
}

static inline char *varve_table_values(const varve_table *table, uint32_t ordinal,
                                       const varve_column_layout *column) {
    assert(ordinal < table->rows.held_count);
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    return chunk->block + (size_t)column->offset * chunk->span + (size_t)chunk->first_row * column->size;
}

static inline const varve_entity *varve_table_entities(const varve_table *table, uint32_t ordinal) {
    assert(ordinal < table->rows.held_count);
    const varve_table_chunk *chunk = &table->rows.chunks[ordinal];
    return (const varve_entity *)(const void *)chunk->block + chunk->first_row;
}

/* `row` counts from the start of the table, not of a chunk. */
static inline char *varve_table_cell(const varve_table *table, const varve_column_layout *column,
                                     uint32_t row) {
    return varve_table_values(table, row / table->full_capacity, column) +
           (size_t)(row % table->full_capacity) * column->size;
}

/* The chunks that hold rows. */
static inline uint32_t varve_table_filled_chunks(const varve_table *table) {
    return table->rows.chunk_count - (table->rows.chunk_count > 0 && table->rows.tail_rows == 0);
}

/* The table of exactly these registered components, given once each in any order, or NULL. */
varve_table *varve_table_find(const varve_storage *storage, const varve_component *components, size_t count);

/* The table whose components have the names of an archetype's, which may be another world's; or NULL. */
varve_table *varve_archetype_table(const varve_storage *storage, const varve_archetype *archetype);

static inline uint64_t varve_edge_key(uint32_t id, bool adds) {
    return (uint64_t)id << 1 | adds;
}

/* Finds the table that `table` becomes when a component is added or removed, and caches the edge. NULL if
 * that table does not exist yet, or the component is not plain. varve_table_edge tries the cache first. */
varve_table *varve_table_find_edge(const varve_storage *storage, varve_table *table, uint32_t id, bool adds);

static inline varve_table *varve_table_edge(const varve_storage *storage, varve_table *table, uint32_t id,
                                            bool adds) {
    return VARVE_LIKELY(table->edges.keys[id % VARVE_EDGE_COUNT] == varve_edge_key(id, adds))
               ? table->edges.tables[id % VARVE_EDGE_COUNT]
               : varve_table_find_edge(storage, table, id, adds);
}

/* Creates a table that does not exist yet, and reserves room for it in the storage's lists. The caller must
 * then link it or discard it. */
varve_status varve_table_create(varve_storage *storage, const varve_component *components, size_t count,
                                varve_table **created);
void varve_table_link(varve_storage *storage, varve_table *table);
void varve_table_discard(varve_storage *storage, varve_table *table);

/* Subtracts the table's hashes from the checksum. It is needed when no dirty chunk is left to show that the
 * rows have gone. */
void varve_table_forget_hashes(varve_storage *storage, varve_table *table);

/* Unlinks and discards a table that has no rows and that no query lists. It has the component `id`, whose
 * other tables must go too before an edge is followed. */
void varve_table_drop(varve_storage *storage, varve_table *table, uint32_t id);

/* Unlinks and discards the tables that are marked `doomed`, which have no rows and which no query lists. It
 * takes time for every table and type. */
void varve_tables_sweep(varve_storage *storage);

/* The bytes of a chunk with this many rows. */
uint32_t varve_table_measure(const varve_table *table, uint32_t capacity);

/* Sets the columns' offsets for chunks of this many rows. If `to` is not NULL, it also copies the rows of the
 * table's only chunk into that block, in the new layout. */
void varve_table_lay_out(varve_table *table, uint32_t capacity, const varve_parked_chunk *to);

#endif
