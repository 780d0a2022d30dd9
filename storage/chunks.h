/* The memory of tables: getting chunks, and giving them back.
 *
 * A chunk of about the world's chunk size comes from a pool: that of single chunks or, once its table is
 * large, that of stripes. A table's first chunk is never in a stripe. A small first chunk, or one for an
 * outsized or overaligned row, comes from the allocator, and if it is of full size its table keeps it as a
 * spare afterwards. */
#ifndef VARVE_STORAGE_CHUNKS_H
#define VARVE_STORAGE_CHUNKS_H

#include "storage/directory.h"

/* How many chunks of this size a stripe holds; 1 if they are too large for stripes. */
uint32_t varve_stripe_span(size_t chunk_size);

static inline bool varve_table_has_room(const varve_table *table) {
    return table->rows.tail_rows < table->rows.capacity;
}

/* Reserves `more` rows. No value moves, and a table is reserved in at most once before reservations are
 * released.
 */
varve_status varve_table_reserve(varve_storage *storage, varve_table *table, size_t more);

/* Reserves only the table's own lists, for this many chunks. */
bool varve_table_reserve_list(varve_storage *storage, varve_table *table, uint32_t chunk_count);

/* Puts what was reserved to use, when the table has no room. Its only chunk may move, but the old one stays
 * readable until reservations are released. */
void varve_table_make_room(varve_storage *storage, varve_table *table);

/* Gives back the last chunk, which is empty and not the only one. */
void varve_table_drop_tail(varve_storage *storage, varve_table *table);

/* Sets the count of rows, which were reserved if they are more. No row is written or destroyed. */
void varve_table_resize(varve_storage *storage, varve_table *table, uint32_t count);

/* Forgets the rows of a table that has some, and keeps its chunks as reserved until reservations are
 * released. */
void varve_table_rewind(varve_storage *storage, varve_table *table);

void varve_table_release_reserved(varve_storage *storage, varve_table *table);

/* Gives back all chunks and lists, whatever is in them. */
void varve_table_release_chunks(varve_storage *storage, varve_table *table);

/* Its chunks in use, and those that its last stripe still has room for. */
uint32_t varve_table_chunks_spanned(const varve_table *table);
size_t varve_table_spare_bytes(const varve_table *table);

/* Reserves a smaller chunk if the table's rows would fit one, which compacting then moves them to. */
bool varve_table_reserve_snug(varve_storage *storage, varve_table *table);
void varve_chunks_compact(varve_storage *storage);

varve_entity varve_chunks_owner(const varve_storage *storage, const void *address);

#endif
