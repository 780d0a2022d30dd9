/* Applying command buffers: a user's, and those that observers fill. */
#include "core/world/commands.h"
#include "core/world/edit.h"
#include "core/world/group.h"
#include "core/world/spawn.h"
#include "storage/rows.h"

/* How many commands ahead an entity's record is prefetched, and then its row. */
enum {
    RECORD_LEAD = 12,
    ROW_LEAD = 4,
    NEAR_ROWS = 4
};

static const char being_applied[] = "while it is being applied";

/* ---- One command ---- */

VARVE_ALWAYS_INLINE void resolve_value(varve_commands *commands, const varve_type *type, const void *value) {
    if (VARVE_UNLIKELY(type->shape.has_entities)) {
        varve_resolve_placeholders(commands, type, (void *)value);
    }
}

VARVE_ALWAYS_INLINE void resolve_values(varve_commands *commands, const varve_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        resolve_value(commands, varve_type_of(&commands->world->storage, values[i].component),
                      values[i].data);
    }
}

/* Where to note the entity that a command makes. */
static varve_entity *result_of(varve_commands *commands, const varve_command *command) {
    assert(varve_placeholder_place(command->entity) < commands->resolved.count);
    return &commands->resolved.items[varve_placeholder_place(command->entity)];
}

static varve_status spawn(varve_commands *commands, const varve_command *command) {
    resolve_values(commands, command->values, command->id);
    return varve_world_spawn(commands->world, command->values, command->id, VARVE_STAGE_MOVE,
                             result_of(commands, command));
}

static varve_status skip(varve_commands *commands, const varve_command *command, bool *skipped) {
    varve_command_drop(commands, command);
    *skipped = true;
    return VARVE_OK;
}

/* Destroys the buffer's own copy of each value that a public call has copied in turn. */
static void drop_copied_values(varve_commands *commands, const varve_request *request) {
    for (size_t i = 0; i < request->value_count; i++) {
        if (!varve_type_is_move_only(
                varve_type_of(&commands->world->storage, request->values[i].component))) {
            varve_commands_drop_value(commands, request->values[i]);
        }
    }
}

static VARVE_NEVER_INLINE varve_status apply_request(varve_commands *commands, const varve_command *command,
                                                     bool *skipped) {
    varve_world *world = commands->world;
    varve_request request = *command->request;
    request.entity = varve_commands_resolve(commands, request.entity);
    request.relative = varve_commands_resolve(commands, request.relative);
    if ((request.needs_entity && !varve_is_alive(world, request.entity)) ||
        (command->request->relative && !varve_is_alive(world, request.relative))) {
        return skip(commands, command, skipped);
    }
    resolve_values(commands, request.values, request.value_count);
    varve_outcome outcome = {0};
    const varve_status status = request.apply(world, &request, &outcome);
    if (outcome.skipped) {
        assert(status == VARVE_OK && !outcome.made);
        return skip(commands, command, skipped);
    }
    if (varve_took_effect(status) && command->entity) {
        *result_of(commands, command) = outcome.made;
    }
    if (varve_took_effect(status) && !request.moves_values) {
        drop_copied_values(commands, &request);
    }
    return status;
}

static varve_status put(varve_commands *commands, const varve_command *command, varve_entity entity,
                        bool *skipped) {
    varve_world *world = commands->world;
    const varve_component component = {command->id};
    const varve_type *type = varve_type_of(&world->storage, component);
    resolve_value(commands, type, command->value);
    if (VARVE_UNLIKELY(type->owns || type->base)) {
        const varve_table *table = varve_entity_table(world, entity);
        if (varve_group_excludes(varve_group_held(table, type), type)) {
            return skip(commands, command, skipped);
        }
        const varve_value value = {component, command->value};
        return varve_world_edit(
            world, entity, &(varve_edit){.set = &value, .set_count = 1, .stage_flags = VARVE_STAGE_MOVE});
    }
    return command->kind == VARVE_COMMAND_ADD ? varve_add(world, entity, component, command->value)
                                              : varve_set(world, entity, component, command->value);
}

/* Makes the call, unless it would be refused for what has happened since it was recorded. */
static varve_status perform(varve_commands *commands, const varve_command *command, bool *skipped) {
    varve_world *world = commands->world;
    if (command->kind == VARVE_COMMAND_SPAWN) {
        return spawn(commands, command);
    }
    if (command->kind == VARVE_COMMAND_REQUEST) {
        return apply_request(commands, command, skipped);
    }
    const varve_entity entity = varve_is_placeholder(command->entity)
                                    ? varve_commands_resolve(commands, command->entity)
                                    : command->entity;
    const varve_component component = {command->id};
    switch (varve_is_alive(world, entity) ? command->kind : VARVE_COMMAND_VOID) {
    case VARVE_COMMAND_ADD:
    case VARVE_COMMAND_SET:
        if (command->kind == VARVE_COMMAND_SET || !varve_has(world, entity, component)) {
            return put(commands, command, entity, skipped);
        }
        break;
    case VARVE_COMMAND_REMOVE:
        return varve_remove(world, entity, component);
    case VARVE_COMMAND_DESTROY:
        return varve_destroy(world, entity);
    default:
        break;
    }
    return skip(commands, command, skipped);
}

/* ---- A buffer ---- */

/* Prefetches for the commands ahead, and returns the location of the row that it looked at. A row that is
 * near the `last` one is left to the hardware. */
VARVE_ALWAYS_INLINE uint32_t prefetch_ahead(const varve_storage *storage, const varve_command *next,
                                            uint32_t last) {
    const uint32_t slot = varve_slot(next[RECORD_LEAD].entity);
    if (slot >> VARVE_PAGE_SLOT_BITS < storage->head.page_count) {
        varve_prefetch(varve_index_record(&storage->head, slot));
    }
    const varve_command *command = &next[ROW_LEAD];
    const uint32_t location = varve_detail_locate(&storage->head, command->entity);
    if (location - last + NEAR_ROWS > 2 * NEAR_ROWS && varve_is_live(location) &&
        (command->kind == VARVE_COMMAND_ADD || command->kind == VARVE_COMMAND_REMOVE ||
         command->kind == VARVE_COMMAND_DESTROY)) {
        varve_row_prefetch(storage, location);
    }
    return location;
}

/* Whether a reaction buffer may apply its next command, after `result` from those before. */
static bool may_react_further(const varve_commands *commands, varve_status result) {
    return result == VARVE_OK && commands->deeper->list.count == 0;
}

/* Applies the pending commands. A reaction buffer returns early when a command has set off observers, since
 * their commands come first. When something goes wrong, what follows depends on the buffer:
 * - A user's stops at a command that fails, and keeps it for another try. It goes on after a command
 *   that took effect, even if that command's reactions were cut short.
 * - A lent one gets no second try, so it drops a command that fails and goes on. Otherwise the way that
 *   commands were shared among threads would decide which are lost.
 * - A reaction buffer stops in both cases, so a chain that branches ends once one branch is too deep. */
static varve_status run(varve_commands *commands) {
    varve_world *world = commands->world;
    const varve_command *list = commands->list.items;
    const size_t first = commands->done, count = commands->list.count;
    varve_status result = VARVE_OK;
    size_t at = first, skipped_count = 0;
    uint32_t last_ahead = 0;
    varve_busy_enter(&commands->busy, being_applied);
    while (at < count && (commands->depth == 0 || may_react_further(commands, result))) {
        if (at + RECORD_LEAD < count) {
            last_ahead = prefetch_ahead(&world->storage, list + at, last_ahead);
        }
        bool skipped = false;
        varve_status status = perform(commands, &list[at], &skipped);
        if (VARVE_UNLIKELY(!varve_took_effect(status)) && commands->is_lent) {
            skip(commands, &list[at], &skipped);
            status = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "a command was dropped: %s",
                                varve_last_error(world)->message);
        } else if (VARVE_UNLIKELY(!varve_took_effect(status))) {
            result = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL, "%zu %s: %s", count - at,
                                commands->depth > 0 ? "commands from observers were dropped"
                                                    : "commands are not applied yet and stay in the buffer",
                                varve_last_error(world)->message);
            break;
        }
        result = status == VARVE_OK ? result : status;
        skipped_count += skipped;
        at++;
    }
    varve_busy_leave(&commands->busy);
    commands->done = at;
    commands->skipped = skipped_count;
    commands->applied = at - first - skipped_count;
    return result;
}

varve_status varve_commands_apply(varve_commands *commands) {
    varve_status status = varve_world_begin_local(commands ? commands->world : NULL, "apply a command buffer",
                                                  (varve_component){0});
    if (status != VARVE_OK || !commands) {
        return status;
    }
    if (commands->depth > 0) {
        return VARVE_FAIL(varve_world_host(commands->world), VARVE_ERR_ARGUMENT,
                          "a notice's command buffer is applied by the world");
    }
    assert(!varve_is_busy(&commands->busy)); /* whatever runs during an apply finds the world busy too */
    status = run(commands);
    if (commands->done == commands->list.count) {
        varve_commands_empty(commands);
    }
    return status;
}

/* ---- Reactions ---- */

bool varve_commands_open_reactions(varve_world *world) {
    if (!world->reactions && (world->reactions = varve_commands_make(world, 1))) {
        world->react = varve_commands_react;
    }
    return world->reactions != NULL;
}

void varve_commands_pause_reactions(varve_world *world, bool paused) {
    if (world->reactions) {
        world->reactions->is_paused = paused;
    }
}

/* Runs a reaction buffer, while observers record into the next deeper one. */
static varve_status run_reactions(varve_commands *commands) {
    varve_world *world = commands->world;
    varve_host *host = varve_world_host(world);
    if (commands->depth > VARVE_MAX_REACTION_DEPTH) {
        return VARVE_FAIL(
            host, VARVE_ERR_PARTIAL,
            "a chain of observers' reactions passed the depth limit of %d, and the rest of it was dropped",
            VARVE_MAX_REACTION_DEPTH);
    }
    if (!commands->deeper && !(commands->deeper = varve_commands_make(world, commands->depth + 1))) {
        return VARVE_FAIL(host, VARVE_ERR_PARTIAL, "%zu commands from observers were dropped: %s",
                          commands->list.count, varve_last_error(world)->message);
    }
    commands->deeper->shallower = commands;
    world->reactions = commands->deeper;
    return run(commands);
}

/* Goes through the chain depth first. It loops over the stack of buffers instead of recursing, so the longest
 * chain needs no more of the call stack than the shortest. */
varve_status varve_commands_react(varve_world *world) {
    assert(world->reactions);
    varve_commands *commands = world->reactions;
    /* Inside a chain, the loop below is waiting for this call to end. */
    const bool is_inside_chain = commands->depth > 1;
    if (commands->list.count == 0 || commands->is_paused || is_inside_chain) {
        return VARVE_OK;
    }
    varve_status result = VARVE_OK;
    uint32_t stopped_depth = 0; /* a buffer that fails stops, and so do all that led to it */
    for (;;) {
        const bool may_run = commands->depth > stopped_depth && commands->done < commands->list.count;
        if (may_run && run_reactions(commands) != VARVE_OK) {
            result = VARVE_ERR_PARTIAL;
            stopped_depth = commands->depth;
        }
        if (commands->deeper && commands->deeper->list.count > 0) {
            varve_busy_enter(&commands->busy, being_applied);
            commands = commands->deeper;
            continue;
        }
        world->reactions = commands;
        varve_commands_empty(commands);
        if (!(commands = commands->shallower)) {
            return result;
        }
        varve_busy_leave(&commands->busy);
    }
}
