#include "core/world/id_types.h"

varve_component_desc varve_id_type_desc(const char *name) {
    static const varve_field value = {.name = "value", .kind = VARVE_U64, .size = sizeof(uint64_t)};
    if (strcmp(name, VARVE_AWAY_NAME) == 0) {
        return (varve_component_desc){.name = name};
    }
    const bool is_id = strcmp(name, VARVE_ID_NAME) == 0;
    return (varve_component_desc){.name = is_id || strcmp(name, VARVE_ID_SEED_NAME) == 0 ? name : NULL,
                                  .size = sizeof(uint64_t),
                                  .flags = is_id ? VARVE_SPARSE | VARVE_UNHASHED : 0,
                                  .fields = &value,
                                  .field_count = 1};
}

bool varve_id_types_register(varve_world *world, const char *name) {
    const varve_component_desc desc = varve_id_type_desc(name);
    return !desc.name || varve_register(world, &desc).id;
}
