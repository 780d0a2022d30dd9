/* Deferred forms of the less common calls of entity.h. record.c has the common ones. */
#include "core/world/commands.h"
#include "core/world/edit.h"
#include "core/world/group.h"

/* ---- A chosen slot ---- */

/* Refuses a slot that the world could never give out. The buffer may be NULL. */
static varve_status check_slot(varve_commands *commands, uint32_t slot) {
    if (!commands) {
        return VARVE_ERR_ARGUMENT;
    }
    if (slot == 0) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT, "slot 0 is the null entity's");
    }
    const uint32_t max_slot = commands->world->storage.index.max_slot;
    if (slot > max_slot) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_LIMIT,
                          "slot %" PRIu32 " is past the limit (max_slot) of %" PRIu32, slot, max_slot);
    }
    return VARVE_OK;
}

static varve_status create_at(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    const uint32_t slot = *(const uint32_t *)request->data;
    if ((outcome->skipped = varve_entity_at(world, slot) != 0)) {
        return VARVE_OK;
    }
    const bool succeeded = varve_create_at(world, slot) != 0;
    outcome->made = varve_entity_at(world, slot); /* it is there after VARVE_ERR_PARTIAL too */
    return succeeded ? VARVE_OK : varve_last_error(world)->status;
}

varve_entity varve_defer_create_at(varve_commands *commands, uint32_t slot) {
    const varve_request request = {.apply = create_at, .data = &slot, .data_size = sizeof slot};
    return check_slot(commands, slot) == VARVE_OK ? varve_defer_creation(commands, &request) : 0;
}

static varve_status revive(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    outcome->skipped = varve_entity_at(world, varve_slot(request->entity)) != 0;
    return outcome->skipped ? VARVE_OK : varve_revive(world, request->entity);
}

varve_status varve_defer_revive(varve_commands *commands, varve_entity entity) {
    const varve_status status = check_slot(commands, varve_slot(entity));
    return status == VARVE_OK
               ? varve_defer_request(commands, &(varve_request){.apply = revive, .entity = entity})
               : status;
}

/* ---- Reshaping ---- */

/* Whether the entity holds another member of this type's group, and the request does not remove it. */
static bool keeps_rival(const varve_world *world, const varve_request *request, const varve_type *type) {
    const varve_table *table = varve_entity_table(world, request->entity);
    const varve_type *held = varve_group_held(table, type);
    if (!varve_group_excludes(held, type)) {
        return false;
    }
    for (size_t i = 0; i < request->component_count; i++) {
        if (varve_is_a(world, (varve_component){held->id}, request->components[i])) {
            return false;
        }
    }
    return true;
}

static varve_status reshape(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    for (size_t i = 0; i < request->value_count; i++) {
        if (keeps_rival(world, request, varve_type_of(&world->storage, request->values[i].component))) {
            outcome->skipped = true;
            return VARVE_OK;
        }
    }
    return varve_world_edit(world, request->entity,
                            &(varve_edit){.set = request->values,
                                          .set_count = request->value_count,
                                          .remove = request->components,
                                          .remove_count = request->component_count,
                                          .stage_flags = VARVE_STAGE_MOVE});
}

/* Refuses to remove a component twice, or one that the same request needs. The request is not checked yet. */
static varve_status check_removal(varve_commands *commands, const varve_request *request, size_t place) {
    const varve_component removed = request->components[place];
    const varve_type *type = varve_type_of(&commands->world->storage, removed);
    if (!type) {
        return varve_check_component(commands->world, &commands->host, removed);
    }
    bool is_repeated = false, is_base = false;
    for (size_t i = 0; i < place; i++) {
        is_repeated |= request->components[i].id == removed.id;
    }
    for (size_t i = 0; request->values && i < request->value_count; i++) {
        is_repeated |= request->values[i].component.id == removed.id;
        is_base |= varve_is_a(commands->world, request->values[i].component, removed);
    }
    if (is_repeated) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT, "component '%s' is named twice",
                          type->desc.name);
    }
    if (is_base) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT,
                          "cannot remove component '%s' while setting a member of its group",
                          type->desc.name);
    }
    return VARVE_OK;
}

varve_status varve_defer_reshape(varve_commands *commands, varve_entity entity, const varve_value *set,
                                 size_t set_count, const varve_component *remove, size_t remove_count) {
    const varve_request request = {.apply = reshape,
                                   .entity = entity,
                                   .needs_entity = true,
                                   .values = set,
                                   .value_count = set_count,
                                   .moves_values = true,
                                   .components = remove,
                                   .component_count = remove_count};
    for (size_t i = 0; commands && remove && i < remove_count; i++) {
        const varve_status status = check_removal(commands, &request, i);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return varve_defer_request(commands, &request);
}
