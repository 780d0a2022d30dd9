/* The two tags that are an entity's own setting, which all under it inherit: see core/links/inheritance.h.
 * Only their setters may add or remove them, so the storage keeps them off its short paths. */
#ifndef VARVE_STORAGE_SETTINGS_H
#define VARVE_STORAGE_SETTINGS_H

#include "storage/types/type.h"

#include <string.h>

#define VARVE_PREFAB_ROOT_NAME "varve.PrefabRoot"
#define VARVE_INACTIVE_NAME "varve.Inactive"

static inline bool varve_type_is_setting(const varve_type *type) {
    return strcmp(type->desc.name, VARVE_PREFAB_ROOT_NAME) == 0 ||
           strcmp(type->desc.name, VARVE_INACTIVE_NAME) == 0;
}

#endif
