/* Component types as users see them. */
#include "core/world/bulk_edit.h"
#include "core/world/commands.h"
#include "core/world/detached_type.h"

static const varve_field name_field = {.name = "text", .kind = VARVE_STRING, .size = sizeof(varve_string)};

/* In the order of the ids that the public headers give them. */
static const varve_component_desc built_in_types[] = {
    {.name = "varve.Prefab"},
    {.name = "varve.Disabled"},
    {.name = "varve.Name",
     .size = sizeof(varve_string),
     .align = VARVE_ALIGNOF(varve_string),
     .flags = VARVE_TRACK_ROWS,
     .fields = &name_field,
     .field_count = 1},
};

enum {
    BUILT_IN_COUNT = sizeof built_in_types / sizeof built_in_types[0]
};

/* If `twin` is that of a module's type in `from`, that type as `world` has it. */
static const varve_type *find_owner(const varve_world *world, const varve_world *from,
                                    const varve_type *twin) {
    const char *name = varve_original_name(&twin->desc);
    const varve_type *here = name ? varve_storage_lookup(&world->storage, name) : NULL;
    const varve_type *there = here && here->module ? varve_storage_lookup(&from->storage, name) : NULL;
    return there && there->lease == twin->lease && there->desc.size == twin->desc.size ? here : NULL;
}

/* It has the code of its own world's type, which may be of another build. */
static bool copy_twin(varve_world *world, const varve_type *twin, const varve_type *owner) {
    varve_component_desc desc = owner->desc;
    desc.name = twin->desc.name;
    desc.was = twin->desc.was;
    desc.base = twin->desc.base;
    varve_type *copy = varve_type_of(&world->storage, varve_register(world, &desc));
    if (copy) {
        varve_type_share_lease(copy, owner);
    }
    return copy != NULL;
}

bool varve_world_copy_next_type(varve_world *world, const varve_world *from) {
    const varve_type *original = from->storage.registry.items[world->storage.registry.count].type;
    if (!original) {
        return varve_storage_skip_id(&world->storage);
    }
    const varve_type *owner = find_owner(world, from, original);
    if (owner) {
        return copy_twin(world, original, owner);
    }
    varve_type *copy = varve_type_of(&world->storage, varve_register(world, &original->desc));
    if (copy) {
        copy->module = original->module;
    }
    return copy &&
           (!original->lease || varve_type_open_lease(varve_world_host(world), copy, original->lease));
}

bool varve_world_register_first_types(varve_world *world, const varve_world *like) {
    const size_t count = like ? like->storage.registry.count - 1 : BUILT_IN_COUNT;
    for (size_t i = 0; i < count; i++) {
        if (like ? !varve_world_copy_next_type(world, like) : !varve_register(world, &built_in_types[i]).id) {
            return false;
        }
    }
    return true;
}

varve_component varve_register(varve_world *world, const varve_component_desc *desc) {
    if (!world) {
        return (varve_component){0};
    }
    uint32_t id;
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = setup ? varve_setup_register(world, setup, desc, &id)
                                      : varve_storage_register(&world->storage, desc, &id);
    varve_setup_resume(world, setup);
    return (varve_component){status == VARVE_OK ? id : 0};
}

static varve_status check_unregister(varve_world *world, varve_component component) {
    const varve_status status = varve_world_check_component(world, component);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, component);
    if (component.id <= BUILT_IN_COUNT) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "component '%s' is built in and cannot be unregistered", type->desc.name);
    }
    for (uint32_t id = component.id + 1; type->is_base && id < world->storage.registry.count; id++) {
        const varve_type *member = world->storage.registry.items[id].type;
        if (member && member->base == type) {
            return VARVE_FAIL(varve_world_host(world), VARVE_ERR_BUSY,
                              "cannot unregister component '%s' while it is the base of '%s'",
                              type->desc.name, member->desc.name);
        }
    }
    if (varve_type_has_hooks(type) && (type->references > 1 || varve_commands_mention(world, component))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_BUSY,
                          "cannot unregister component '%s' while a %s holds values that need its hooks",
                          type->desc.name, type->references > 1 ? "snapshot" : "command buffer");
    }
    return world->scene_hooks ? world->scene_hooks->check_unregister(world, component) : VARVE_OK;
}

static varve_status unregister(varve_world *world, varve_component component) {
    varve_storage *storage = &world->storage;
    const varve_registration *registration = &storage->registry.items[component.id];
    const varve_status status = varve_bulk_edit_remove(
        world, varve_select_tables(registration->sparse ? &storage->tables : &registration->tables),
        component);
    if (status != VARVE_OK) {
        return status;
    }
    varve_storage_release_reserved(storage);
    varve_commands_forget(world, component);
    varve_resources_drop(world, component);
    varve_observers_forget(world, component);
    for (size_t i = 0; i < registration->tables.count; i++) {
        registration->tables.items[i]->doomed = true;
    }
    varve_world_sweep_tables(world);
    varve_storage_unregister(storage, component.id);
    return VARVE_OK;
}

static varve_status unregister_with_twins(varve_world *world, varve_component component) {
    varve_component last;
    varve_status status;
    do {
        varve_component twin = component;
        do {
            last = twin;
            status = check_unregister(world, last);
        } while (status == VARVE_OK && (twin = varve_detached_type(world, last)).id);
        status = status == VARVE_OK ? unregister(world, last) : status;
    } while (status == VARVE_OK && last.id != component.id);
    return status;
}

varve_status varve_unregister(varve_world *world, varve_component component) {
    const varve_status status = varve_world_begin(world, "unregister a component type");
    return status == VARVE_OK ? varve_world_end(world, unregister_with_twins(world, component)) : status;
}

void varve_world_forget_types(varve_world *world, uint32_t first_id) {
    varve_storage *storage = &world->storage;
    varve_storage_release_reserved(storage);
    if (storage->registry.count == first_id) {
        return;
    }
    for (size_t id = first_id; id < storage->registry.count; id++) {
        const varve_table_list *tables = &storage->registry.items[id].tables;
        for (size_t i = 0; i < tables->count; i++) {
            tables->items[i]->doomed = true;
        }
    }
    varve_world_sweep_tables(world);
    for (; storage->registry.count > first_id; storage->registry.count--) {
        if (storage->registry.items[storage->registry.count - 1].type) {
            varve_storage_unregister(storage, (uint32_t)storage->registry.count - 1);
        }
    }
    world->resources.count = VARVE_MIN(world->resources.count, first_id);
}

varve_component varve_lookup(const varve_world *world, const char *name) {
    const varve_type *type = world && name ? varve_storage_lookup(&world->storage, name) : NULL;
    return (varve_component){type ? type->id : 0};
}

const varve_component_desc *varve_describe(const varve_world *world, varve_component component) {
    const varve_type *type = world ? varve_type_of(&world->storage, component) : NULL;
    return type ? &type->desc : NULL;
}

varve_component varve_next_component(const varve_world *world, varve_component previous) {
    for (uint64_t id = (uint64_t)previous.id + 1; world && id < world->storage.registry.count; id++) {
        if (world->storage.registry.items[id].type) {
            return (varve_component){(uint32_t)id};
        }
    }
    return (varve_component){0};
}

varve_status varve_destroy_values(varve_world *world, varve_component component, void *values, size_t count) {
    const varve_status status = world ? varve_world_check_component(world, component) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&world->storage, component);
    if (count > 0 && type->owns && (!values || varve_owner_of(world, values))) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "cannot destroy values of component '%s' that are %s", type->desc.name,
                          values ? "still in the world" : "NULL");
    }
    varve_type_destroy(varve_world_host(world), type, values, count);
    return VARVE_OK;
}
