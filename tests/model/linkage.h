/* What the reference knows of linked prefabs: which entity is a part of what, which of its components are
 * overrides, and what an update passes on.
 *
 * It predicts values and toggles, a whole component at a time. It does not predict what follows from a new
 * shape of a prefab, or from nesting: linked_prefabs.c has those. An instance is sound while neither applies,
 * and the operations unlink any other before they update. */
#ifndef VARVE_TESTS_MODEL_LINKAGE_H
#define VARVE_TESTS_MODEL_LINKAGE_H

#include "tests/model/reference.h"

/** Returns the root of the instance that a record is a part of, or NULL. */
const record *linkage_root(const reference *state, const record *part);

bool linkage_is_sound(const reference *state, const record *root);

/** Whether the entity lies in a prefab that has been instantiated, or has one under it. */
bool linkage_touches_prefab(const reference *state, varve_entity entity, varve_entity except);

/** The types that a source hands to its parts. */
type_set linkage_shared_types(bool is_root);

/** The types of a sound instance's part that it has added, or whose values are not those of the baseline. */
type_set linkage_own_values(const reference *state, const record *part);

/** Those, and the types that it has pinned, removed or toggled. */
type_set linkage_overrides(const reference *state, const record *part);

/** Takes the baselines of all prefabs, and passes nothing on. */
void linkage_publish(reference *state);

/** Passes edits on, and takes the baselines. Every instance must be sound. */
void linkage_update(reference *state);

#endif
