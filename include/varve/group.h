/* Groups of component types: a light is a spot, a sphere or a rect, and never two of them.
 *
 * A type joins a group by naming its `base` in its desc, and may be a base in turn. An entity that has a
 * member has each of its bases too, as an ordinary component with its own value, so varve_has, varve_get,
 * queries and observers work by the base. In every call that adds or removes components:
 *
 * - A member brings the bases that the entity lacks, with their initial values unless the call gives others.
 * - A second member of a group fails the call with VARVE_ERR_EXISTS. A command buffer skips it.
 * - Removing the member or any of its bases removes them all. Only what the same varve_reshape sets stays,
 *   with its bases, so exchanging one member for another keeps the values of the bases that they share.
 * - A base may be held alone. A member that is added later finds it there and keeps its value.
 *
 * varve_diff_apply does only what its entries say, and refuses those that would break a group. */
#ifndef VARVE_GROUP_H
#define VARVE_GROUP_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Which member of this base's group the entity holds: the deepest, which is `base` itself if it holds none
 * below it. The null component if the entity does not have `base`. */
VARVE_API varve_component varve_member_of(const varve_world *world, varve_entity entity,
                                          varve_component base);

/** The base that a type names, or the null component. */
VARVE_API varve_component varve_base_of(const varve_world *world, varve_component component);

/** Whether a registered type is `base`, or lies under it at any depth. */
VARVE_API bool varve_is_a(const varve_world *world, varve_component component, varve_component base);

/** Registers a struct under a base, given by name: `VARVE_MEMBER(world, "Light", Spot)`, then any fields. */
#define VARVE_MEMBER(world, base_name, ...) VARVE_DETAIL_REGISTER(world, 0, base_name, __VA_ARGS__)

VARVE_END_DECLARATIONS

#endif
