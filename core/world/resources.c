#include "core/world/world.h"

#include <string.h>

varve_resource_slot *varve_resource_stamp(varve_world *world, uint32_t id) {
    assert(id < world->resources.count);
    varve_resource_slot *slot = &world->resources.items[id];
    slot->version++;
    if (slot->tick != world->storage.head.tick) {
        slot->tick = world->storage.head.tick;
        varve_dirty_set_touch(&world->storage.dirty.resources, id);
    }
    return slot;
}

static void stamp(varve_world *world, uint32_t id) {
    varve_detail_mark(&varve_resource_stamp(world, id)->dirty, UINT64_MAX);
}

void varve_resource_mark_dirty(varve_world *world, uint32_t id) {
    varve_detail_mark(&world->resources.items[id].dirty, UINT64_MAX);
    varve_dirty_set_touch(&world->storage.dirty.resources, id);
}

static const varve_type *type_at(const varve_world *world, size_t id) {
    return world->storage.registry.items[id].type;
}

bool varve_resources_extend(varve_world *world, size_t count) {
    varve_resources *resources = &world->resources;
    if (!VARVE_RESERVE(&world->storage.memory, resources, count, "resources") ||
        !varve_dirty_set_reserve(&world->storage.memory, &world->storage.dirty.resources, count)) {
        return false;
    }
    while (resources->count < count) {
        resources->items[resources->count++] = (varve_resource_slot){0};
    }
    return true;
}

void *varve_resource_allocate(varve_world *world, const varve_type *type) {
    if (!varve_resources_extend(world, (size_t)type->id + 1)) {
        return NULL;
    }
    return varve_allocate_aligned(&world->storage.contents, VARVE_MAX(type->desc.size, 1), type->desc.align,
                                  "a resource");
}

void varve_resource_release(varve_world *world, const varve_type *type, void *block) {
    varve_release_aligned(&world->storage.contents, block, VARVE_MAX(type->desc.size, 1), type->desc.align);
}

/* Moves the present value to `out`, or destroys it if that is NULL. Its block stays. */
static void give_up(varve_world *world, const varve_type *type, void *out) {
    assert(type->id < world->resources.count);
    varve_resource_slot *slot = &world->resources.items[type->id];
    if (slot->value && out && out != slot->value) {
        varve_type_relocate(type, out, slot->value, 1);
    } else if (slot->value && !out) {
        varve_type_destroy(varve_world_host(world), type, slot->value, 1);
    }
    stamp(world, type->id);
}

static void exchange_block(varve_world *world, const varve_type *type, void *block) {
    varve_resource_release(world, type, world->resources.items[type->id].value);
    varve_atomic_store_pointer(&world->resources.items[type->id].value, block);
}

void varve_resources_install(varve_world *world, const varve_type *type, void *block) {
    give_up(world, type, NULL);
    exchange_block(world, type, block);
}

void varve_resources_overwrite(varve_world *world, const varve_type *type, const void *value) {
    assert(type->id < world->resources.count && world->resources.items[type->id].value);
    give_up(world, type, NULL);
    varve_type_relocate(type, world->resources.items[type->id].value, value, 1);
}

void varve_resources_drop(varve_world *world, varve_component component) {
    if (varve_resource(world, component)) {
        varve_resources_install(world, type_at(world, component.id), NULL);
    }
}

varve_status varve_resources_stage_initial(varve_world *world, varve_staged **staged) {
    if (!(*staged = varve_world_scratch(world, world->resources.count, sizeof **staged))) {
        return VARVE_ERR_MEMORY;
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        (*staged)[id] = (varve_staged){0};
        const varve_status status =
            world->resources.items[id].value
                ? varve_stage(world, &(*staged)[id], (varve_column){.component = {id}}, 1, 0)
                : VARVE_OK;
        if (status != VARVE_OK) {
            varve_unstage(world, *staged, id);
            return status;
        }
    }
    return VARVE_OK;
}

void varve_resources_reset(varve_world *world, const varve_staged *staged) {
    for (size_t id = 0; id < world->resources.count; id++) {
        if (staged[id].type) {
            varve_resources_overwrite(world, staged[id].type, staged[id].data);
        }
    }
}

void varve_resources_swap(varve_world *world, varve_world *other) {
    for (uint32_t id = 0; id < VARVE_MIN(world->resources.count, other->resources.count); id++) {
        varve_resource_slot *here = &world->resources.items[id];
        varve_resource_slot *there = &other->resources.items[id];
        if (here->value || there->value) {
            VARVE_EXCHANGE(void *, here->value, there->value);
            stamp(world, id);
            stamp(other, id);
        }
    }
}

void varve_resources_discard(varve_world *world) {
    for (uint32_t id = 0; id < world->resources.count; id++) {
        varve_resources_drop(world, (varve_component){id});
    }
    VARVE_DISCARD(&world->storage.memory, &world->resources);
}

/* ---- Public calls ---- */

static varve_status check_present(varve_world *world, varve_component component) {
    const varve_status status = varve_world_check_component(world, component);
    if (status == VARVE_OK && !varve_resource(world, component)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING, "there is no resource '%s'",
                          type_at(world, component.id)->desc.name);
    }
    return status;
}

void *varve_resource_mut(varve_world *world, varve_component component) {
    if (!world) {
        return NULL;
    }
    VARVE_AUDIT(&world->storage.head, NULL, component.id, true);
    if (check_present(world, component) != VARVE_OK ||
        (VARVE_UNLIKELY(world->is_local_step) && varve_world_check_local(world, component) != VARVE_OK)) {
        return NULL;
    }
    stamp(world, component.id);
    return world->resources.items[component.id].value;
}

static varve_status put(varve_world *world, varve_component component, const void *value, void *old,
                        uint32_t stage_flags) {
    const varve_type *type = type_at(world, component.id);
    /* In an exchange, such a value is not staged, and has to leave `old` before the present one goes there.
     */
    const bool exchanges = value && value == old && type->desc.relocate && varve_type_is_move_only(type);
    void *block = NULL;
    if ((exchanges || !varve_resource(world, component)) && !(block = varve_resource_allocate(world, type))) {
        return VARVE_ERR_MEMORY;
    }
    varve_staged staged;
    const varve_status status =
        varve_stage(world, &staged, (varve_column){component, value, 0}, 1, stage_flags | VARVE_STAGE_DETACH);
    if (status != VARVE_OK) {
        varve_resource_release(world, type, block);
        return status;
    }
    if (block) {
        varve_type_relocate(type, block, staged.data, 1);
    }
    give_up(world, type, old);
    if (block) {
        exchange_block(world, type, block);
    } else {
        varve_type_relocate(type, world->resources.items[component.id].value, staged.data, 1);
    }
    return VARVE_OK;
}

static const char write_in_place[] = "write through varve_resource_mut";

/* Systems may change some resources where other structural calls are refused. */
static varve_status begin_change(varve_world *world, varve_component component, const char *action,
                                 const char *advice) {
    if (world && world->resource_gate) {
        return world->resource_gate->enter(world, component, action);
    }
    return world && world->is_local_step ? varve_world_begin_local(world, action, component)
                                         : varve_world_begin_advising(world, action, advice);
}

static varve_status end_change(varve_world *world, varve_status status) {
    if (world->resource_gate) {
        world->resource_gate->leave(world);
        return status;
    }
    return varve_world_end(world, status);
}

varve_status varve_resources_set(varve_world *world, varve_component component, const void *value,
                                 uint32_t stage_flags) {
    varve_status status = begin_change(world, component, "set a resource", write_in_place);
    if (status != VARVE_OK) {
        return status;
    }
    status = varve_world_check_component(world, component);
    return end_change(world, status == VARVE_OK ? put(world, component, value, NULL, stage_flags) : status);
}

varve_status varve_resource_set(varve_world *world, varve_component component, const void *value) {
    return varve_resources_set(world, component, value, 0);
}

varve_status varve_resource_replace(varve_world *world, varve_component component, const void *value,
                                    void *old) {
    varve_status status = begin_change(world, component, "replace a resource", write_in_place);
    if (status != VARVE_OK) {
        return status;
    }
    status = check_present(world, component);
    return end_change(world, status == VARVE_OK ? put(world, component, value, old, 0) : status);
}

varve_status varve_resource_take(varve_world *world, varve_component component, void *out) {
    const varve_component_desc *desc = varve_describe(world, component);
    if (desc && desc->size > 0 && !out) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "cannot take resource '%s' into NULL",
                          desc->name);
    }
    return varve_resource_replace(world, component, NULL, out);
}

varve_status varve_resource_remove(varve_world *world, varve_component component, void *old) {
    varve_status status = begin_change(world, component, "remove a resource", "use a command buffer");
    if (status != VARVE_OK) {
        return status;
    }
    if ((status = check_present(world, component)) == VARVE_OK) {
        give_up(world, type_at(world, component.id), old);
        exchange_block(world, type_at(world, component.id), NULL);
    }
    return end_change(world, status);
}
