/* Registering component types, and copying them between worlds. */
#include "core/world/detached_type.h"
#include "core/world/world.h"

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

_Static_assert(VARVE_DETAIL_LENGTH(built_in_types) == VARVE_BUILT_IN_TYPES, "every built-in type has a desc");

/* If `twin` holds the detached values of a module's type in `from`, returns `world`'s record of that type. */
static const varve_type *find_owner(const varve_world *world, const varve_world *from,
                                    const varve_type *twin) {
    const char *name = varve_original_name(&twin->desc);
    const varve_type *here = name ? varve_storage_lookup(&world->storage, name) : NULL;
    const varve_type *there = here && here->module ? varve_storage_lookup(&from->storage, name) : NULL;
    return there && there->lease == twin->lease && there->desc.size == twin->desc.size ? here : NULL;
}

/* A switch has an id of its own in the other world, and is copied when that comes. NULL after reporting. */
static varve_type *register_copy(varve_world *world, const varve_component_desc *desc) {
    uint32_t id;
    return varve_storage_register_alone(&world->storage, desc, &id) == VARVE_OK
               ? world->storage.registry.items[id].type
               : NULL;
}

/* The copy takes its hooks from `owner`, not from `twin`: the two worlds may run different builds. */
static bool copy_twin(varve_world *world, const varve_type *twin, const varve_type *owner) {
    varve_component_desc desc = owner->desc;
    desc.name = twin->desc.name;
    desc.was = twin->desc.was;
    desc.base = twin->desc.base;
    varve_type *copy = register_copy(world, &desc);
    if (copy) {
        varve_type_share_lease(copy, owner);
    }
    return copy != NULL;
}

bool varve_world_copy_type(varve_world *world, const varve_world *from, uint32_t id) {
    assert(id < from->storage.registry.count);
    const varve_type *original = from->storage.registry.items[id].type;
    if (!original) {
        return varve_storage_skip_id(&world->storage);
    }
    const varve_type *owner = find_owner(world, from, original);
    if (owner) {
        return copy_twin(world, original, owner);
    }
    varve_type *copy = register_copy(world, &original->desc);
    if (copy) {
        copy->module = original->module;
        copy->is_from_file = original->is_from_file;
    }
    return copy &&
           (!original->lease || varve_type_open_lease(varve_world_host(world), copy, original->lease));
}

bool varve_world_register_first_types(varve_world *world, const varve_world *like) {
    const size_t count = like ? like->storage.registry.count - 1 : VARVE_BUILT_IN_TYPES;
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
    if (desc && desc->name && varve_desc_is_switch(desc) && !varve_lookup(world, desc->name).id) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT,
                     "cannot register '%s': a switch comes with its type, which needs the flag VARVE_TOGGLE",
                     desc->name);
        return (varve_component){0};
    }
    uint32_t id;
    varve_setup *setup = varve_setup_pause(world);
    const varve_status status = setup ? varve_setup_register(world, setup, desc, &id)
                                      : varve_storage_register(&world->storage, desc, &id);
    varve_setup_resume(world, setup);
    return (varve_component){status == VARVE_OK ? id : 0};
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
