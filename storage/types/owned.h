/* The memory behind strings and lists. With capacity 0 a string or list is borrowed, along with all that its
 * items point to, and is never written or freed. Otherwise the capacity is the size of its block: bytes for a
 * string, items for a list. Nothing here reports errors or counts bytes, since snapshots copy and destroy
 * values without their world. */
#ifndef VARVE_STORAGE_TYPES_OWNED_H
#define VARVE_STORAGE_TYPES_OWNED_H

#include "storage/types/items.h"

#include <varve/world.h>

/* Turns the shallow copy at a place into a deep copy. After a failure the only valid use of the place is
 * varve_place_release. */
bool varve_place_own(const varve_place *place, const varve_allocator *allocator);

/* Frees a place's strings and lists, and leaves them empty. Its other bytes are unchanged. */
void varve_place_release(const varve_place *place, const varve_allocator *allocator);

/* Gives a string a copy of these characters, which may be its own. A failure changes nothing. */
bool varve_place_assign_string(const varve_place *string, const varve_allocator *allocator, const char *text,
                               size_t length);

/* Replaces `removed` items of a list, from `index` on, with deep copies of `added` others, or with zeroed
 * ones if `items` is NULL. The items may lie in the list. A failure changes nothing.
 *
 * A list with an adapter can only lose items, or gain default ones at its end. */
bool varve_place_splice(const varve_place *list, const varve_allocator *allocator, size_t index,
                        size_t removed, const void *items, size_t added);

#endif
