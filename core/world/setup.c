#include "core/world/world.h"
#include "storage/base/prefix.h"

/* ---- Pausing ---- */

varve_setup *varve_setup_pause(varve_world *world) {
    if (!world || !world->setup || varve_busy_depth(&world->storage.host.busy) != 1) {
        return NULL;
    }
    varve_setup *setup = world->setup;
    world->setup = NULL;
    varve_host_leave(varve_world_host(world));
    return setup;
}

void varve_setup_resume(varve_world *world, varve_setup *setup) {
    if (setup) {
        assert(!world->setup);
        varve_busy_enter(&varve_world_host(world)->busy,
                         "from inside a module's set-up: do that once the module is loaded");
        world->setup = setup;
    }
}

uint32_t varve_setup_build(const varve_world *world) {
    return world->setup ? world->setup->builds.arriving : 0;
}

/* ---- Types ---- */

varve_type *varve_setup_successor(const varve_setup *setup, uint32_t id) {
    for (size_t i = 0; i < setup->successors.count; i++) {
        if (setup->successors.items[i]->id == id) {
            return setup->successors.items[i];
        }
    }
    return NULL;
}

static varve_status claim(varve_world *world, const varve_setup *setup, varve_type *type) {
    type->module = setup->module;
    return varve_type_open_lease(varve_world_host(world), type, NULL) ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status add_successor(varve_world *world, varve_setup *setup, const varve_component_desc *desc,
                                  uint32_t id) {
    varve_memory *memory = &world->storage.memory;
    if (!VARVE_RESERVE(memory, &setup->successors, setup->successors.count + 1, "a module")) {
        return VARVE_ERR_MEMORY;
    }
    varve_type *type;
    varve_status status = varve_type_create(memory, desc, id, &type);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *earlier = varve_setup_successor(setup, id);
    if (earlier) {
        status = varve_type_match_again(memory->host, earlier, type);
        varve_type_release(memory, type);
        return status;
    }
    setup->successors.items[setup->successors.count++] = type;
    return claim(world, setup, type);
}

varve_status varve_setup_register(varve_world *world, varve_setup *setup, const varve_component_desc *desc,
                                  uint32_t *id) {
    varve_storage *storage = &world->storage;
    const varve_type *known = desc && desc->name ? varve_storage_lookup(storage, desc->name) : NULL;
    if (known && known->module == setup->module && known->id < setup->first_new_id) {
        *id = known->id;
        return add_successor(world, setup, desc, known->id);
    }
    const varve_status status = varve_storage_register(storage, desc, id);
    if (status != VARVE_OK || known) {
        return status;
    }
    varve_type *type = storage->registry.items[*id].type;
    return varve_has_prefix(type->desc.name, "varve.") ? VARVE_OK : claim(world, setup, type);
}
