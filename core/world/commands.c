/* The life of a command buffer, and recording into it. apply.c has the rest. */
#include "core/world/commands.h"

#include "core/world/group.h"
#include "storage/rows.h"

static const char purpose[] = "a command buffer";

/* ---- Buffers ---- */

static void tell_world(const varve_error *error, void *world) {
    varve_report(varve_world_host(world), error->status, "%s", error->message);
}

varve_commands *varve_commands_make(varve_world *world, uint32_t depth) {
    varve_commands *commands = varve_allocate(&world->storage.memory, 1, sizeof *commands, purpose);
    if (!commands) {
        return NULL;
    }
    commands->world = world;
    commands->depth = depth;
    commands->host = (varve_host){.on_error = tell_world, .user = world};
    commands->memory = (varve_memory){.allocator = world->storage.memory.allocator, .host = &commands->host};
    commands->next = world->buffers;
    if (world->buffers) {
        world->buffers->previous = commands;
    }
    return world->buffers = commands;
}

varve_commands *varve_commands_create(varve_world *world) {
    if (world && world->storage.host.parallel) {
        varve_report(varve_world_host(world), VARVE_ERR_BUSY,
                     "cannot make a command buffer from inside a parallel system");
        return NULL;
    }
    return world ? varve_commands_make(world, 0) : NULL;
}

bool varve_commands_open_reactions(varve_world *world) {
    return world->reactions || (world->reactions = varve_commands_make(world, 1));
}

static void drop_value(varve_world *world, varve_component component, const void *value) {
    if (value) {
        varve_type_destroy(varve_world_host(world), varve_type_of(&world->storage, component), (void *)value,
                           1);
    }
}

void varve_command_drop(varve_commands *commands, const varve_command *command) {
    if (command->kind == VARVE_COMMAND_ADD || command->kind == VARVE_COMMAND_SET) {
        drop_value(commands->world, (varve_component){command->id}, command->value);
    }
    for (uint32_t i = 0; command->kind == VARVE_COMMAND_SPAWN && i < command->id; i++) {
        drop_value(commands->world, command->values[i].component, command->values[i].data);
    }
}

void varve_commands_empty(varve_commands *commands) {
    commands->is_applying = true; /* a destroy hook may not record meanwhile */
    for (; commands->done < commands->list.count; commands->done++) {
        varve_command_drop(commands, &commands->list.items[commands->done]);
    }
    commands->is_applying = false;
    commands->list.count = commands->done = 0;
    commands->is_spent = true;
    varve_arena_reset(&commands->values);
}

static void release_lists(varve_commands *commands) {
    VARVE_DISCARD(&commands->memory, &commands->list);
    varve_arena_discard(&commands->memory, &commands->values);
}

static void release_buffer(varve_commands *commands) {
    varve_world *world = commands->world;
    varve_commands_empty(commands);
    release_lists(commands);
    VARVE_DISCARD(&commands->memory, &commands->resolved);
    *(commands->previous ? &commands->previous->next : &world->buffers) = commands->next;
    if (commands->next) {
        commands->next->previous = commands->previous;
    }
    varve_release(&world->storage.memory, commands, 1, sizeof *commands);
}

static varve_status check_idle(varve_commands *commands, const char *action) {
    if (!commands) {
        return VARVE_ERR_ARGUMENT;
    }
    if (commands->is_applying) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_BUSY,
                          "cannot %s a command buffer while it is being applied", action);
    }
    return VARVE_OK;
}

void varve_commands_destroy(varve_commands *commands) {
    if (commands && (commands->depth > 0 || commands->is_lent)) {
        varve_report(&commands->host, VARVE_ERR_ARGUMENT,
                     "a %s command buffer belongs to the world and cannot be destroyed",
                     commands->is_lent ? "system's" : "notice's");
    } else if (commands && varve_world_host(commands->world)->parallel) {
        varve_report(varve_world_host(commands->world), VARVE_ERR_BUSY,
                     "cannot destroy a command buffer from inside a parallel system");
    } else if (commands && varve_is_held(&commands->holds)) {
        varve_report(&commands->host, VARVE_ERR_BUSY,
                     "cannot destroy a command buffer that varve_each is using");
    } else if (check_idle(commands, "destroy") == VARVE_OK) {
        release_buffer(commands);
    }
}

varve_status varve_commands_clear(varve_commands *commands) {
    if (commands && commands->is_lent && varve_world_host(commands->world)->parallel) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_BUSY,
                          "a parallel system cannot clear its command buffer, which other calls may share");
    }
    const varve_status status = check_idle(commands, "clear");
    if (status == VARVE_OK) {
        varve_commands_empty(commands);
    }
    return status;
}

varve_commands_stats varve_commands_measure(const varve_commands *commands) {
    if (!commands) {
        return (varve_commands_stats){0};
    }
    return (varve_commands_stats){commands->applied, commands->skipped,
                                  commands->list.count - commands->done};
}

const varve_error *varve_commands_error(const varve_commands *commands) {
    static const varve_error no_buffer = {VARVE_ERR_ARGUMENT, "the command buffer is NULL"};
    return commands ? &commands->host.error : &no_buffer;
}

/* ---- All of a world's buffers ---- */

static bool names(const varve_command *command, varve_component component) {
    for (uint32_t i = 0; command->kind == VARVE_COMMAND_SPAWN && i < command->id; i++) {
        if (command->values[i].component.id == component.id) {
            return true;
        }
    }
    return command->kind != VARVE_COMMAND_SPAWN && command->id == component.id;
}

bool varve_commands_mention(const varve_world *world, varve_component component) {
    for (const varve_commands *commands = world->buffers; commands; commands = commands->next) {
        for (size_t i = commands->done; i < commands->list.count; i++) {
            if (commands->list.items[i].kind != VARVE_COMMAND_REMOVE &&
                commands->list.items[i].kind != VARVE_COMMAND_CALL &&
                names(&commands->list.items[i], component)) {
                return true;
            }
        }
    }
    return false;
}

void varve_commands_forget(varve_world *world, varve_component component) {
    for (varve_commands *commands = world->buffers; commands; commands = commands->next) {
        for (size_t i = commands->done; i < commands->list.count; i++) {
            const varve_command command = commands->list.items[i];
            if (names(&command, component)) {
                commands->list.items[i] = (varve_command){.kind = VARVE_COMMAND_VOID};
                commands->is_applying = true; /* a destroy hook may not end this buffer meanwhile */
                varve_command_drop(commands, &command);
                commands->is_applying = false;
            }
        }
    }
}

size_t varve_commands_bytes(const varve_world *world) {
    size_t bytes = 0;
    for (const varve_commands *commands = world->buffers; commands; commands = commands->next) {
        bytes += commands->memory.bytes;
    }
    return bytes;
}

void varve_commands_compact_all(varve_world *world) {
    for (varve_commands *commands = world->buffers; commands; commands = commands->next) {
        if (commands->list.count == 0) {
            release_lists(commands);
        }
    }
}

void varve_commands_empty_all(varve_world *world) {
    for (varve_commands *commands = world->buffers; commands; commands = commands->next) {
        varve_commands_empty(commands);
    }
}

void varve_commands_discard_all(varve_world *world) {
    while (world->buffers) {
        release_buffer(world->buffers);
    }
}

/* ---- Recording ---- */

/* Makes room for one command. */
VARVE_ALWAYS_INLINE varve_status begin_command(varve_commands *commands) {
    if (VARVE_UNLIKELY(!commands || commands->is_applying)) {
        return check_idle(commands, "record into");
    }
    if (VARVE_UNLIKELY(commands->is_spent)) {
        commands->is_spent = false;
        commands->resolved.count = 0;
    }
    return VARVE_RESERVE(&commands->memory, &commands->list, commands->list.count + 1, purpose)
               ? VARVE_OK
               : VARVE_ERR_MEMORY;
}

static varve_status push(varve_commands *commands, varve_command command) {
    commands->list.items[commands->list.count++] = command;
    return VARVE_OK;
}

static bool is_own(const varve_commands *commands, varve_entity placeholder) {
    return varve_generation(placeholder) == commands->batch &&
           (varve_slot(placeholder) & ~VARVE_PLACEHOLDER_BIT) < commands->resolved.count;
}

static varve_status check_placeholder(varve_host *host, const varve_commands *commands, varve_entity entity) {
    if (commands && !commands->is_spent && is_own(commands, entity)) {
        return VARVE_OK;
    }
    return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, VARVE_ENTITY_FORMAT " is a placeholder%s",
                      VARVE_ENTITY_PARTS(entity),
                      commands ? " from another command buffer, or from before this one was applied"
                               : ", which means nothing outside its command buffer");
}

VARVE_ALWAYS_INLINE varve_status check_handle(varve_commands *commands, varve_entity entity) {
    return VARVE_UNLIKELY(varve_is_placeholder(entity)) ? check_placeholder(&commands->host, commands, entity)
                                                        : VARVE_OK;
}

varve_entity varve_commands_resolve(const varve_commands *commands, varve_entity placeholder) {
    if (!varve_is_placeholder(placeholder)) {
        return placeholder;
    }
    return commands && is_own(commands, placeholder)
               ? commands->resolved.items[varve_slot(placeholder) & ~VARVE_PLACEHOLDER_BIT]
               : 0;
}

typedef struct reference_check {
    varve_host *host;
    const varve_commands *commands;
    varve_status status;
} reference_check;

static varve_entity check_reference(varve_entity entity, void *user) {
    reference_check *check = user;
    if (check->status == VARVE_OK && varve_is_placeholder(entity)) {
        check->status = check_placeholder(check->host, check->commands, entity);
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
        commands->is_applying = true;
        varve_host_enter(varve_world_host(commands->world));
        const bool copied = varve_type_copy(&commands->host, type, copy, value, 1);
        varve_host_leave(varve_world_host(commands->world));
        commands->is_applying = false;
        if (!copied) {
            return VARVE_ERR_MEMORY;
        }
    }
    *kept = copy;
    return VARVE_OK;
}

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
    if (VARVE_UNLIKELY(type->owns || type->shape.has_entities) &&
        (status = check_value(commands, component, value)) != VARVE_OK) {
        return status;
    }
    void *kept;
    status = keep_value(commands, type, value, &kept);
    return status == VARVE_OK ? push(commands, (varve_command){kind, component.id, entity, {kept}}) : status;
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

varve_status varve_defer_call(varve_commands *commands, varve_entity entity, varve_component component,
                              varve_command_call *call) {
    const varve_status status = defer_value(commands, VARVE_COMMAND_CALL, entity, component, NULL);
    if (status == VARVE_OK) {
        commands->list.items[commands->list.count - 1].call = call;
    }
    return status;
}

static varve_status defer_link(varve_commands *commands, varve_command_kind kind, varve_entity entity,
                               varve_entity parent) {
    varve_status status = begin_command(commands);
    status = status == VARVE_OK ? check_handle(commands, entity) : status;
    status = status == VARVE_OK ? check_handle(commands, parent) : status;
    return status == VARVE_OK
               ? push(commands, (varve_command){.kind = kind, .entity = entity, .parent = parent})
               : status;
}

varve_status varve_defer_destroy(varve_commands *commands, varve_entity entity) {
    return defer_link(commands, VARVE_COMMAND_DESTROY, entity, 0);
}

varve_status varve_defer_set_parent(varve_commands *commands, varve_entity child, varve_entity parent) {
    return defer_link(commands, VARVE_COMMAND_SET_PARENT, child, parent);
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

/* Records a command that makes an entity, under the placeholder that was reserved for it. */
static varve_entity push_with_placeholder(varve_commands *commands, varve_command command) {
    if (commands->resolved.count == 0) {
        commands->batch = varve_atomic_add(&commands->world->batch_count, 1);
    }
    command.entity =
        varve_handle(VARVE_PLACEHOLDER_BIT | (uint32_t)commands->resolved.count, commands->batch);
    commands->resolved.items[commands->resolved.count++] = 0;
    push(commands, command);
    return command.entity;
}

static varve_status check_spawn(varve_commands *commands, const varve_value *values, size_t count) {
    varve_host *host = &commands->host;
    if (count > VARVE_MAX_COMPONENTS_PER_ENTITY) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "%zu components on one entity are past the limit of %u",
                          count, VARVE_MAX_COMPONENTS_PER_ENTITY);
    }
    varve_status status = varve_check_list(host, values, count, "values");
    for (size_t i = 0; status == VARVE_OK && i < count; i++) {
        status = check_value(commands, values[i].component, values[i].data);
        /* Pair by pair, since the visited set is not for other threads. */
        for (size_t earlier = 0; status == VARVE_OK && earlier < i; earlier++) {
            const varve_type *first = varve_type_of(&commands->world->storage, values[earlier].component);
            const varve_type *second = varve_type_of(&commands->world->storage, values[i].component);
            if (first == second) {
                return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "component '%s' is named twice",
                                  first->desc.name);
            }
            if (second->base && varve_group_excludes(first, second)) {
                return varve_group_report_rivals(host, first, second);
            }
        }
    }
    return status;
}

static varve_value *keep_values(varve_commands *commands, const varve_value *values, size_t count) {
    const varve_storage *storage = &commands->world->storage;
    varve_value *kept =
        varve_arena_take(&commands->memory, &commands->values, count * sizeof *kept, sizeof(void *), purpose);
    for (size_t i = 0; kept && i < count; i++) {
        void *data;
        if (keep_value(commands, varve_type_of(storage, values[i].component), values[i].data, &data) !=
            VARVE_OK) {
            while (i-- > 0) {
                if (!varve_type_is_move_only(varve_type_of(storage, kept[i].component))) {
                    drop_value(commands->world, kept[i].component, kept[i].data);
                }
            }
            return NULL;
        }
        kept[i] = (varve_value){values[i].component, data};
    }
    return kept;
}

varve_entity varve_defer_spawn(varve_commands *commands, const varve_value *values, size_t value_count) {
    varve_value *kept = NULL;
    if (begin_command(commands) != VARVE_OK || check_spawn(commands, values, value_count) != VARVE_OK ||
        !reserve_placeholder(commands) ||
        (value_count > 0 && !(kept = keep_values(commands, values, value_count)))) {
        return 0;
    }
    return push_with_placeholder(
        commands, (varve_command){.kind = VARVE_COMMAND_SPAWN, .id = (uint32_t)value_count, .values = kept});
}

varve_entity varve_defer_create(varve_commands *commands) {
    return varve_defer_spawn(commands, NULL, 0);
}

static varve_entity defer_copy(varve_commands *commands, varve_command_kind kind, varve_entity source,
                               varve_entity parent) {
    if (begin_command(commands) != VARVE_OK || check_handle(commands, source) != VARVE_OK ||
        check_handle(commands, parent) != VARVE_OK || !reserve_placeholder(commands)) {
        return 0;
    }
    if (!source) {
        varve_report(&commands->host, VARVE_ERR_ARGUMENT, "cannot %s the null entity",
                     kind == VARVE_COMMAND_CLONE ? "clone" : "instantiate");
        return 0;
    }
    varve_command_copy *copy = varve_arena_take(&commands->memory, &commands->values, sizeof *copy,
                                                _Alignof(varve_command_copy), purpose);
    if (!copy) {
        return 0;
    }
    *copy = (varve_command_copy){source, parent};
    return push_with_placeholder(commands, (varve_command){.kind = kind, .copy = copy});
}

varve_entity varve_defer_instantiate(varve_commands *commands, varve_entity prefab, varve_entity parent) {
    return defer_copy(commands, VARVE_COMMAND_INSTANTIATE, prefab, parent);
}

varve_entity varve_defer_clone(varve_commands *commands, varve_entity source, varve_entity parent) {
    return defer_copy(commands, VARVE_COMMAND_CLONE, source, parent);
}
