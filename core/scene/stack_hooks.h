/* The program's part in stacks: rules per component type, and listeners. They are code and not state, so they
 * are attached to the world, outside its snapshots, and a world that has none has no attachment. */
#ifndef VARVE_CORE_SCENE_STACK_HOOKS_H
#define VARVE_CORE_SCENE_STACK_HOOKS_H

#include "core/world/world.h"

/* The varve_stack component, or null if it is not registered. */
varve_component varve_stack_find(const varve_world *world);

/* The first type of `stack` whose rules refuse `other`, or the null component. */
varve_component varve_stack_objector(const varve_world *world, varve_entity stack, varve_entity other);

/* Both run in the middle of a structural call, and fill in the world's command buffer. */
void varve_stack_tell_rules(varve_stack_transfer transfer);
void varve_stack_tell_listeners(varve_stack_change change);

void varve_stack_hand_over(varve_world *world, varve_build_pair builds);

#endif
