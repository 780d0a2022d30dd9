/* A detached component is kept as a value of its type's twin: a second type, with the same layout and hooks
 * and a prefixed name. The twin runs the original's code, so it is unregistered whenever the original is. */
#ifndef VARVE_CORE_WORLD_DETACHED_TYPE_H
#define VARVE_CORE_WORLD_DETACHED_TYPE_H

#include <varve/component.h>

#define VARVE_DETACHED_PREFIX "varve.Detached."

/* A type's twin, or the null component. */
varve_component varve_detached_type(const varve_world *world, varve_component component);

/* The name of the type that this is the twin of, or NULL. */
const char *varve_original_name(const varve_component_desc *twin);

#endif
