/* Changing the strings and lists of a value in place.
 *
 *     Inventory *held = varve_get_mut(world, player, inventory);
 *     varve_string_set(world, &held->title, "Backpack");
 *     varve_list_append(world, inventory, held, &held->items, &(Item){.name = {"rope"}});
 *
 * The value is one that the world handed out for writing, or one that the caller owns and will pass to
 * varve_destroy_values; never a plain struct copy of one, which shares its memory. What is borrowed becomes
 * owned, and its lender is not written. What is passed in is copied, and may lie in the string or list
 * itself. Pointers into either last until it next changes.
 *
 * None of these calls is structural, and only the *_mut_range calls stamp anything. Threads may make them on
 * different values if the allocator is thread-safe. */
#ifndef VARVE_OWNED_H
#define VARVE_OWNED_H

#include <varve/field.h>

VARVE_BEGIN_DECLARATIONS

/** Gives a declared VARVE_STRING field or item a copy of the text. NULL is empty. */
VARVE_API varve_status varve_string_set(varve_world *world, varve_string *string, const char *text);

/** Destroys the items past `count`, or adds zeroed ones. Here and below, `list` is a declared VARVE_LIST at
 * any depth in `value`, a value of `component`: any other is VARVE_ERR_ARGUMENT. */
VARVE_API varve_status varve_list_resize(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t count);

/** Adds a copy of an item at the end, in amortised constant time. NULL is a zeroed item. */
VARVE_API varve_status varve_list_append(varve_world *world, varve_component component, void *value,
                                         varve_list *list, const void *item);

/** Adds one before the item at `index`. VARVE_ERR_MISSING if that is past the count. */
VARVE_API varve_status varve_list_insert(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t index, const void *item);

/** Destroys an item; the others keep their order. VARVE_ERR_MISSING if there is no such item. */
VARVE_API varve_status varve_list_remove(varve_world *world, varve_component component, void *value,
                                         varve_list *list, size_t index);

/** Returns the address of item `first` of a list, for writing `count` items from there, and marks the
 * component as changed. Only those items count as written, so a snapshot or checksum of a long list reads no
 * more than their pages. `list` is a declared list in the entity's value of `component`, as varve_get gives
 * it. NULL with VARVE_ERR_ARGUMENT for any other list, or for a range that leaves it; otherwise it fails as
 * varve_get_mut does. */
VARVE_API void *varve_list_mut_range(varve_world *world, varve_entity entity, varve_component component,
                                     const varve_list *list, size_t first, size_t count);

/** Like varve_list_mut_range, for a list in the resource that varve_resource gives. */
VARVE_API void *varve_resource_list_mut_range(varve_world *world, varve_component component,
                                              const varve_list *list, size_t first, size_t count);

VARVE_END_DECLARATIONS

#endif
