/* The calls that take values with hooks over from their caller. */
#include "core/world/commands.h"
#include "core/world/edit.h"

#include <varve/moved.h>
#include <varve/resource.h>

/* The type of a value that is to be taken over, or NULL for one that the ordinary call deals with. */
static const varve_type *type_to_move(const varve_world *world, varve_value value) {
    const varve_type *type = value.data ? varve_type_of(&world->storage, value.component) : NULL;
    return type && varve_type_has_hooks(type) ? type : NULL;
}

/* Refuses to take over what the world has already. Other faults are left for the call itself to find. */
static varve_status check_sources(const varve_world *world, varve_host *host, const varve_value *values,
                                  size_t count) {
    for (size_t i = 0; values && i < count; i++) {
        const varve_type *type = type_to_move(world, values[i]);
        if (type && varve_world_owns(world, type, values[i].data)) {
            return VARVE_FAIL(
                host, VARVE_ERR_ARGUMENT,
                "cannot move a value of component '%s' that the world owns already: take it first",
                type->desc.name);
        }
    }
    return VARVE_OK;
}

/* ---- At once ---- */

static varve_status check_call(varve_world *world, const varve_value *values, size_t count) {
    return world ? check_sources(world, varve_world_host(world), values, count) : VARVE_ERR_ARGUMENT;
}

varve_entity varve_spawn_moved(varve_world *world, const varve_value *values, size_t value_count) {
    varve_entity entity = 0;
    if (check_call(world, values, value_count) == VARVE_OK) {
        varve_world_spawn(world, values, value_count, VARVE_STAGE_MOVE_HOOKED, &entity);
    }
    return entity;
}

static varve_status edit_moved(varve_world *world, varve_entity entity, varve_edit edit) {
    const varve_status status = check_call(world, edit.set, edit.set_count);
    edit.stage_flags = VARVE_STAGE_MOVE_HOOKED;
    return status == VARVE_OK ? varve_world_edit(world, entity, &edit) : status;
}

varve_status varve_add_moved(varve_world *world, varve_entity entity, varve_component component,
                             void *value) {
    return edit_moved(
        world, entity,
        (varve_edit){.set = &(varve_value){component, value}, .set_count = 1, .only_add = true});
}

varve_status varve_set_moved(varve_world *world, varve_entity entity, varve_component component,
                             void *value) {
    return edit_moved(world, entity, (varve_edit){.set = &(varve_value){component, value}, .set_count = 1});
}

varve_status varve_reshape_moved(varve_world *world, varve_entity entity, const varve_value *set,
                                 size_t set_count, const varve_component *remove, size_t remove_count) {
    return edit_moved(
        world, entity,
        (varve_edit){.set = set, .set_count = set_count, .remove = remove, .remove_count = remove_count});
}

varve_status varve_resource_set_moved(varve_world *world, varve_component component, void *value) {
    const varve_status status = check_call(world, &(varve_value){component, value}, 1);
    return status == VARVE_OK ? varve_resources_set(world, component, value, VARVE_STAGE_MOVE_HOOKED)
                              : status;
}

/* ---- Deferred ----
 *
 * The ordinary call records the command, with NULL for each value that is to be moved. Room for those is
 * taken first, so once it has succeeded they can be put in. */

/* Checks that a buffer can take values over. */
static varve_status check_deferred(varve_commands *commands, const varve_value *values, size_t count) {
    varve_status status =
        varve_busy_check(&commands->busy, &commands->host, "record into a command buffer", NULL);
    for (size_t i = 0; status == VARVE_OK && i < count; i++) {
        const varve_type *type = type_to_move(commands->world, values[i]);
        status = type ? varve_check_placeholders(&commands->host, commands, type, values[i].data) : VARVE_OK;
    }
    return status == VARVE_OK ? check_sources(commands->world, &commands->host, values, count) : status;
}

/* NULL after reporting. */
static void *take_room(varve_commands *commands, size_t count, size_t size, size_t align) {
    return varve_arena_array(&commands->memory, &commands->values, count, size, align,
                             VARVE_COMMANDS_PURPOSE);
}

static varve_command *last_command(const varve_commands *commands) {
    return &commands->list.items[commands->list.count - 1];
}

typedef varve_status recorder(varve_commands *commands, varve_entity entity, varve_component component,
                              const void *value);

static varve_status defer_moved(recorder *record, varve_commands *commands, varve_entity entity,
                                varve_value value) {
    const varve_type *type = commands ? type_to_move(commands->world, value) : NULL;
    if (!type) {
        return record(commands, entity, value.component, value.data);
    }
    varve_status status = check_deferred(commands, &value, 1);
    if (status != VARVE_OK) {
        return status;
    }
    void *room = take_room(commands, 1, type->desc.size, type->desc.align);
    if ((status = room ? record(commands, entity, value.component, NULL) : VARVE_ERR_MEMORY) == VARVE_OK) {
        varve_type_relocate(type, room, value.data, 1);
        last_command(commands)->value = room;
    }
    return status;
}

varve_status varve_defer_add_moved(varve_commands *commands, varve_entity entity, varve_component component,
                                   void *value) {
    return defer_moved(varve_defer_add, commands, entity, (varve_value){component, value});
}

varve_status varve_defer_set_moved(varve_commands *commands, varve_entity entity, varve_component component,
                                   void *value) {
    return defer_moved(varve_defer_set, commands, entity, (varve_value){component, value});
}

varve_entity varve_defer_spawn_moved(varve_commands *commands, const varve_value *values,
                                     size_t value_count) {
    if (!commands || !values || value_count == 0 || value_count > VARVE_MAX_COMPONENTS_PER_ENTITY) {
        return varve_defer_spawn(commands, values, value_count);
    }
    if (check_deferred(commands, values, value_count) != VARVE_OK) {
        return 0;
    }
    varve_value *rest = take_room(commands, value_count, sizeof *rest, VARVE_PLAIN_ALIGN);
    void **rooms = rest ? take_room(commands, value_count, sizeof *rooms, VARVE_PLAIN_ALIGN) : NULL;
    for (size_t i = 0; rooms && i < value_count; i++) {
        const varve_type *type = type_to_move(commands->world, values[i]);
        rest[i] = (varve_value){values[i].component, type ? NULL : values[i].data};
        rooms[i] = type ? take_room(commands, 1, type->desc.size, type->desc.align) : NULL;
        if (type && !rooms[i]) {
            return 0;
        }
    }
    const varve_entity placeholder = rooms ? varve_defer_spawn(commands, rest, value_count) : 0;
    for (size_t i = 0; placeholder && i < value_count; i++) {
        if (rooms[i]) {
            varve_type_relocate(type_to_move(commands->world, values[i]), rooms[i], values[i].data, 1);
            ((varve_value *)last_command(commands)->values)[i].data = rooms[i];
        }
    }
    return placeholder;
}
