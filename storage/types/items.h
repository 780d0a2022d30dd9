/* Treats strings and lists alike, as arrays of items. A string's items are its characters and its NUL, and a
 * NULL string has none. An "owner" is the place of a string or a list. */
#ifndef VARVE_STORAGE_TYPES_ITEMS_H
#define VARVE_STORAGE_TYPES_ITEMS_H

#include "storage/types/place.h"

#include <varve/component.h>

#include <assert.h>

typedef struct varve_items {
    const varve_field *owning; /* the list's field if its items have strings or lists, and otherwise NULL */
    char *data;
    size_t count;
    size_t size; /* of one */
} varve_items;

/* Whether a list's items have strings or lists of their own. */
bool varve_list_items_own(const varve_field *list);

/* varve_items_of returns an owner's items. varve_items_like returns only their size and kind, and does not
 * read the owner's memory. */
varve_items varve_items_of(const varve_place *owner);
varve_items varve_items_like(const varve_place *owner);

/* A struct's alignment divides its size, so this is enough for any item. */
static inline size_t varve_items_align(const varve_items *items) {
    const size_t natural = items->size & (~items->size + 1);
    return natural < VARVE_MAX_ALIGN ? natural : VARVE_MAX_ALIGN;
}

/* The place of one item. The items have strings or lists. */
static inline varve_place varve_items_place(const varve_items *items, size_t index) {
    assert(items->owning);
    return varve_item_place(items->owning, items->data, index);
}

/* Makes an owner borrow these items. Its old items are not released. */
void varve_place_lend(const varve_place *owner, const char *items, size_t count);

/* Calls back for the owners at a place, in declared order, but not for those inside a list's items. It reads
 * no memory of the value. Stops and returns false once the callback does. */
typedef bool varve_owner_visitor(const varve_place *owner, void *user);
bool varve_place_each_owner(const varve_place *place, varve_owner_visitor *visit, void *user);

/* Whether a place and another of its type have the same bytes outside their owners. Unlike varve_place_equal,
 * this counts padding and undeclared members, as a copy keeps them. */
bool varve_place_has_same_bytes(const varve_place *place, const char *other);

/* Whether two arrays of one kind have the same count and bytes, including the strings and lists in their
 * items. */
bool varve_items_are_identical(const varve_items *items, const varve_items *other);

#endif
