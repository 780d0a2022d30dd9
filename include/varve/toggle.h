/* Toggles: switching a component off without removing it. Its type has the flag VARVE_TOGGLE.
 *
 * While it is off, a component keeps its value and its row, and queries treat it as absent. varve_has,
 * varve_get and the other calls on one entity ignore the switch. A component is on when it is added, and
 * replacing its value leaves it as it was. Whether it is on is simulation state, so snapshots, checksums,
 * diffs, files and clones keep it. Only observers of queries hear of it. */
#ifndef VARVE_TOGGLE_H
#define VARVE_TOGGLE_H

#include <varve/commands.h>

VARVE_BEGIN_DECLARATIONS

/** Switches an entity's component on or off. It moves no value and ends no iterator, so it may be called in a
 * loop or an observer, and in a parallel system wherever varve_get_mut of that value may. Switching on counts
 * as a write, and asking for the present state does nothing. VARVE_ERR_ARGUMENT if the type lacks
 * VARVE_TOGGLE, VARVE_ERR_MISSING if the entity lacks the component, and VARVE_ERR_BUSY in a copy or destroy
 * hook.
 *
 * If an observer of a query hears of the toggle, its commands are applied before the call returns, and may
 * end iterators. Such a toggle is VARVE_ERR_BUSY in any observer or hook: use varve_defer_toggle there.
 *
 * A loop does not notice a toggle within the run that it stands on. So for results that do not depend on the
 * length of runs, toggle only the entity at hand in a loop over that component, and defer the rest. */
VARVE_API varve_status varve_toggle(varve_world *world, varve_entity entity, varve_component component,
                                    bool on);

/** Returns whether the entity has the component and it is not switched off. Any handle and type are fine. */
VARVE_API bool varve_is_on(const varve_world *world, varve_entity entity, varve_component component);

/** Switches a component on or off in every entity that the query matches and that has it, all or nothing.
 * A term that names the component needs VARVE_INCLUDE_OFF to match the entities in which it is off. It
 * ends no iterator, and is refused with VARVE_ERR_BUSY wherever structural calls are. */
VARVE_API varve_status varve_toggle_all(varve_world *world, const varve_query *query,
                                        varve_component component, bool on);

/** Records a varve_toggle. It is skipped if by then the entity is dead or lacks the component. */
VARVE_API varve_status varve_defer_toggle(varve_commands *commands, varve_entity entity,
                                          varve_component component, bool on);

/** Records a varve_toggle_all. The query is matched when the buffer is applied, and may be destroyed before
 * then. */
VARVE_API varve_status varve_defer_toggle_all(varve_commands *commands, const varve_query *query,
                                              varve_component component, bool on);

VARVE_END_DECLARATIONS

#endif
