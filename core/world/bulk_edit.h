/* Adding a component to, or removing it from, every entity of a selection. The selected rows of a table all
 * go to one other table, in order. If that is the whole table they move by column and chunk, and otherwise
 * one by one. */
#ifndef VARVE_CORE_WORLD_BULK_EDIT_H
#define VARVE_CORE_WORLD_BULK_EDIT_H

#include "core/world/world.h"
#include "query/selection.h"

/* Call these between varve_world_begin and varve_world_end, with a registered component. */
varve_status varve_bulk_edit_add(varve_world *world, varve_selection selection, varve_component component,
                                 const void *value);
varve_status varve_bulk_edit_remove(varve_world *world, varve_selection selection, varve_component component);

#endif
