/* Optional entity names, and paths of names such as "level/door/handle".
 *
 * A name is the component VARVE_NAME, whose value is a varve_string. So it can be spawned, deferred, queried
 * and observed like any other, and it is in snapshots, checksums and files. Names need not be unique: when
 * several entities match, a lookup returns the one in the lowest slot. Prefabs and disabled entities are
 * found too.
 *
 * The first lookup builds an index, and later ones update only the entries that were edited or restored.
 * Lookups must run on the world's thread, and work inside observers and query loops. Finding nothing returns
 * 0 and is not an error. If there is no memory for the index a lookup scans the names, so it never fails. A
 * lookup may advance the tick as varve_mark does, so afterwards ask again for any mutable pointer to a
 * name. */
#ifndef VARVE_NAME_H
#define VARVE_NAME_H

#include <varve/component.h>

VARVE_BEGIN_DECLARATIONS

/** Sets the entity's name to a copy of `name`. NULL or "" removes the name. Structural. */
VARVE_API varve_status varve_set_name(varve_world *world, varve_entity entity, const char *name);

/** Returns the entity's name, or NULL if it has none. The pointer is valid until the name is changed, removed
 * or restored. */
VARVE_API const char *varve_name(const varve_world *world, varve_entity entity);

/** Returns the entity with this name anywhere in the hierarchy, or 0. If several have it, returns the one in
 * the lowest slot. */
VARVE_API varve_entity varve_find(varve_world *world, const char *name);

/** Returns the direct child of `parent` with this name, or 0. If `parent` is 0 it searches the roots. If
 * several have the name, returns the one in the lowest slot. */
VARVE_API varve_entity varve_find_child(varve_world *world, varve_entity parent, const char *name);

/** Returns the entity at a path such as "level/door", or 0. It starts at `from`, or among the roots if that
 * is 0, and takes each step as varve_find_child does. The empty path returns `from`. Slashes separate the
 * steps, and a backslash escapes the next character. The step "#42v3" means the child with slot 42 and
 * generation 3. */
VARVE_API varve_entity varve_find_path(varve_world *world, varve_entity from, const char *path);

/** Writes the entity's path from its root, with a step such as "#42v3" for each entity that has no name. As
 * with snprintf, the text is truncated to fit `capacity` with a NUL, and its full length is returned. Returns
 * 0 for a dead entity. */
VARVE_API size_t varve_path_of(const varve_world *world, varve_entity entity, char *out, size_t capacity);

VARVE_END_DECLARATIONS

#endif
