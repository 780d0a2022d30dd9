/* Detached components. Each type that has been detached has a twin: a type with the same layout and hooks,
 * named "varve.Detached.<name>". Twins form groups as their originals do. Detaching and attaching move values
 * between a type and its twin. */
#ifndef VARVE_CORE_SCENE_DETACH_H
#define VARVE_CORE_SCENE_DETACH_H

#include "core/world/detached_type.h"

/* A type's twin, after registering it and its bases' if need be. Null after reporting. */
varve_component varve_detached_register(varve_world *world, varve_component component);

#endif
