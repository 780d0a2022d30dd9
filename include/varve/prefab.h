/* Prefabs, disabled entities, and copies of subtrees.
 *
 * Queries skip entities tagged VARVE_PREFAB or VARVE_DISABLED unless a term names the tag. The tags are not
 * inherited through the hierarchy: after attaching a child, call varve_set_prefab or varve_set_enabled again.
 * Every call here is structural, all or nothing, and linear in the number of entities that it touches. */
#ifndef VARVE_PREFAB_H
#define VARVE_PREFAB_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Adds the tag VARVE_PREFAB to an entity and all its descendants, or removes it from them. Structural. */
VARVE_API varve_status varve_set_prefab(varve_world *world, varve_entity root, bool is_prefab);

/** Enables or disables an entity and all its descendants, by removing or adding the tag VARVE_DISABLED.
 * Structural. */
VARVE_API varve_status varve_set_enabled(varve_world *world, varve_entity root, bool is_enabled);

/** Copies `source` and its descendants, with their components, toggles, names and child order. Returns the
 * copy of `source`, or 0 on failure. The copy becomes the last child of `parent`, or a root if that is 0. In
 * declared entity fields, references into the subtree are remapped to the copies, and other references are
 * kept. Observers are notified of the adds once the copy is complete, parents first. VARVE_LOCAL components
 * are not copied. A move-only component fails the call with VARVE_ERR_ARGUMENT. Structural. */
VARVE_API varve_entity varve_clone(varve_world *world, varve_entity source, varve_entity parent);

/** Makes an instance of a prefab and returns its root, or 0 on failure. It copies the subtree as varve_clone
 * does, except that no copy has VARVE_PREFAB and the new root has no name, so that the name still finds the
 * prefab. An instance keeps no link to its prefab. VARVE_ERR_ARGUMENT if `prefab` lacks the tag. Structural:
 * in systems and observers, use varve_defer_instantiate. */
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
