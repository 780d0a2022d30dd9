/* Allocates and frees the chunks of tables.
 *
 * A table's first block doubles, and its rows move, until it is a stripe of two chunks. After that no row
 * moves: each new stripe is as long as all before it, up to 16 chunks.
 *
 * Stripes, and single chunks of about the world's chunk size, come from a pool for each length. A small first
 * chunk, or a chunk for an oversized or overaligned row, comes straight from the allocator and is in no
 * stripe. If such a chunk is of full size, its table keeps it as a spare when it is freed. */
#ifndef VARVE_STORAGE_CHUNKS_H
#define VARVE_STORAGE_CHUNKS_H

#include "storage/directory.h"

/* How many chunks of this size the longest stripe holds; 1 if they are too large for stripes. */
uint32_t varve_stripe_span(size_t chunk_size);

void varve_chunk_pools_init(varve_storage *storage, size_t chunk_size, bool huge_pages);

static inline bool varve_table_has_room(const varve_table *table) {
    return table->rows.tail_rows < table->rows.capacity;
}

/* Reserves `more` rows, without moving any value. Call it at most once per table before
 * varve_storage_release_reserved. */
varve_status varve_table_reserve(varve_storage *storage, varve_table *table, size_t more);

/* Reserves the table's arrays of chunks and stamps, but no chunk; false after reporting. */
bool varve_table_reserve_list(varve_storage *storage, varve_table *table, uint32_t chunk_count);

/* Moves each only chunk that is reserved to grow to its larger block. That relocates every row's values, so a
 * commit that ends values before it appends rows must call this first. The old blocks stay readable until
 * reservations are released. */
void varve_chunks_grow(varve_storage *storage);

/* Makes room in a table from what was reserved: grows its only chunk, or starts the next if it is full. */
void varve_table_make_room(varve_storage *storage, varve_table *table);

/* Gives back the last chunk, which is empty and not the only one. */
void varve_table_drop_tail(varve_storage *storage, varve_table *table);

/* Sets the number of rows. Any new ones must have been reserved. No row is written or destroyed. */
void varve_table_resize(varve_storage *storage, varve_table *table, uint32_t count);

/* Sets a non-empty table's row count to 0, and keeps its chunks as reserved until reservations are
 * released. */
void varve_table_rewind(varve_storage *storage, varve_table *table);

void varve_table_release_reserved(varve_storage *storage, varve_table *table);

/* Gives back all chunks and lists, whatever is in them. */
void varve_table_release_chunks(varve_storage *storage, varve_table *table);

/* Gives back all that the table's rows do not need, without moving them. */
void varve_table_trim(varve_storage *storage, varve_table *table);

/* The number of chunks in use, plus those that the table's last stripe still has room for. */
uint32_t varve_table_chunks_spanned(const varve_table *table);
size_t varve_table_spare_bytes(const varve_table *table);

/* Reserves a smaller block if the table's rows would fit one. varve_chunks_compact then moves them there. */
bool varve_table_reserve_shrink(varve_storage *storage, varve_table *table);
void varve_chunks_compact(varve_storage *storage);

/* Returns the entity whose component value contains this address, or 0. */
varve_entity varve_chunks_owner(const varve_storage *storage, const void *address);

#endif
