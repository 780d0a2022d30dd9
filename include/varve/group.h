/* Groups: mutually exclusive component types under a base type. A light is a spot, a sphere or a rect, and
 * never two of them.
 *
 * A type becomes a member of a group by naming the `base` in its desc, and may be a base itself. An entity
 * that has a member also has each base above it, as an ordinary component with its own value. So varve_has,
 * varve_get, queries and observers all work with the base. Every call that adds or removes components follows
 * these rules:
 *
 * - Adding a member also adds the bases that the entity lacks, with initial values unless the call sets them.
 * - Adding a second member of a group fails with VARVE_ERR_EXISTS. A command buffer skips that command.
 * - Removing the member or any of its bases removes them all. A type that the same varve_reshape call sets is
 *   kept, with its bases, so replacing one member with another keeps the values of their common bases.
 * - An entity may have a base and no member. Adding a member later keeps the base's value.
 *
 * varve_diff_apply adds and removes only what its entries say, and refuses those that would break a group. */
#ifndef VARVE_GROUP_H
#define VARVE_GROUP_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Returns the most derived type in the group of `base` that the entity has. That is `base` itself if the
 * entity has no member under it, and the null component if the entity does not have `base`. */
VARVE_API varve_component varve_member_of(const varve_world *world, varve_entity entity,
                                          varve_component base);

/** Returns a type's direct base, or the null component if it has none. */
VARVE_API varve_component varve_base_of(const varve_world *world, varve_component component);

/** Returns whether `component` is `base`, or is under it at any depth. False if either is not registered. */
VARVE_API bool varve_is_a(const varve_world *world, varve_component component, varve_component base);

/** Registers a struct as a member of the named base's group: `VARVE_MEMBER(world, "Light", Spot)`, followed
 * by any fields. */
#define VARVE_MEMBER(world, base_name, ...) VARVE_DETAIL_REGISTER(world, 0, base_name, __VA_ARGS__)

VARVE_END_DECLARATIONS

#endif
