/* Adding a component to, or removing it from, every entity of a selection. The selected rows of a table all
 * go to one other table, in order. If that is the whole table they move by column and chunk, and otherwise
 * one by one. */
#ifndef VARVE_CORE_WORLD_BULK_EDIT_H
#define VARVE_CORE_WORLD_BULK_EDIT_H

#include "core/world/world.h"
#include "query/selection.h"

/* varve_world_begin for a call on a query, which must be this world's. `changed` is the one component that it
 * changes, or the null one. */
varve_status varve_bulk_begin(varve_world *world, const varve_query *query, const char *action,
                              varve_component changed);

/* Lists the selected entities in scratch memory, in iteration order. NULL after reporting. */
varve_entity *varve_bulk_list(varve_world *world, const varve_selection *selection, size_t *count);

/* Call these between varve_world_begin and varve_world_end, with a registered component. */
varve_status varve_bulk_edit_add(varve_world *world, varve_selection selection, varve_component component,
                                 const void *value);
varve_status varve_bulk_edit_remove(varve_world *world, varve_selection selection, varve_component component);

#endif
