/* Moving values into a world, without the copy that the ordinary calls make.
 *
 * Each call here acts as the one that it is named after, except for values of a type with hooks. If the call
 * takes effect, such a value has been relocated: the world or the command buffer owns it, and the caller's
 * memory is uninitialised. Otherwise it is untouched, and still the caller's. It may not be a value that the
 * world owns already: that is VARVE_ERR_ARGUMENT. Values of all other types are copied as usual. */
#ifndef VARVE_MOVED_H
#define VARVE_MOVED_H

#include <varve/commands.h>
#include <varve/entity.h>

VARVE_BEGIN_DECLARATIONS

/** Creates an entity as varve_spawn does. If it returns an entity, the caller has given up each value with
 * hooks. */
VARVE_API varve_entity varve_spawn_moved(varve_world *world, const varve_value *values, size_t value_count);

/** Adds a component as varve_add does. If that takes effect, the caller has given up a value with hooks. */
VARVE_API varve_status varve_add_moved(varve_world *world, varve_entity entity, varve_component component,
                                       void *value);

/** Sets a component as varve_set does. If that takes effect, the caller has given up a value with hooks. */
VARVE_API varve_status varve_set_moved(varve_world *world, varve_entity entity, varve_component component,
                                       void *value);

/** Sets and removes components as varve_reshape does. If that takes effect, the caller has given up each
 * value with hooks. */
VARVE_API varve_status varve_reshape_moved(varve_world *world, varve_entity entity, const varve_value *set,
                                           size_t set_count, const varve_component *remove,
                                           size_t remove_count);

/** Sets a resource as varve_resource_set does. If that takes effect, the caller has given up a value with
 * hooks. */
VARVE_API varve_status varve_resource_set_moved(varve_world *world, varve_component component, void *value);

/** Records a spawn as varve_defer_spawn does. If it returns a placeholder, the caller has given up each value
 * with hooks. */
VARVE_API varve_entity varve_defer_spawn_moved(varve_commands *commands, const varve_value *values,
                                               size_t value_count);

/** Records an add as varve_defer_add does. On success the caller has given up a value with hooks. */
VARVE_API varve_status varve_defer_add_moved(varve_commands *commands, varve_entity entity,
                                             varve_component component, void *value);

/** Records a set as varve_defer_set does. On success the caller has given up a value with hooks. */
VARVE_API varve_status varve_defer_set_moved(varve_commands *commands, varve_entity entity,
                                             varve_component component, void *value);

VARVE_END_DECLARATIONS

#endif
