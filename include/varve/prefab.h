/* Prefabs, disabled entities, and copies of subtrees.
 *
 * Queries skip entities tagged VARVE_PREFAB or VARVE_DISABLED unless a term names the tag. The tags stay
 * with their entities and do not follow links: after attaching a child, call the setter again.
 * Every call here that takes a mutable world is structural, all or nothing, and linear in what it touches. */
#ifndef VARVE_PREFAB_H
#define VARVE_PREFAB_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Adds VARVE_PREFAB to, or removes it from, an entity and its whole subtree. */
VARVE_API varve_status varve_set_prefab(varve_world *world, varve_entity root, bool is_prefab);

/** Removes VARVE_DISABLED from, or adds it to, an entity and its whole subtree. */
VARVE_API varve_status varve_set_enabled(varve_world *world, varve_entity root, bool is_enabled);

/** Copies a subtree, with its tags, names and order of children, and returns the copy of `source`: the last
 * child of `parent`, or a root if that is 0. In declared entity fields, references into the subtree point at
 * the copies, and others stay as they are. Observers hear of the adds once all of that is done, parents
 * first. Local components are not copied. A move-only one fails the call with VARVE_ERR_ARGUMENT. */
VARVE_API varve_entity varve_clone(varve_world *world, varve_entity source, varve_entity parent);

/** The same, but no copy has VARVE_PREFAB, and the root's has no name, so that the prefab's stays its own.
 * An instance keeps no tie to its prefab. VARVE_ERR_ARGUMENT if `prefab` lacks the tag. Systems and
 * observers use varve_defer_instantiate. */
VARVE_API varve_entity varve_instantiate(varve_world *world, varve_entity prefab, varve_entity parent);

/** Each makes `count` copies of the subtree as it is now, and lists their roots. */
VARVE_API varve_status varve_clone_many(varve_world *world, varve_entity source, varve_entity parent,
                                        size_t count, varve_entity *out_or_null);
VARVE_API varve_status varve_instantiate_many(varve_world *world, varve_entity prefab, varve_entity parent,
                                              size_t count, varve_entity *out_or_null);

VARVE_END_DECLARATIONS

#endif
