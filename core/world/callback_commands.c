/* Commands that call back into a binding: see varve_defer_callback. */
#include "core/world/commands.h"

#include <varve/binding.h>

typedef struct callback {
    varve_commands *commands;
    varve_status (*apply)(varve_deferred *deferred);
    void (*release)(void *data);
    void *data;
} callback;

/* Like a value's destroy hook, `release` can change neither the world nor the buffer. */
static void release(const varve_request *request) {
    const callback *call = request->data;
    if (call->release) {
        varve_host *host = varve_world_host(call->commands->world);
        varve_busy_enter(&call->commands->busy, "from inside the release of one of its commands");
        varve_host_enter_value_hook(host);
        call->release(call->data);
        varve_host_leave_value_hook(host);
        varve_busy_leave(&call->commands->busy);
    }
}

static varve_status apply(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    const callback *call = request->data;
    varve_deferred deferred = {.world = world, .commands = call->commands, .data = call->data};
    const varve_status status = call->apply(&deferred);
    outcome->skipped = deferred.skipped && status == VARVE_OK;
    if (varve_took_effect(status) && !outcome->skipped) {
        outcome->made = deferred.made;
        release(request);
    }
    return status;
}

static varve_status check_desc(varve_commands *commands, const varve_defer_desc *desc) {
    if (!desc || !desc->apply || (desc->align & (desc->align - 1)) || desc->align > VARVE_MAX_ALIGN) {
        return VARVE_FAIL(
            &commands->host, VARVE_ERR_ARGUMENT,
            "a deferred callback needs `apply`, and an alignment that is a power of two up to %u",
            VARVE_MAX_ALIGN);
    }
    return varve_busy_check(&commands->busy, &commands->host, "record into a command buffer", NULL);
}

void *varve_defer_callback(varve_commands *commands, const varve_defer_desc *desc) {
    if (!commands || check_desc(commands, desc) != VARVE_OK) {
        return NULL;
    }
    void *data = varve_arena_array(&commands->memory, &commands->values, VARVE_MAX(desc->size, 1), 1,
                                   VARVE_MAX(desc->align, VARVE_PLAIN_ALIGN), VARVE_COMMANDS_PURPOSE);
    if (!data) {
        return NULL;
    }
    const callback call = {commands, desc->apply, desc->release, memset(data, 0, desc->size)};
    const varve_request request = {.apply = apply, .drop = release, .data = &call, .data_size = sizeof call};
    const bool recorded = desc->placeholder
                              ? (*desc->placeholder = varve_defer_creation(commands, &request)) != 0
                              : varve_defer_request(commands, &request) == VARVE_OK;
    return recorded ? data : NULL;
}

void varve_commands_resolve_value(varve_commands *commands, varve_component component, void *value) {
    const varve_type *type = commands ? varve_type_of(&commands->world->storage, component) : NULL;
    if (type && type->shape.has_entities) {
        varve_resolve_placeholders(commands, type, value);
    }
}
