/* The callbacks of stacks: rules for each component type, and listeners. They are code, so they are attached
 * to the world, outside its snapshots. A world that has none has no attachment. */
#ifndef VARVE_CORE_SCENE_STACK_HOOKS_H
#define VARVE_CORE_SCENE_STACK_HOOKS_H

#include "core/world/world.h"

/* The varve_stack component, or null if it is not registered. */
varve_component varve_stack_find(const varve_world *world);

/* The first type of `stack` whose rules refuse `other`, or the null component. */
varve_component varve_stack_refusing_type(const varve_world *world, varve_entity stack, varve_entity other);

/* Call the rules' `receive` hooks, and the listeners, in the middle of a structural call. Both set the
 * argument's `commands` themselves. */
void varve_stack_tell_rules(varve_stack_transfer transfer);
void varve_stack_tell_listeners(varve_stack_change change);

/* Replaces the rules and listeners of a module's old build with those of its new one. */
void varve_stack_hooks_reload(varve_world *world, varve_build_pair builds);

#endif
