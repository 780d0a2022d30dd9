#include "core/world/detached_type.h"

#include "storage/base/prefix.h"

#include <stdio.h>
#include <string.h>

const char *varve_original_name(const varve_component_desc *twin) {
    return varve_after_prefix(twin->name, VARVE_DETACHED_PREFIX);
}

varve_component varve_detached_type(const varve_world *world, varve_component component) {
    const varve_component_desc *original = varve_describe(world, component);
    char name[256];
    if (!original) {
        return (varve_component){0};
    }
    if ((size_t)snprintf(name, sizeof name, VARVE_DETACHED_PREFIX "%s", original->name) < sizeof name) {
        return varve_lookup(world, name);
    }
    /* The name is too long for the buffer, and a call that only reads may not allocate. So search. */
    varve_component twin = {0};
    while ((twin = varve_next_component(world, twin)).id) {
        const char *of = varve_original_name(varve_describe(world, twin));
        if (of && strcmp(of, original->name) == 0) {
            break;
        }
    }
    return twin;
}
