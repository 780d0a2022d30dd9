/* Scenes: the subtree of one root, whose components live through the hooks of behaviour.h.
 *
 * Every structural call brings the scene up to date before it returns. That moves the rows of what enters and
 * leaves, so a change of parent across the scene's edge ends query iterators. If memory runs out meanwhile,
 * the call gives VARVE_ERR_PARTIAL, and the next structural call finishes the work. */
#ifndef VARVE_SCENE_H
#define VARVE_SCENE_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Registers the scene's types and starts to follow the world; again is fine. The calls that need it make it
 * themselves. Call it before loading a scene, or making a world `like` this one. Structural. */
VARVE_API varve_status varve_scene_open(varve_world *world);

/** The tag of the entities in the scene, for query terms; the null component until the scene is open. An
 * entity gets it once the `added` hooks of all that entered with it have run. Only the library gives it. */
VARVE_API varve_component varve_scene_tag(const varve_world *world);

/** Makes this entity and its subtree the scene, prefabs aside; 0 leaves the world without one. What is under
 * both the old root and the new stays as it is, and a simulation goes on. VARVE_ERR_ARGUMENT for a prefab.
 * Structural. */
VARVE_API varve_status varve_scene_set_root(varve_world *world, varve_entity root);

/** The root, or 0. */
VARVE_API varve_entity varve_scene_root(const varve_world *world);

/** Begins or ends the simulation of all in the scene that is not disabled, now and as it enters. Twice is
 * fine. VARVE_ERR_MISSING if there is no root. Structural. play.h has the same with a way back. */
VARVE_API varve_status varve_simulation_begin(varve_world *world);
VARVE_API varve_status varve_simulation_end(varve_world *world);

/** True from the start of the component's `added` hook to the end of its `removing` hook. With the null
 * component, or one that has no behaviour, the answer is the entity's. */
VARVE_API bool varve_is_in_scene(const varve_world *world, varve_entity entity, varve_component component);

/** The same from the start of `begin` to the end of `end`. */
VARVE_API bool varve_is_simulating(const varve_world *world, varve_entity entity, varve_component component);

VARVE_END_DECLARATIONS

#endif
