/* A saved array holds the characters of a string, the items of a list, or the bytes of a large value.
 *
 * It is a tree of pages of about VARVE_VALUE_PAGE bytes, so a short one is a single node and an empty one is
 * NULL. A page has a deep copy of its items: what they own lies in the page, after them. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_ARRAY_H
#define VARVE_SERIALIZE_SNAPSHOT_ARRAY_H

#include "serialize/snapshot/node.h"
#include "storage/range_log.h"
#include "storage/types/owned.h"
#include "storage/types/type.h"

static inline size_t varve_items_per_page(const varve_items *items) {
    return VARVE_MAX(VARVE_VALUE_PAGE / items->size, 1);
}

/* Below, `like` gives the size and kind of the items. */

size_t varve_array_count(const varve_node *array, const varve_items *like);

/* The items of one page, which is a leaf of the array. */
varve_items varve_array_page(const varve_node *page, const varve_items *like);

/* Whether it has more than one page. */
static inline bool varve_array_is_paged(const varve_node *array) {
    return array && array->level > 0;
}

/* Copies all the items out as bytes. What they own stays in the pages. */
void varve_array_read(const varve_node *array, const varve_items *like, char *to);

/* Steps through the pages of an array that differ from live items, as [first, first + saved.count) of those.
 * Unless the two differ in length, it looks only where the ranges of this `list` say. The rest starts at
 * zero. */
typedef struct varve_array_changes {
    const varve_node *array;
    const varve_items *live;
    varve_range_pages pages;
    size_t first;
    varve_items saved; /* none, for a page that the array lacks */
} varve_array_changes;

varve_array_changes varve_array_changes_of(const varve_node *array, const varve_items *live,
                                           varve_ranges ranges, size_t list);
bool varve_array_next_change(varve_array_changes *changes);

/* Brings *array up to date with live items, sharing the pages that have not changed. Adds the bytes that it
 * copied to *copied. False after reporting; *array is then only fit to be discarded. */
bool varve_array_save(varve_store *store, varve_node **array, const varve_items *live, varve_ranges ranges,
                      size_t list, size_t *copied);

#endif
