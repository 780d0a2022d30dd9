/* Scenes: the subtree under one root entity. Its components get the hooks of behaviour.h.
 *
 * Every structural call brings the scene up to date before it returns. An entity that enters or leaves the
 * scene moves to another table, so reparenting into or out of the scene invalidates query iterators. If
 * memory runs out during the update, the call gives VARVE_ERR_PARTIAL, and the next structural call finishes
 * it. */
#ifndef VARVE_SCENE_H
#define VARVE_SCENE_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Registers the scene's types and starts tracking the world's structure. Calling it again changes nothing.
 * Calls that need a scene open it themselves, but call this before loading a scene, or making a world `like`
 * this one. Structural. */
VARVE_API varve_status varve_scene_open(varve_world *world);

/** Returns the tag that entities in the scene have, for use in queries. It is the null component until the
 * scene is open. An entity gets the tag once the `added` hooks of all that entered with it have run. Do not
 * add or remove it yourself. */
VARVE_API varve_component varve_scene_tag(const varve_world *world);

/** Makes this entity and its subtree the scene, except for prefabs. 0 leaves the world without a root.
 * Entities under both the old root and the new are not affected, and a running simulation goes on.
 * VARVE_ERR_ARGUMENT if the entity is a prefab. Structural. */
VARVE_API varve_status varve_scene_set_root(varve_world *world, varve_entity root);

/** Returns the scene's root entity, or 0 if there is none. */
VARVE_API varve_entity varve_scene_root(const varve_world *world);

/** Begins simulating every entity in the scene that is not disabled, and those that enter later. Calling it
 * again changes nothing. VARVE_ERR_MISSING if there is no root. Structural. To get the world back afterwards,
 * use varve_play_start instead. */
VARVE_API varve_status varve_simulation_begin(varve_world *world);

/** Ends the simulation, running the `end` hook of every component that is simulating. Calling it again
 * changes nothing. VARVE_ERR_MISSING if there is no root. Structural. */
VARVE_API varve_status varve_simulation_end(varve_world *world);

/** Whether a component is in the scene: true from the start of its `added` hook to the end of its `removing`
 * hook. For the null component, or one that has no behaviour, it answers for the entity. */
VARVE_API bool varve_is_in_scene(const varve_world *world, varve_entity entity, varve_component component);

/** Whether a component is simulating: true from the start of its `begin` hook to the end of its `end` hook.
 * For the null component, or one that has no behaviour, it answers for the entity. */
VARVE_API bool varve_is_simulating(const varve_world *world, varve_entity entity, varve_component component);

VARVE_END_DECLARATIONS

#endif
