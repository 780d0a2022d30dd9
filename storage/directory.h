/* The chunk directory: an array from chunk number to chunk. Index records refer to chunks by number, so when
 * a chunk moves in memory or to another table, only its entry here changes. */
#ifndef VARVE_STORAGE_DIRECTORY_H
#define VARVE_STORAGE_DIRECTORY_H

#include "storage/storage.h"

enum {
    VARVE_MAX_CHUNKS = (1 << (32 - VARVE_ROW_BITS)) - 1
};

/* Lengthens the directory to `count` numbers; false after reporting. */
bool varve_directory_reserve(varve_storage *storage, size_t count);

/* Drops the unused numbers at the directory's end, but keeps `least` numbers. */
void varve_directory_trim(varve_storage *storage, size_t least);

/* Empties the directory of a storage that has no chunks, which then holds no memory. */
void varve_directory_reset(varve_storage *storage);

/* Gives a chunk another number, which is within the directory. If a chunk already has that number, the two
 * swap numbers. Index records are not updated. */
void varve_chunk_renumber(varve_storage *storage, varve_table *table, uint32_t ordinal, uint32_t number);

/* These two write the directory entry of one chunk, or of all a table's chunks. */
void varve_chunk_bind(varve_storage *storage, varve_table *table, uint32_t ordinal);
void varve_table_bind(varve_storage *storage, varve_table *table);

/* Frees a chunk's number. */
void varve_chunk_unbind(varve_storage *storage, const varve_table *table, uint32_t number);

#endif
