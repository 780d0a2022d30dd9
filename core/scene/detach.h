/* Detached components. Each type that has been detached has a twin of the same layout and hooks under another
 * name, and twins form groups as their originals do. Detaching and attaching move values between the two. */
#ifndef VARVE_CORE_SCENE_DETACH_H
#define VARVE_CORE_SCENE_DETACH_H

#include <varve/component.h>

#define VARVE_DETACHED_PREFIX "varve.Detached."

/* A type's twin, or the null component. */
varve_component varve_detached_type(const varve_world *world, varve_component component);

/* The same, after registering it and its bases' if need be. Null after reporting. */
varve_component varve_detached_register(varve_world *world, varve_component component);

#endif
