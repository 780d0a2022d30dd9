/* Prefabs, disabled entities, and copies of subtrees.
 *
 * Queries skip entities tagged VARVE_PREFAB or VARVE_DISABLED unless a term names the tag. An entity has such
 * a tag for either of two reasons, which do not disturb each other:
 *
 * - It inherits it. varve_set_active and varve_set_prefab_root change one entity's setting, and the tag is
 *   then on that entity and on whatever lies under it, now or later.
 * - It was given it. varve_set_enabled and varve_set_prefab tag the entities that a subtree has now, and
 *   the tag stays with each wherever it moves.
 *
 * Every change here is structural, all or nothing, and linear in the number of entities that it touches. */
#ifndef VARVE_PREFAB_H
#define VARVE_PREFAB_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Switches an entity on or off. While it is inactive, it and all that lies under it have VARVE_DISABLED,
 * including what is attached, copied or loaded there later. The descendants' own settings are left alone, so
 * one that is inactive or was disabled by itself stays so when this entity is active again. Structural. */
VARVE_API varve_status varve_set_active(varve_world *world, varve_entity entity, bool is_active);

/** Returns an entity's own setting from varve_set_active, whatever its ancestors' are, or false if it is
 * dead. To learn whether queries skip it, test for VARVE_DISABLED. */
VARVE_API bool varve_is_active_self(const varve_world *world, varve_entity entity);

/** Makes an entity the root of a prefab, or ends that. While it is one, it and all that lies under it have
 * VARVE_PREFAB, including what is attached, copied or loaded there later. What is moved out loses the tag,
 * unless it has it for a reason of its own. Structural. */
VARVE_API varve_status varve_set_prefab_root(varve_world *world, varve_entity entity, bool is_root);

/** Returns an entity's own setting from varve_set_prefab_root, or false if it is dead. */
VARVE_API bool varve_is_prefab_root(const varve_world *world, varve_entity entity);

/** Gives the tag VARVE_PREFAB to an entity and its present descendants, or takes it from them. One that also
 * inherits the tag keeps it for as long as it does. Structural. */
VARVE_API varve_status varve_set_prefab(varve_world *world, varve_entity root, bool is_prefab);

/** Enables or disables an entity and its present descendants, by taking or giving the tag VARVE_DISABLED. One
 * that also inherits the tag keeps it for as long as it does. Structural. */
VARVE_API varve_status varve_set_enabled(varve_world *world, varve_entity root, bool is_enabled);

/** Copies `source` and its descendants, with their components, toggles, names and child order. Returns the
 * copy of `source`, or 0 on failure. The copy becomes the last child of `parent`, or a root if that is 0. In
 * declared entity fields, references into the subtree are remapped to the copies, and other references are
 * kept. Observers are notified of the adds once the copy is complete, parents first. VARVE_LOCAL components
 * are not copied. A move-only component fails the call with VARVE_ERR_ARGUMENT. Structural. */
VARVE_API varve_entity varve_clone(varve_world *world, varve_entity source, varve_entity parent);

/** Makes an instance of a prefab and returns its root, or 0 on failure. It copies the subtree as varve_clone
 * does, except that no copy has VARVE_PREFAB unless it inherits that from `parent`, and the new root has no
 * name, so that the name still finds the prefab. An instance keeps no link to its prefab. VARVE_ERR_ARGUMENT
 * if `prefab` lacks the tag. Structural: in systems and observers, use varve_defer_instantiate. */
VARVE_API varve_entity varve_instantiate(varve_world *world, varve_entity prefab, varve_entity parent);

/** Makes `count` copies of a subtree as varve_clone does, all or nothing. Each is of the subtree as it was
 * before the call. Writes the new roots to `out_or_null`. Structural. */
VARVE_API varve_status varve_clone_many(varve_world *world, varve_entity source, varve_entity parent,
                                        size_t count, varve_entity *out_or_null);

/** Makes `count` instances of a prefab as varve_instantiate does, all or nothing. Each is of the prefab as it
 * was before the call. Writes the new roots to `out_or_null`. Structural. */
VARVE_API varve_status varve_instantiate_many(varve_world *world, varve_entity prefab, varve_entity parent,
                                              size_t count, varve_entity *out_or_null);

VARVE_END_DECLARATIONS

#endif
