/* Reads one side's boxed value in place, part by part, without reassembling it.
 *
 * A value's parts are its own bytes, and each of its strings and lists. Each part is an array of items, split
 * into pages as in array.h. Where a world's value has not been written, it is read from its box in the
 * world's base snapshot, so that it shares pages with the other side as a snapshot would. */
#ifndef VARVE_SERIALIZE_DIFF_PARTS_H
#define VARVE_SERIALIZE_DIFF_PARTS_H

#include "serialize/snapshot/view.h"

/* One side's value. It has `whole`, `box` or both. */
typedef struct varve_diff_value {
    const char *whole;     /* in one piece */
    const varve_node *box; /* if `whole` is set too, they are equal outside `written` */
    varve_ranges written;  /* sorted */
} varve_diff_value;

/* A part of a value. */
typedef struct varve_diff_part {
    varve_items items;       /* with no data, they are read from `saved` */
    const varve_node *saved; /* may be NULL; equal to any data outside `written` */
    varve_ranges written;
    size_t list; /* as in a varve_range */
} varve_diff_part;

varve_diff_part varve_diff_own_bytes(const varve_type *type, const varve_diff_value *value);

/* The string or list that comes at this index among the value's. `owner` is its place in any memory, and
 * `offset` is from the start of the value. */
varve_diff_part varve_diff_owned_part(const varve_type *type, const varve_diff_value *value,
                                      const varve_place *owner, size_t offset, uint32_t index);

/* Whether two parts are one saved array. */
static inline bool varve_diff_parts_are_shared(const varve_diff_part *part, const varve_diff_part *other) {
    return !part->items.data && !other->items.data && part->saved == other->saved;
}

/* The items of one page, which the part has. */
varve_items varve_diff_part_page(const varve_diff_part *part, size_t page);

/* Copies items [first, first + count) out as bytes. What they own stays where it is. */
void varve_diff_part_read(const varve_diff_part *part, size_t first, size_t count, char *to);

typedef VARVE_VECTOR(size_t) varve_page_list;

/* Fills `pages`, in ascending order, with the pages in which two parts of equal length differ. It reads only
 * pages that they may not share. False after reporting. */
bool varve_diff_parts_compare(varve_memory *memory, const varve_diff_part *before,
                              const varve_diff_part *after, varve_page_list *pages);

#endif
