/* Placeholders: handles that stand for the entities which a command buffer is going to make. */
#include "core/world/commands.h"

/* ---- Checking ---- */

varve_status varve_check_placeholder(varve_host *host, const varve_commands *commands,
                                     varve_entity placeholder) {
    if (commands && !commands->is_spent && varve_is_own_placeholder(commands, placeholder)) {
        return VARVE_OK;
    }
    return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, VARVE_ENTITY_FORMAT " is a placeholder%s",
                      VARVE_ENTITY_PARTS(placeholder),
                      commands ? " from another command buffer, or from before this one was applied"
                               : ", which means nothing outside its command buffer");
}

typedef struct reference_check {
    varve_host *host;
    const varve_commands *commands;
    varve_status status;
} reference_check;

static varve_entity check_reference(varve_entity entity, void *user) {
    reference_check *check = user;
    if (check->status == VARVE_OK && varve_is_placeholder(entity)) {
        check->status = varve_check_placeholder(check->host, check->commands, entity);
    }
    return entity;
}

varve_status varve_check_placeholders(varve_host *host, const varve_commands *commands,
                                      const varve_type *type, const void *value) {
    reference_check check = {host, commands, VARVE_OK};
    if (value && type->shape.has_entities) {
        varve_shape_remap(&type->shape, (void *)value, 1, check_reference, &check);
    }
    return check.status;
}

/* ---- Resolving ---- */

varve_entity varve_commands_resolve(const varve_commands *commands, varve_entity placeholder) {
    if (!varve_is_placeholder(placeholder)) {
        return placeholder;
    }
    return commands && varve_is_own_placeholder(commands, placeholder)
               ? commands->resolved.items[varve_placeholder_place(placeholder)]
               : 0;
}

static varve_entity resolve_reference(varve_entity entity, void *commands) {
    return varve_commands_resolve(commands, entity);
}

void varve_resolve_placeholders(varve_commands *commands, const varve_type *type, void *value) {
    if (value && commands->resolved.count > 0) {
        varve_shape_remap(&type->shape, value, 1, resolve_reference, commands);
    }
}
