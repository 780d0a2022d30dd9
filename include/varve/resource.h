/* Resources: one value per component type and world. They are in snapshots, checksums and files unless
 * the type's flags say otherwise. Observers and queries do not see them.
 *
 * A pointer to a resource lasts until it is removed, or the world is restored, swapped or loaded into.
 * Calls that set, take or remove one are refused where structural calls are, but in a system that has it in
 * its `writes`. commands.h can defer them. */
#ifndef VARVE_RESOURCE_H
#define VARVE_RESOURCE_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Adds the resource or replaces its value. */
VARVE_API varve_status varve_resource_set(varve_world *world, varve_component component, const void *value);

/** Returns the resource for reading, or NULL if there is none. VARVE_RESOURCE_AS adds a type check. */
VARVE_API const void *varve_resource(const varve_world *world, varve_component component);

/** Returns the resource for writing, and marks all of it as changed. NULL with VARVE_ERR_MISSING if there is
 * none. Threads may call it at once for different resources. */
VARVE_API void *varve_resource_mut(varve_world *world, varve_component component);

/** Returns the address of the byte at `offset` in a resource, for writing `size` bytes from there. Only
 * those count as written, so a snapshot or checksum of a large resource reads no more than their pages.
 * NULL with VARVE_ERR_ARGUMENT for a range that leaves the value; otherwise it fails as
 * varve_resource_mut does. */
VARVE_API void *varve_resource_mut_range(varve_world *world, varve_component component, size_t offset,
                                         size_t size);

/** Replaces a resource's value and moves the old one to `old`, or destroys it if that is NULL.
 * VARVE_ERR_MISSING if there is no such resource. */
VARVE_API varve_status varve_resource_replace(varve_world *world, varve_component component,
                                              const void *value, void *old);

/** Moves a resource's value to `out`, which the caller then owns, and leaves the initial value in its place.
 * VARVE_ERR_MISSING if there is no such resource. */
VARVE_API varve_status varve_resource_take(varve_world *world, varve_component component, void *out);

/** Removes the resource and moves its value to `old`, or destroys it if that is NULL. VARVE_ERR_MISSING if
 * there is no such resource. */
VARVE_API varve_status varve_resource_remove(varve_world *world, varve_component component, void *old);

/** The tick at which the resource was last set, written or removed, or 0. Compare it with one from
 * varve_mark. */
VARVE_API varve_tick varve_resource_tick(const varve_world *world, varve_component component);

VARVE_END_DECLARATIONS

#endif
