/* Changing the strings and lists of a value in place.
 *
 *     Inventory *held = varve_get_mut(world, player, inventory);
 *     varve_string_set(world, &held->title, "Backpack");
 *     varve_list_append(world, inventory, held, &held->items, &(Item){.name = {"rope"}});
 *
 * The value is one that the world handed out for writing, or one that the caller owns and will pass to
 * varve_destroy_values. It is never a plain struct copy of one, which shares its memory. A borrowed string or
 * list is first replaced by an owned copy, so the memory that it borrowed is not written. Text and items that
 * are passed in are copied, and may lie in the string or list itself. Pointers into a string or list last
 * until it next changes.
 *
 * None of these calls is structural, and only the *_mut_range calls mark anything as changed. Threads may
 * make them on different values if the allocator is thread-safe. */
#ifndef VARVE_OWNED_H
#define VARVE_OWNED_H

#include <varve/field.h>

VARVE_BEGIN_DECLARATIONS

/** Gives a declared VARVE_STRING field or item a copy of the text. NULL is empty. */
VARVE_API varve_status varve_string_set(varve_world *world, varve_string *string, const char *text);

/** Resizes a list: destroys the items past `count`, or adds zeroed ones. `list` is a declared VARVE_LIST
 * at any depth in `value`, a value of `component`: any other is VARVE_ERR_ARGUMENT. */
VARVE_API varve_status varve_list_resize(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t count);

/** Adds a copy of an item at the end of a list, in amortised constant time. NULL is a zeroed item. `list`
 * lies in `value`, as for varve_list_resize. */
VARVE_API varve_status varve_list_append(varve_world *world, varve_component component, void *value,
                                         varve_list *list, const void *item);

/** Inserts a copy of an item into a list, before the item at `index`. VARVE_ERR_MISSING if that is past
 * the count. `list` lies in `value`, as for varve_list_resize. */
VARVE_API varve_status varve_list_insert(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t index, const void *item);

/** Destroys the item at `index` of a list; the others keep their order. VARVE_ERR_MISSING if there is no
 * such item. `list` lies in `value`, as for varve_list_resize. */
VARVE_API varve_status varve_list_remove(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t index);

/** Returns the address of item `first` of a list, for writing `count` items from there, and marks the
 * component as changed. Only those items count as written, so a snapshot or checksum of a long list reads no
 * more than their pages. `list` is a declared list in the entity's value of `component`, as varve_get gives
 * it. NULL with VARVE_ERR_ARGUMENT for any other list, or for a range that leaves it; otherwise it fails as
 * varve_get_mut does. */
VARVE_API void *varve_list_mut_range(varve_world *world, varve_entity entity, varve_component component,
                                     const varve_list *list, size_t first, size_t count);

/** Returns the address of item `first` of a list in a resource, for writing `count` items from there, and
 * marks only those as changed. `list` lies in the value that varve_resource gives. It fails as
 * varve_list_mut_range does. */
VARVE_API void *varve_resource_list_mut_range(varve_world *world, varve_component component,
                                              const varve_list *list, size_t first, size_t count);

VARVE_END_DECLARATIONS

#endif
