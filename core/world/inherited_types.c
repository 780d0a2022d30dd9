#include "core/world/inherited_types.h"

#include "storage/settings.h"
#include "storage/storage.h"

const char varve_inherited_names[VARVE_INHERITED_KINDS][VARVE_INHERITED_ROLES][24] = {
    {VARVE_PREFAB_ROOT_NAME, VARVE_INHERITS_PREFIX "Prefab", "varve.Keeps.Prefab"},
    {VARVE_INACTIVE_NAME, VARVE_INHERITS_PREFIX "Disabled", "varve.Keeps.Disabled"},
};

varve_component varve_inherited_tag_of(const char *name) {
    for (uint32_t i = 0; i < VARVE_INHERITED_KINDS * VARVE_INHERITED_ROLES; i++) {
        if (strcmp(name, varve_inherited_names[i / VARVE_INHERITED_ROLES][i % VARVE_INHERITED_ROLES]) == 0) {
            return (varve_component){1 + i / VARVE_INHERITED_ROLES};
        }
    }
    return (varve_component){0};
}

bool varve_inherited_types_register(varve_world *world, const char *name) {
    const varve_component tag = varve_inherited_tag_of(name);
    for (size_t role = 0; tag.id && role < VARVE_INHERITED_ROLES; role++) {
        if (!varve_register(world, &(varve_component_desc){.name = varve_inherited_names[tag.id - 1][role]})
                 .id) {
            return false;
        }
    }
    return true;
}
