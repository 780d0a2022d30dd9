/* Shortcuts: for a component that many entities have, where its column lies in every chunk, by chunk number.
 *
 * A lookup by handle waits on a cache miss for the entity's record, and the processor overlaps only as many
 * lookups as fit its window of waiting instructions. A shortcut leaves a third as many of them to wait as the
 * way through the chunk and its table's lookup does.
 *
 * They are a cache: a component may have none, and a place that is NULL says only to go the long way.
 * Each has a place for every number in the directory. */
#ifndef VARVE_STORAGE_SHORTCUTS_H
#define VARVE_STORAGE_SHORTCUTS_H

#include "storage/storage.h"

enum {
    VARVE_SHORTCUT_ROWS = 256 /* a table of this many rows earns them for its components */
};

/* Makes one for each of the table's components whose entry in the head is free; false after reporting. */
bool varve_shortcuts_open(varve_storage *storage, const varve_table *table);

/* Gives them all room for this many chunk numbers; false after reporting. */
bool varve_shortcuts_reserve(varve_storage *storage, size_t count);

/* Writes the places of a chunk that has just been entered in the directory, or clears them as it leaves. */
void varve_shortcuts_bind(varve_storage *storage, const varve_table *table, uint32_t number);
void varve_shortcuts_unbind(varve_storage *storage, const varve_table *table, uint32_t number);

void varve_shortcuts_discard(varve_storage *storage);
void varve_shortcuts_swap(varve_storage *storage, varve_storage *other);

#endif
