/* Change detection: ticks that say when a component changed, and readers that list which entities lost one.
 *
 * Neither is part of a snapshot or a checksum, and after a restore or a swap both may report changes that did
 * not happen. A deterministic simulation should use them only to skip work that is safe to repeat. */
#ifndef VARVE_CHANGES_H
#define VARVE_CHANGES_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Returns the world's current tick and advances it. Earlier writes have this tick or a lower one, and later
 * writes have a higher one. In a parallel system it returns 0, so that every write counts as later. */
VARVE_API varve_tick varve_mark(varve_world *world);

/** Returns the tick at which this component was last written, added, removed or toggled anywhere in the
 * world, or 0 if it never was. Constant time. */
VARVE_API varve_tick varve_changed_tick(const varve_world *world, varve_component component);

/** Returns the tick at which an entity last gained this component, or 0. Constant time. */
VARVE_API varve_tick varve_added_tick(const varve_world *world, varve_component component);

/** Returns the tick at which this component was last written a whole run at a time, or 0: by varve_write,
 * varve_slices_mut, a restore or a swap. A varve_propagate with no root may count too. Constant time. */
VARVE_API varve_tick varve_run_written_tick(const varve_world *world, varve_component component);

/** Returns the tick at which an entity last gained or lost this component, or 0. Destroying an entity counts
 * as losing its components, and toggling one counts too. Constant time. */
VARVE_API varve_tick varve_structure_tick(const varve_world *world, varve_component component);

/** A removal reader: a cursor over the entities that lost a component. The world keeps each entry until all
 * readers of that component have read it, and records nothing while there is no reader. */
typedef struct varve_removals varve_removals;

/** Creates a reader of the entities that lose this component from now on, by a remove, destroy, clear,
 * restore or swap. With the null component it reads the entities that are destroyed. NULL on failure. */
VARVE_API varve_removals *varve_removals_create(varve_world *world, varve_component component);

/** Destroys a removal reader. Do not call it after the world is destroyed, which frees its readers. NULL is
 * fine. In a parallel system it is refused with VARVE_ERR_BUSY. */
VARVE_API void varve_removals_destroy(varve_removals *reader);

/** Returns the oldest entity that this reader has not read yet, or 0 if there is none. The entity may have
 * regained the component since. Different readers may be read on different threads. */
VARVE_API varve_entity varve_removals_next(varve_removals *reader);

VARVE_END_DECLARATIONS

#endif
