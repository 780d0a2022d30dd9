/* Placeholders that were written into the world in place: see varve_defer_resolve. The notes of where to look
 * lie in the buffer's arena, and are read just before it is emptied, when every placeholder has its entity.
 */
#include "core/world/commands.h"

#include <varve/binding.h>

typedef struct varve_written {
    const struct varve_written *next;
    varve_entity entity; /* 0 for a resource */
    varve_component component;
} varve_written;

typedef struct search {
    const varve_commands *commands;
    bool is_found;
} search;

static varve_entity look_for_own(varve_entity entity, void *user) {
    search *state = user;
    state->is_found |= varve_is_own_placeholder(state->commands, entity);
    return entity;
}

/* Another buffer's placeholder is left for that buffer. */
static varve_entity resolve_own(varve_entity entity, void *commands) {
    return varve_is_own_placeholder(commands, entity) ? varve_commands_resolve(commands, entity) : entity;
}

static void resolve_note(varve_commands *commands, const varve_written *note) {
    varve_world *world = commands->world;
    const varve_type *type = varve_type_of(&world->storage, note->component);
    const void *value = note->entity ? varve_get(world, note->entity, note->component)
                                     : varve_resource(world, note->component);
    search state = {commands, false};
    if (value) {
        varve_shape_remap(&type->shape, (void *)value, 1, look_for_own, &state);
    }
    void *written = !state.is_found ? NULL
                    : note->entity  ? varve_get_mut(world, note->entity, note->component)
                                    : varve_resource_mut(world, note->component);
    if (written) {
        varve_shape_remap(&type->shape, written, 1, resolve_own, commands);
    }
}

static void resolve_written(varve_commands *commands) {
    /* In a value's hook the world may be ending, and its values gone. */
    const bool may_look =
        commands->resolved.count > 0 && !varve_host_is_in_value_hook(varve_world_host(commands->world));
    for (const varve_written *note = commands->written; note && may_look; note = note->next) {
        resolve_note(commands, note);
    }
    commands->written = NULL;
    commands->resolve_written = NULL;
}

static varve_status do_nothing(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)world, (void)request, (void)outcome;
    return VARVE_OK;
}

varve_status varve_defer_resolve(varve_commands *commands, varve_entity entity, varve_component component) {
    varve_status status =
        commands ? varve_busy_check(&commands->busy, &commands->host, "record into a command buffer", NULL)
                 : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK ||
        (status = varve_check_component(commands->world, &commands->host, component)) != VARVE_OK) {
        return status;
    }
    /* A buffer with no command is never applied, and so never emptied. */
    if (commands->list.count == 0 &&
        (status = varve_defer_request(commands, &(varve_request){.apply = do_nothing})) != VARVE_OK) {
        return status;
    }
    varve_written *note = varve_arena_array(&commands->memory, &commands->values, 1, sizeof *note,
                                            sizeof(uint64_t), VARVE_COMMANDS_PURPOSE);
    if (!note) {
        return VARVE_ERR_MEMORY;
    }
    *note = (varve_written){commands->written, entity, component};
    commands->written = note;
    commands->resolve_written = resolve_written;
    return VARVE_OK;
}
