/* Bookmarks: for each reader of changes, such as a system, the tick up to which it has seen the world.
 *
 * They are not simulation state, but a snapshot saves them and a restore puts them back. A reader then sees
 * the changes that it had not seen when the snapshot was taken, and every later write, including the
 * restore's own. Any other replacement of the world's contents sets them to 0, so that readers see
 * everything. */
#ifndef VARVE_CORE_WORLD_BOOKMARKS_H
#define VARVE_CORE_WORLD_BOOKMARKS_H

#include "storage/storage.h"

typedef struct varve_bookmark {
    varve_tick seen;
    varve_tick opened; /* the tick at which it was opened, or 0 if it is free */
} varve_bookmark;

/* A vector, which also knows where to look for a free bookmark. */
typedef struct varve_bookmarks {
    varve_bookmark *items;
    size_t count;
    size_t capacity;
    size_t open_count;
    size_t lowest_free; /* none below it is free */
} varve_bookmarks;

/* Gives the number of a new bookmark, which has seen nothing; false after reporting. */
bool varve_bookmark_open(varve_storage *storage, varve_bookmarks *bookmarks, size_t *number);
void varve_bookmark_close(varve_bookmarks *bookmarks, size_t number);

/* Restores the bookmarks from a saved list. One that was opened after the save is set to 0. */
void varve_bookmarks_restore(varve_bookmarks *bookmarks, const varve_bookmark *saved, size_t count);

#endif
