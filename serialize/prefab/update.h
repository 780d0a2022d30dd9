/* Bringing instances up to date. A visit to a prefab first visits those that it contains instances of, and
 * expands its stubs. It then publishes the prefab's own edits, which may be edits to the prefabs that contain
 * it. A linker visits each prefab once, until its `visits` are emptied. */
#ifndef VARVE_SERIALIZE_PREFAB_UPDATE_H
#define VARVE_SERIALIZE_PREFAB_UPDATE_H

#include "serialize/prefab/baseline.h"

/* Why a stub cannot be expanded: the stub that is the cause, which may lie in its prefab. Zero is no reason.
 */
typedef struct varve_obstacle {
    varve_entity stub;
    bool is_cycle; /* otherwise its prefab is missing */
} varve_obstacle;

/* Returns the prefab's baseline. NULL after a failure, or with an obstacle if it still has a stub. */
const varve_baseline *varve_visit_prefab(varve_linker *linker, varve_entity prefab, varve_obstacle *obstacle);

/* Expands the stub of an instance's root if it can, or returns why not. */
varve_obstacle varve_resolve_stub(varve_linker *linker, varve_entity root);

/* Visits every prefab that has had an instance, and resolves every stub. */
void varve_update_all(varve_linker *linker);

/* redirect.c: puts prefabs and their entities in place of the stubs that stand for them in entity fields, and
 * destroys those stubs. It writes to the world itself. `arrived` has the roots that are not yet announced. */
void varve_redirect_references(varve_linker *linker, const varve_entity *arrived, size_t count);

/* publish.c: passes on how a prefab differs from its baseline, and returns the new one, or NULL. */
const varve_baseline *varve_publish(varve_linker *linker, varve_entity prefab);

/* expand.c: turns the stubs of one instance into parts, and makes the rest. */
void varve_expand(varve_linker *linker, varve_entity root, const varve_baseline *baseline);

/* expand.c: the nearest stub of a root at or above an entity, in the world itself; or 0. */
varve_entity varve_stub_root_above(const varve_linker *linker, varve_entity entity);

/* expand.c: whether a stub overrides a leaf. It lists it, or has been edited since it was loaded. */
bool varve_stub_gives(varve_list fields, const varve_type *type, const varve_leaf *leaf, const void *value);

#endif
