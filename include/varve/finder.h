/* Finders: an index on one field, which gives the entities that have a value in it without a scan.
 *
 *     varve_finder *by_cell = varve_finder_create(world, cell, "index");
 *     varve_entity found[16];
 *     size_t count = varve_finder_find_int(by_cell, 7, found, 16);
 *
 * A lookup first catches up with the values that were written, restored or loaded since the last one. It
 * finds every entity for which varve_has is true: prefabs, disabled entities and components that are switched
 * off count too. If there is no memory for the index it scans, so it does not fail for lack of memory.
 *
 * Lookups work inside query loops and observers, and in a parallel system that declares the component.
 *
 * A lookup may advance the tick. A value written through a pointer from before a lookup is found only after
 * the next mark, snapshot or structural change, or the end of the system; ask for the pointer again to have
 * it found at once. */
#ifndef VARVE_FINDER_H
#define VARVE_FINDER_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_finder varve_finder;

/** Makes a finder for an integer, bool, enum, entity, text or string field, given by a path within the
 * component such as "index" or "corners[2].x". Destroying the world frees its finders.
 *
 * NULL with VARVE_ERR_MISSING if there is no such field, and with VARVE_ERR_MISMATCH for a float, a struct,
 * an array or anything in a list. Refused in a parallel system. */
VARVE_API varve_finder *varve_finder_create(varve_world *world, varve_component component, const char *field);

/** Frees a finder and its index. Call it before the world is destroyed. NULL is fine. Refused in a
 * parallel system. */
VARVE_API void varve_finder_destroy(varve_finder *finder);

/** Lists the entities whose field equals `value`, by ascending slot, and returns how many there are. For a
 * 64-bit unsigned field or an entity, cast the value. Returns 0 and reports an error if the field is text, or
 * if a reload or varve_unregister has taken it away. */
VARVE_API size_t varve_finder_find_int(varve_finder *finder, int64_t value, varve_entity *out,
                                       size_t capacity);

/** Lists the entities whose text or string field equals `text`, by ascending slot, and returns how many there
 * are. For an enum, `text` names an enumerator. Returns 0 and reports an error for any other field, for an
 * unknown enumerator, or if a reload or varve_unregister has taken the field away. */
VARVE_API size_t varve_finder_find_text(varve_finder *finder, const char *text, varve_entity *out,
                                        size_t capacity);

VARVE_END_DECLARATIONS

#endif
