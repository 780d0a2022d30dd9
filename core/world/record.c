/* Recording commands. It only reads the world, so it may run on any thread, and it reports to the buffer's
 * own host. Like a structural call it checks and reserves first, so a failure leaves the buffer as it was. */
#include "core/world/commands.h"
#include "core/world/group.h"
#include "storage/rows.h"

static const char purpose[] = VARVE_COMMANDS_PURPOSE;

/* ---- The list ---- */

/* Makes room for one command. */
VARVE_ALWAYS_INLINE varve_status begin_command(varve_commands *commands) {
    if (VARVE_UNLIKELY(!commands)) {
        return VARVE_ERR_ARGUMENT;
    }
    if (varve_busy_check(&commands->busy, &commands->host, "record into a command buffer", NULL) !=
        VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    if (VARVE_UNLIKELY(commands->is_spent)) {
        commands->is_spent = false;
        commands->resolved.count = 0;
    }
    return VARVE_RESERVE(&commands->memory, &commands->list, commands->list.count + 1, purpose)
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

/* Appends a command, for the caller to give its pointer. It is written in place, since a copy of one that was
 * just built would wait for those stores. */
static varve_command *push(varve_commands *commands, varve_command_kind kind, uint32_t id,
                           varve_entity entity) {
    assert(commands->list.count < commands->list.capacity);
    varve_command *command = &commands->list.items[commands->list.count++];
    command->kind = kind;
    command->id = id;
    command->entity = entity;
    command->value = NULL;
    return command;
}

/* False after reporting. */
static bool reserve_placeholder(varve_commands *commands) {
    if (commands->resolved.count > VARVE_MAX_SLOT) {
        varve_report(&commands->host, VARVE_ERR_LIMIT,
                     "one command buffer cannot create more than %u entities", VARVE_MAX_SLOT);
        return false;
    }
    return VARVE_RESERVE(&commands->memory, &commands->resolved, commands->resolved.count + 1, purpose);
}

/* Issues the placeholder that was reserved for a command that makes an entity. */
static varve_entity issue_placeholder(varve_commands *commands) {
    if (commands->resolved.count == 0) {
        commands->batch = varve_atomic_add(&commands->world->batch_count, 1);
    }
    const uint32_t place = (uint32_t)commands->resolved.count;
    VARVE_APPEND(&commands->resolved, 0);
    return varve_handle(VARVE_PLACEHOLDER_BIT | place, commands->batch);
}

VARVE_ALWAYS_INLINE varve_status check_handle(varve_commands *commands, varve_entity entity) {
    return VARVE_UNLIKELY(varve_is_placeholder(entity))
               ? varve_check_placeholder(&commands->host, commands, entity)
               : VARVE_OK;
}

/* ---- Values ---- */

/* Whether check_value could refuse a value of a registered type. */
static bool needs_check(const varve_type *type) {
    return type->owns || type->shape.has_entities || type->is_switch;
}

static VARVE_NEVER_INLINE varve_status check_value(varve_commands *commands, varve_component component,
                                                   const void *value) {
    varve_status status = varve_check_component(commands->world, &commands->host, component);
    if (status != VARVE_OK || !value) {
        return status;
    }
    const varve_type *type = varve_type_of(&commands->world->storage, component);
    status = varve_check_placeholders(&commands->host, commands, type, value);
    return status == VARVE_OK ? varve_check_movable(commands->world, &commands->host, type, value) : status;
}

/* Copies a checked value into the buffer. A tag, or NULL, stays NULL. */
VARVE_ALWAYS_INLINE varve_status keep_value(varve_commands *commands, const varve_type *type,
                                            const void *value, void **kept) {
    *kept = NULL;
    if (!value || type->desc.size == 0) {
        return VARVE_OK;
    }
    void *copy =
        varve_arena_take(&commands->memory, &commands->values, type->desc.size, type->desc.align, purpose);
    if (!copy) {
        return VARVE_ERR_MEMORY;
    }
    if (VARVE_LIKELY(!type->owns)) {
        varve_copy_value(copy, value, type->desc.size);
    } else {
        /* The hook may neither change the world nor take the place that this command has reserved. */
        varve_busy_enter(&commands->busy, "from inside the copy hook of one of its values");
        varve_host_enter(varve_world_host(commands->world));
        const bool copied = varve_type_copy(&commands->host, type, copy, value, 1);
        varve_host_leave(varve_world_host(commands->world));
        varve_busy_leave(&commands->busy);
        if (!copied) {
            return VARVE_ERR_MEMORY;
        }
    }
    *kept = copy;
    return VARVE_OK;
}

/* Refuses a value whose component comes earlier in the list too, or has a rival there. It goes pair by pair,
 * since only the world's thread may use the visited set. */
static varve_status check_against_earlier(varve_commands *commands, const varve_value *values, size_t index) {
    const varve_type *second = varve_type_of(&commands->world->storage, values[index].component);
    for (size_t earlier = 0; earlier < index; earlier++) {
        const varve_type *first = varve_type_of(&commands->world->storage, values[earlier].component);
        if (first == second) {
            return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT, "component '%s' is named twice",
                              first->desc.name);
        }
        if (second->base && varve_group_excludes(first, second)) {
            return varve_group_report_rivals(&commands->host, first, second);
        }
    }
    return VARVE_OK;
}

/* Checks values that are to go on one entity. */
VARVE_ALWAYS_INLINE varve_status check_values(varve_commands *commands, const varve_value *values,
                                              size_t count) {
    varve_host *host = &commands->host;
    if (count > VARVE_MAX_COMPONENTS_PER_ENTITY) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "%zu components on one entity are past the limit of %u",
                          count, VARVE_MAX_COMPONENTS_PER_ENTITY);
    }
    varve_status status = varve_check_list(host, values, count, "values");
    uint64_t seen = 0; /* a bit for each id so far, modulo 64 */
    for (size_t i = 0; status == VARVE_OK && i < count; i++) {
        const varve_type *type = varve_type_of(&commands->world->storage, values[i].component);
        const uint64_t bit = (uint64_t)1 << values[i].component.id % 64;
        if (VARVE_UNLIKELY(!type || needs_check(type))) {
            status = check_value(commands, values[i].component, values[i].data);
        }
        if (status == VARVE_OK && VARVE_UNLIKELY((seen & bit) || (type && type->base))) {
            status = check_against_earlier(commands, values, i);
        }
        seen |= bit;
    }
    return status;
}

/* Undoes keep_value, which was given `original`. */
static VARVE_COLD void give_back(varve_commands *commands, varve_value kept, const void *original) {
    const varve_type *type = varve_type_of(&commands->world->storage, kept.component);
    if (!varve_type_is_move_only(type)) {
        varve_commands_drop_value(commands, kept);
    } else if (kept.data && type->desc.relocate) {
        varve_type_relocate(type, (void *)original, kept.data, 1);
    }
}

/* Copies checked values into the buffer, all or none. After a failure the caller still owns any that are
 * move-only. NULL after reporting. */
VARVE_ALWAYS_INLINE varve_value *keep_values(varve_commands *commands, const varve_value *values,
                                             size_t count) {
    const varve_storage *storage = &commands->world->storage;
    varve_value *kept =
        varve_arena_take(&commands->memory, &commands->values, count * sizeof *kept, sizeof(void *), purpose);
    for (size_t i = 0; kept && i < count; i++) {
        void *data;
        if (keep_value(commands, varve_type_of(storage, values[i].component), values[i].data, &data) !=
            VARVE_OK) {
            while (i-- > 0) {
                give_back(commands, kept[i], values[i].data);
            }
            return NULL;
        }
        kept[i] = (varve_value){values[i].component, data};
    }
    return kept;
}

/* ---- The common commands ---- */

VARVE_ALWAYS_INLINE varve_status defer_value(varve_commands *commands, varve_command_kind kind,
                                             varve_entity entity, varve_component component,
                                             const void *value) {
    varve_status status = begin_command(commands);
    if (status != VARVE_OK || (status = check_handle(commands, entity)) != VARVE_OK) {
        return status;
    }
    const varve_type *type = varve_type_of(&commands->world->storage, component);
    if (VARVE_UNLIKELY(!type)) {
        return varve_check_component(commands->world, &commands->host, component);
    }
    if (VARVE_UNLIKELY(needs_check(type)) && (status = check_value(commands, component, value)) != VARVE_OK) {
        return status;
    }
    void *kept;
    status = keep_value(commands, type, value, &kept);
    if (status == VARVE_OK) {
        push(commands, kind, component.id, entity)->value = kept;
    }
    return status;
}

varve_status varve_defer_add(varve_commands *commands, varve_entity entity, varve_component component,
                             const void *value) {
    return defer_value(commands, VARVE_COMMAND_ADD, entity, component, value);
}

varve_status varve_defer_set(varve_commands *commands, varve_entity entity, varve_component component,
                             const void *value) {
    return defer_value(commands, VARVE_COMMAND_SET, entity, component, value);
}

varve_status varve_defer_remove(varve_commands *commands, varve_entity entity, varve_component component) {
    return defer_value(commands, VARVE_COMMAND_REMOVE, entity, component, NULL);
}

varve_status varve_defer_destroy(varve_commands *commands, varve_entity entity) {
    varve_status status = begin_command(commands);
    if (status != VARVE_OK || (status = check_handle(commands, entity)) != VARVE_OK) {
        return status;
    }
    push(commands, VARVE_COMMAND_DESTROY, 0, entity);
    return VARVE_OK;
}

varve_entity varve_defer_spawn(varve_commands *commands, const varve_value *values, size_t value_count) {
    varve_value *kept = NULL;
    if (begin_command(commands) != VARVE_OK || check_values(commands, values, value_count) != VARVE_OK ||
        !reserve_placeholder(commands) ||
        (value_count > 0 && !(kept = keep_values(commands, values, value_count)))) {
        return 0;
    }
    const varve_entity placeholder = issue_placeholder(commands);
    push(commands, VARVE_COMMAND_SPAWN, (uint32_t)value_count, placeholder)->values = kept;
    return placeholder;
}

varve_entity varve_defer_create(varve_commands *commands) {
    return varve_defer_spawn(commands, NULL, 0);
}

/* ---- Requests ---- */

/* Checks a request, and makes room for its command. */
static varve_status begin_request(varve_commands *commands, const varve_request *request) {
    assert(request->apply && (request->data || request->data_size == 0));
    varve_status status = begin_command(commands);
    if (status != VARVE_OK || (status = check_handle(commands, request->entity)) != VARVE_OK ||
        (status = check_handle(commands, request->relative)) != VARVE_OK ||
        (request->value_count > 0 &&
         (status = check_values(commands, request->values, request->value_count)) != VARVE_OK) ||
        request->component_count == 0) {
        return status;
    }
    status = varve_check_list(&commands->host, request->components, request->component_count, "components");
    for (size_t i = 0; status == VARVE_OK && i < request->component_count; i++) {
        status = varve_check_component(commands->world, &commands->host, request->components[i]);
    }
    return status;
}

/* Copies an array of plain data into the buffer. NULL after reporting. */
static void *keep_array(varve_commands *commands, const void *items, size_t count, size_t size) {
    void *kept =
        varve_arena_array(&commands->memory, &commands->values, count, size, sizeof(uint64_t), purpose);
    return kept ? memcpy(kept, items, count * size) : NULL;
}

/* Copies a checked request into the buffer, with all that it points to. NULL after reporting. */
static const varve_request *keep_request(varve_commands *commands, const varve_request *request) {
    varve_request *kept = keep_array(commands, request, 1, sizeof *request);
    if (!kept) {
        return NULL;
    }
    if (kept->component_count > 0 &&
        !(kept->components =
              keep_array(commands, kept->components, kept->component_count, sizeof *kept->components))) {
        return NULL;
    }
    if (kept->data_size > 0 && !(kept->data = keep_array(commands, kept->data, kept->data_size, 1))) {
        return NULL;
    }
    /* The values come last, since they alone would need undoing. */
    if (kept->value_count > 0 && !(kept->values = keep_values(commands, kept->values, kept->value_count))) {
        return NULL;
    }
    return kept;
}

varve_status varve_defer_request(varve_commands *commands, const varve_request *request) {
    const varve_status status = begin_request(commands, request);
    if (status != VARVE_OK) {
        return status;
    }
    const varve_request *kept = keep_request(commands, request);
    if (!kept) {
        return VARVE_ERR_MEMORY;
    }
    push(commands, VARVE_COMMAND_REQUEST, 0, 0)->request = kept;
    return VARVE_OK;
}

varve_entity varve_defer_creation(varve_commands *commands, const varve_request *request) {
    if (begin_request(commands, request) != VARVE_OK || !reserve_placeholder(commands)) {
        return 0;
    }
    const varve_request *kept = keep_request(commands, request);
    if (!kept) {
        return 0;
    }
    const varve_entity placeholder = issue_placeholder(commands);
    push(commands, VARVE_COMMAND_REQUEST, 0, placeholder)->request = kept;
    return placeholder;
}

static varve_status make_call(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    varve_command_call *const *call = request->data;
    return (*call)(world, request->entity, request->components[0], &outcome->skipped);
}

varve_status varve_defer_call(varve_commands *commands, varve_entity entity, varve_component component,
                              varve_command_call *call) {
    return varve_defer_request(commands, &(varve_request){.apply = make_call,
                                                          .entity = entity,
                                                          .needs_entity = true,
                                                          .components = &component,
                                                          .component_count = 1,
                                                          .data = &call,
                                                          .data_size = sizeof call});
}
