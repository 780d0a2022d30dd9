/* Adding a component to, or removing it from, every entity in a list of tables. Each table's rows go to one
 * other table, in order, so the work is by column and chunk. */
#ifndef VARVE_CORE_WORLD_BULK_EDIT_H
#define VARVE_CORE_WORLD_BULK_EDIT_H

#include "core/world/world.h"

/* Both are the middle of a structural call, for a registered component. */
varve_status varve_bulk_edit_add(varve_world *world, const varve_table_list *tables,
                                 varve_component component, const void *value);
varve_status varve_bulk_edit_remove(varve_world *world, const varve_table_list *tables,
                                    varve_component component);

#endif
