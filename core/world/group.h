/* Groups of component types. The types of a group form a tree, by their `base`, and a table holds one path
 * from the root of each tree, or none of it. No other table is ever made, so no entity can break the rule.
 *
 * A member has no plain hash, so every call that names one comes here to learn what else comes and goes. The
 * root of a tree keeps its short paths: they lead only to tables that exist, and none has a member without
 * it. */
#ifndef VARVE_CORE_WORLD_GROUP_H
#define VARVE_CORE_WORLD_GROUP_H

#include "core/world/world.h"

/* What a call does to the components of a row. They are registered, and each is named once. */
typedef struct varve_change {
    const varve_column *set;
    size_t set_count;
    const varve_component *remove; /* the row need not have them */
    size_t remove_count;
} varve_change;

/* Finds or makes the table that a change takes the rows of `from` to, or new rows if that is NULL. The change
 * gains, in scratch memory, the bases that come, each before its member, and the rest of each path that goes,
 * each member before its base. */
varve_status varve_change_plan(varve_world *world, const varve_table *from, varve_change *change,
                               varve_table **to);

/* Values as the columns of one row, in scratch memory. NULL after reporting. */
varve_column *varve_columns_of(varve_world *world, const varve_value *values, size_t count);

static inline bool varve_type_is_grouped(const varve_type *type) {
    return type->base || type->is_base;
}

/* Whether one entity cannot hold both types. Either may be NULL. */
bool varve_group_excludes(const varve_type *a, const varve_type *b);

/* The deepest type that a table holds of this type's whole tree, or NULL. */
const varve_type *varve_group_held(const varve_table *table, const varve_type *type);

/* Reports two types that exclude each other. */
varve_status varve_group_report_rivals(varve_host *host, const varve_type *a, const varve_type *b);

/* Refuses a table with two members of a group (VARVE_ERR_EXISTS), or with a member and not its base. */
varve_status varve_group_check_table(varve_host *host, const varve_table *table);

varve_status varve_group_validate(varve_world *world);

#endif
