/* The life of a command buffer, and of the values in it. */
#include "core/world/commands.h"

/* ---- One buffer ---- */

static void tell_world(const varve_error *error, void *world) {
    varve_report(varve_world_host(world), error->status, "%s", error->message);
}

varve_commands *varve_commands_make(varve_world *world, uint32_t depth) {
    varve_commands *commands =
        varve_allocate(&world->storage.memory, 1, sizeof *commands, VARVE_COMMANDS_PURPOSE);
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
    if (!world || varve_host_check_serial(varve_world_host(world), "make a command buffer",
                                          "the buffer that it was given") != VARVE_OK) {
        return NULL;
    }
    return varve_commands_make(world, 0);
}

/* Lists the values that a command adds or sets, and returns how many. `one` is room for a list of one. */
static size_t values_of(const varve_command *command, varve_value *one, const varve_value **values) {
    *values = one;
    switch (command->kind) {
    case VARVE_COMMAND_ADD:
    case VARVE_COMMAND_SET:
        *one = (varve_value){{command->id}, command->value};
        return 1;
    case VARVE_COMMAND_SPAWN:
        *values = command->values;
        return command->id;
    case VARVE_COMMAND_REQUEST:
        *values = command->request->values;
        return command->request->value_count;
    default:
        return 0;
    }
}

void varve_commands_drop_value(varve_commands *commands, varve_value value) {
    const varve_type *type = varve_type_of(&commands->world->storage, value.component);
    assert(type); /* unregistering cancels the commands that name it */
    if (value.data && type->owns) {
        varve_busy_enter(&commands->busy, "from inside the destroy hook of one of its values");
        varve_type_destroy(varve_world_host(commands->world), type, (void *)value.data, 1);
        varve_busy_leave(&commands->busy);
    }
}

void varve_command_drop(varve_commands *commands, const varve_command *command) {
    varve_value one;
    const varve_value *values;
    const size_t count = values_of(command, &one, &values);
    for (size_t i = 0; i < count; i++) {
        varve_commands_drop_value(commands, values[i]);
    }
    if (command->kind == VARVE_COMMAND_REQUEST && command->request->drop) {
        command->request->drop(command->request);
    }
}

void varve_commands_empty(varve_commands *commands) {
    for (; commands->done < commands->list.count; commands->done++) {
        varve_command_drop(commands, &commands->list.items[commands->done]);
    }
    if (commands->resolve_written) {
        commands->resolve_written(commands);
    }
    commands->list.count = commands->done = 0;
    commands->is_spent = true;
    varve_arena_reset(&commands->values);
}

static void release_lists(varve_commands *commands) {
    assert(commands->list.count == 0);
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

void varve_commands_destroy(varve_commands *commands) {
    static const char action[] = "destroy a command buffer";
    if (!commands) {
        return;
    }
    if (commands->depth > 0 || commands->is_lent) {
        varve_report(&commands->host, VARVE_ERR_ARGUMENT,
                     "a %s command buffer belongs to the world and cannot be destroyed",
                     commands->is_lent ? "system's" : "notice's");
    } else if (varve_host_check_serial(varve_world_host(commands->world), action, NULL) == VARVE_OK &&
               varve_busy_check(&commands->in_each, &commands->host, action, NULL) == VARVE_OK &&
               varve_busy_check(&commands->busy, &commands->host, action, NULL) == VARVE_OK) {
        release_buffer(commands);
    }
}

varve_status varve_commands_clear(varve_commands *commands) {
    if (!commands) {
        return VARVE_ERR_ARGUMENT;
    }
    if (commands->is_lent && varve_world_host(commands->world)->parallel) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_BUSY,
                          "a parallel system cannot clear its command buffer, which other calls may share");
    }
    const varve_status status =
        varve_busy_check(&commands->busy, &commands->host, "clear a command buffer", NULL);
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

static bool gives_value(const varve_command *command, varve_component component) {
    varve_value one;
    const varve_value *values;
    const size_t count = values_of(command, &one, &values);
    for (size_t i = 0; i < count; i++) {
        if (values[i].component.id == component.id) {
            return true;
        }
    }
    return false;
}

static bool names(const varve_command *command, varve_component component) {
    for (size_t i = 0; command->kind == VARVE_COMMAND_REQUEST && i < command->request->component_count; i++) {
        if (command->request->components[i].id == component.id) {
            return true;
        }
    }
    return command->kind == VARVE_COMMAND_REMOVE ? command->id == component.id
                                                 : gives_value(command, component);
}

bool varve_commands_mention(const varve_world *world, varve_component component) {
    for (const varve_commands *commands = world->buffers; commands; commands = commands->next) {
        for (size_t i = commands->done; i < commands->list.count; i++) {
            if (gives_value(&commands->list.items[i], component)) {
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
                varve_command_drop(commands, &command);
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
