/* Optional names, and paths of them such as "level/door/handle".
 *
 * A name is the component VARVE_NAME, whose value is a varve_string, so it may also be spawned, deferred,
 * queried and observed, and snapshots, checksums and files cover it. Names need not be unique: of several
 * matches, a lookup gives the one in the lowest slot. Prefabs and disabled entities are found too.
 *
 * Lookups keep an index, which the first one builds. Later ones pay only for what was edited or restored.
 * They belong to the world's thread, and work inside observers and query loops. Finding nothing gives 0 and
 * is no error. Without memory for the index they search the names instead, so they never fail.
 * A lookup may take a mark, so ask again for a mutable pointer to a name that you hold across one. */
#ifndef VARVE_NAME_H
#define VARVE_NAME_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Gives the entity a copy of this name. NULL or "" removes its name. Structural. */
VARVE_API varve_status varve_set_name(varve_world *world, varve_entity entity, const char *name);

/** The entity's name, or NULL if it has none. It lasts until the name is changed, removed or restored. */
VARVE_API const char *varve_name(const varve_world *world, varve_entity entity);

/** An entity with this name, anywhere in the hierarchy. */
VARVE_API varve_entity varve_find(varve_world *world, const char *name);

/** The child of `parent` with this name, or the root with it when parent is 0. */
VARVE_API varve_entity varve_find_child(varve_world *world, varve_entity parent, const char *name);

/** Takes varve_find_child for each step of a path, starting at `from`, which the empty path gives. Slashes
 * part the steps, and a backslash makes the next character part of the name. The step "#42v3" is the child
 * with that slot and generation. */
VARVE_API varve_entity varve_find_path(varve_world *world, varve_entity from, const char *path);

/** Writes the path from the entity's root, with "#42v3" for each step that has no name, and returns its
 * length: 0 for a dead entity. As with snprintf, what does not fit the capacity with a NUL is cut off. */
VARVE_API size_t varve_path_of(const varve_world *world, varve_entity entity, char *out, size_t capacity);

VARVE_END_DECLARATIONS

#endif
