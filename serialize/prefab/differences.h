/* Finding how an instance differs from its prefab's baseline. Nothing here changes the draft. */
#ifndef VARVE_SERIALIZE_PREFAB_DIFFERENCES_H
#define VARVE_SERIALIZE_PREFAB_DIFFERENCES_H

#include "serialize/prefab/baseline.h"

#define VARVE_ADDED_PATH "$added"

typedef struct varve_difference {
    varve_override override; /* its path lasts as long as the draft */
    const varve_type *type;  /* may be NULL; a switch's own */
    const varve_leaf *leaf;  /* NULL unless it is a field */
} varve_difference;

typedef struct varve_differences {
    varve_linker *linker;
    const varve_baseline *baseline;
    varve_entity root;
    VARVE_VECTOR(varve_difference) list;
    varve_type_list types; /* scratch */
} varve_differences;

/* Adds those in one part's components. */
void varve_find_value_differences(varve_differences *found, varve_entity entity,
                                  const varve_baseline_node *node);

/* Adds all at one entity of the instance, and with `is_deep` all under it too. */
void varve_find_differences(varve_differences *found, varve_entity entity, bool is_deep);

/* Fills `found` with what varve_overrides_of selects, and checks its arguments. Returns false after a
 * failure, and if the entity is outside any instance. */
bool varve_select_differences(varve_differences *found, varve_entity entity, const char *path);

#endif
