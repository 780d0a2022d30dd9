/* Finding the table that a change leads to. A new table is checked against the rule of groups (see group.h),
 * and added to the queries that match it. */
#ifndef VARVE_CORE_WORLD_TABLES_H
#define VARVE_CORE_WORLD_TABLES_H

#include "storage/storage.h"

#include <varve/entity.h>

/* Finds or makes the table of these components, which are registered, not sparse and given once each. It
 * refuses a set that breaks the rule of groups. To have missing bases added, use varve_row_change_plan. */
varve_status varve_world_table(varve_world *world, const varve_component *components, size_t count,
                               varve_table **table);

/* Finds or makes the table like this one, with the component added if it lacks it and removed otherwise. */
varve_status varve_world_neighbour(varve_world *world, varve_table *table, varve_component component,
                                   varve_table **neighbour);

/* Frees the tables that are marked `doomed`, which must have no rows. Iterators go on. */
void varve_world_free_doomed(varve_world *world);

/* varve_world_free_doomed, as a structural change that ends the iterators. */
void varve_world_sweep_tables(varve_world *world);

/* The tables of a list that have rows, in order, in the scratch arena. NULL after reporting. */
varve_table **varve_world_filled_tables(varve_world *world, const varve_table_list *list, size_t *count);

/* What a call does to the components of a row. They are registered, and each is named once. */
typedef struct varve_row_change {
    const varve_column *set;
    size_t set_count;
    const varve_component *remove; /* the row need not have them */
    size_t remove_count;
} varve_row_change;

/* Finds or makes the table that a change moves the rows of `from` to. `from` is NULL for new rows.
 *
 * If the change names a type in a group, its lists are replaced by longer ones in scratch memory. `set` gains
 * the missing bases, each before its member. `remove` gains the rest of each path, each member before its
 * base. */
varve_status varve_row_change_plan(varve_world *world, const varve_table *from, varve_row_change *change,
                                   varve_table **to);

/* Values as the columns of one row, in scratch memory. NULL after reporting. */
varve_column *varve_columns_of(varve_world *world, const varve_value *values, size_t count);

#endif
