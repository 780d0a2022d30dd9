#include "core/world/inherited_types.h"

#include "storage/storage.h"

const char varve_inherited_names[VARVE_INHERITED_KINDS][VARVE_INHERITED_ROLES][24] = {
    {"varve.PrefabRoot", VARVE_INHERITS_PREFIX "Prefab", "varve.Keeps.Prefab"},
    {"varve.Inactive", VARVE_INHERITS_PREFIX "Disabled", "varve.Keeps.Disabled"},
};

bool varve_inherited_types_register(varve_world *world, const char *name) {
    size_t found = 0;
    while (strcmp(name,
                  varve_inherited_names[found / VARVE_INHERITED_ROLES][found % VARVE_INHERITED_ROLES]) != 0) {
        if (++found == (size_t)VARVE_INHERITED_KINDS * VARVE_INHERITED_ROLES) {
            return true;
        }
    }
    for (size_t role = 0; role < VARVE_INHERITED_ROLES; role++) {
        const varve_component_desc desc = {.name =
                                               varve_inherited_names[found / VARVE_INHERITED_ROLES][role]};
        if (!varve_register(world, &desc).id) {
            return false;
        }
    }
    return true;
}
