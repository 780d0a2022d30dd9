#include "core/world/bookmarks.h"

bool varve_bookmark_open(varve_storage *storage, varve_bookmarks *bookmarks, size_t *number) {
    size_t free = bookmarks->open_count == bookmarks->count ? bookmarks->count : bookmarks->lowest_free;
    while (free < bookmarks->count && bookmarks->items[free].opened) {
        free++;
    }
    if (!VARVE_RESERVE(&storage->memory, bookmarks, free + 1, "a system")) {
        return false;
    }
    /* Taking a snapshot advances the tick, so `opened` tells this bookmark from a saved one of the same
     * number. */
    bookmarks->items[free] = (varve_bookmark){.opened = storage->head.tick};
    bookmarks->count = VARVE_MAX(bookmarks->count, free + 1);
    bookmarks->open_count++;
    bookmarks->lowest_free = free + 1;
    *number = free;
    return true;
}

void varve_bookmark_close(varve_bookmarks *bookmarks, size_t number) {
    assert(number < bookmarks->count && bookmarks->items[number].opened);
    bookmarks->items[number] = (varve_bookmark){0};
    while (bookmarks->count > 0 && !bookmarks->items[bookmarks->count - 1].opened) {
        bookmarks->count--;
    }
    bookmarks->open_count--;
    bookmarks->lowest_free = VARVE_MIN(bookmarks->lowest_free, number);
}

void varve_bookmarks_restore(varve_bookmarks *bookmarks, const varve_bookmark *saved, size_t count) {
    for (size_t i = 0; i < bookmarks->count; i++) {
        varve_bookmark *bookmark = &bookmarks->items[i];
        bookmark->seen = i < count && saved[i].opened == bookmark->opened ? saved[i].seen : 0;
    }
}
