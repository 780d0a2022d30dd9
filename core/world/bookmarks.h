/* Bookmarks: the ticks up to which readers of changes, such as systems, have seen the world.
 *
 * They are no part of the world's state, but a snapshot notes them and a restore puts them back. A reader
 * then sees what it had still to see, and all that was written since, which includes what the restore
 * reverted. Anything else that replaces the world's contents sets them to 0, which sees everything. */
#ifndef VARVE_CORE_WORLD_BOOKMARKS_H
#define VARVE_CORE_WORLD_BOOKMARKS_H

#include "storage/storage.h"

typedef struct varve_bookmark {
    varve_tick seen;
    varve_tick opened; /* 0 if it is free */
} varve_bookmark;

typedef VARVE_VECTOR(varve_bookmark) varve_bookmarks;

/* Gives the number of a new bookmark, which has seen nothing; false after reporting. */
bool varve_bookmark_open(varve_storage *storage, varve_bookmarks *bookmarks, size_t *number);
void varve_bookmark_close(varve_bookmarks *bookmarks, size_t number);

/* Puts back what `count` bookmarks were. Any that was opened since has seen nothing. */
void varve_bookmarks_restore(varve_bookmarks *bookmarks, const varve_bookmark *saved, size_t count);

#endif
