/* Change ticks and removal readers.
 *
 * Both are outside snapshots and checksums, and may report more than changed after a restore or a swap.
 * A deterministic simulation uses them only to skip work that is safe to repeat. */
#ifndef VARVE_CHANGES_H
#define VARVE_CHANGES_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Returns a tick that no earlier write exceeds and every later write does. A parallel system cannot
 * take one: it gets 0, which all writes exceed. */
VARVE_API varve_tick varve_mark(varve_world *world);

/** The last write, add or remove of this component anywhere in the world, or 0. Constant time, as are
 * the three below. */
VARVE_API varve_tick varve_changed_tick(const varve_world *world, varve_component component);

/** The last time that an entity gained the component. */
VARVE_API varve_tick varve_added_tick(const varve_world *world, varve_component component);

/** The last write to a whole run, by varve_write, varve_slices_mut, a restore or a swap. A varve_propagate
 * with no root may count too. */
VARVE_API varve_tick varve_run_written_tick(const varve_world *world, varve_component component);

/** The last time that an entity gained or lost the component, by dying too. */
VARVE_API varve_tick varve_structure_tick(const varve_world *world, varve_component component);

/** A cursor over the entities that lost a component. The world keeps an entry until every reader of that
 * component has passed it, and keeps nothing while there is no reader. */
typedef struct varve_removals varve_removals;

/** Starts reading the losses of a component from now on, whether by removal, destruction, clear, restore
 * or swap. The null component reads the entities that are destroyed. */
VARVE_API varve_removals *varve_removals_create(varve_world *world, varve_component component);

/** Ends a reader, before its world ends. NULL is fine. Refused in a parallel system. */
VARVE_API void varve_removals_destroy(varve_removals *reader);

/** The oldest entry that this reader has not seen, or 0. The entity may have the component again by now.
 * Different readers may be read on different threads. */
VARVE_API varve_entity varve_removals_next(varve_removals *reader);

VARVE_END_DECLARATIONS

#endif
