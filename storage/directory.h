/* The directory of chunks. An index record names a chunk by number, so a chunk can move in memory, or to
 * another table, and only its entry here changes. */
#ifndef VARVE_STORAGE_DIRECTORY_H
#define VARVE_STORAGE_DIRECTORY_H

#include "storage/storage.h"

enum {
    VARVE_MAX_CHUNKS = (1 << (32 - VARVE_ROW_BITS)) - 1
};

/* Lengthens the directory to `count` numbers; false after reporting. */
bool varve_directory_reserve(varve_storage *storage, size_t count);

/* Empties the directory of a storage that has no chunks, which then holds no memory. */
void varve_directory_reset(varve_storage *storage);

/* Gives a chunk a number within the directory. A chunk that had that number gets this one's old number. No
 * index record is changed. */
void varve_chunk_renumber(varve_storage *storage, varve_table *table, uint32_t ordinal, uint32_t number);

/* Writes the entry of one chunk, or of all that a table has. */
void varve_chunk_bind(varve_storage *storage, varve_table *table, uint32_t ordinal);
void varve_table_bind(varve_storage *storage, varve_table *table);

/* Frees a chunk's number. */
void varve_chunk_unbind(varve_storage *storage, const varve_table *table, uint32_t number);

#endif
