/* Shortcuts: for a common component, an array from chunk number to the component's column in that chunk.
 *
 * A lookup by handle stalls on a cache miss for the entity's record, and the processor overlaps only as many
 * lookups as fit its out-of-order window. A shortcut needs a third of the dependent instructions that going
 * through the chunk and its table's lookup does, so more lookups overlap.
 *
 * Shortcuts are a cache: a component may have none, and a NULL place only means that the full lookup is
 * needed. Each shortcut has a place for every number in the directory. */
#ifndef VARVE_STORAGE_SHORTCUTS_H
#define VARVE_STORAGE_SHORTCUTS_H

#include "storage/storage.h"

enum {
    VARVE_SHORTCUT_ROWS = 256 /* a table's components get shortcuts once it has this many rows */
};

/* What a shortcut holds for this column. */
varve_column_place varve_shortcut_place(const varve_chunk *chunk, const varve_column_layout *column);

/* Makes a shortcut for each of the table's components whose entry in the world's head is free; false after
 * reporting. */
bool varve_shortcuts_open(varve_storage *storage, const varve_table *table);

/* Gives every shortcut room for this many chunk numbers; false after reporting. */
bool varve_shortcuts_reserve(varve_storage *storage, size_t count);

/* Writes the places of a chunk that has just been entered in the directory, or clears them as it leaves. */
void varve_shortcuts_bind(varve_storage *storage, const varve_table *table, uint32_t number);
void varve_shortcuts_unbind(varve_storage *storage, const varve_table *table, uint32_t number);

/* Frees their places past this many numbers, if those are most of them. */
void varve_shortcuts_shrink(varve_storage *storage, size_t count);

void varve_shortcuts_discard(varve_storage *storage);
void varve_shortcuts_swap(varve_storage *storage, varve_storage *other);

/* ---- For growing one at a time ---- */

/* For each chunk. A shortcut's two arrays are one block. */
enum {
    VARVE_PLACE_BYTES = sizeof(varve_column_place) + sizeof(char *)
};

/* A shortcut that lacks room for this many chunks, or NULL. */
varve_shortcut *varve_shortcuts_find_short(varve_storage *storage, size_t count);

/* Moves a shortcut into a block of zeros, which it takes over. */
void varve_shortcut_move(varve_memory *memory, varve_shortcut *shortcut, void *block, size_t capacity);

#endif
