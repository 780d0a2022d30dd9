/* Groups of component types. Each type in a group names its `base`, so a group is a tree. The rule: a table
 * holds either none of a tree, or one path that starts at its root. No other table is ever made, so no entity
 * can break the rule.
 *
 * A type with a base has no plain hash, so it never takes a short path: varve_row_change_plan must work out
 * what comes and goes with it. A tree's root can take them, since they lead only to tables that already
 * exist. */
#ifndef VARVE_CORE_WORLD_GROUP_H
#define VARVE_CORE_WORLD_GROUP_H

#include "core/world/world.h"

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

#endif
