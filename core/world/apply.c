/* Applying command buffers: a user's, and those that observers fill. */
#include "core/world/commands.h"
#include "core/world/edit.h"
#include "core/world/group.h"
#include "core/world/spawn.h"
#include "storage/rows.h"

#include <varve/prefab.h>

/* How many commands ahead an entity's record is asked for, and then the row that it leads to. */
enum {
    RECORD_LEAD = 12,
    ROW_LEAD = 4,
    NEAR_ROWS = 4
};

static varve_entity resolve_reference(varve_entity entity, void *commands) {
    return varve_commands_resolve(commands, entity);
}

static void resolve_value(varve_commands *commands, const varve_type *type, const void *value) {
    if (VARVE_UNLIKELY(type->shape.has_entities) && value && commands->resolved.count > 0) {
        varve_shape_remap(&type->shape, (void *)value, 1, resolve_reference, commands);
    }
}

/* Where the entity that a command makes is noted. */
static varve_entity *result_of(varve_commands *commands, const varve_command *command) {
    return &commands->resolved.items[varve_slot(command->entity) & ~VARVE_PLACEHOLDER_BIT];
}

static varve_status spawn(varve_commands *commands, const varve_command *command) {
    for (uint32_t i = 0; i < command->id; i++) {
        resolve_value(commands, varve_type_of(&commands->world->storage, command->values[i].component),
                      command->values[i].data);
    }
    return varve_world_spawn(commands->world, command->values, command->id, VARVE_STAGE_MOVE,
                             result_of(commands, command));
}

static varve_status skip(varve_commands *commands, const varve_command *command, bool *skipped) {
    varve_command_drop(commands, command);
    *skipped = true;
    return VARVE_OK;
}

static varve_status copy(varve_commands *commands, const varve_command *command, bool *skipped) {
    varve_world *world = commands->world;
    const varve_entity source = varve_commands_resolve(commands, command->copy->source);
    const varve_entity parent = varve_commands_resolve(commands, command->copy->parent);
    if (!varve_is_alive(world, source) || (command->copy->parent && !varve_is_alive(world, parent))) {
        return skip(commands, command, skipped);
    }
    varve_entity *root = result_of(commands, command);
    return command->kind == VARVE_COMMAND_CLONE ? varve_clone_many(world, source, parent, 1, root)
                                                : varve_instantiate_many(world, source, parent, 1, root);
}

static varve_status put(varve_commands *commands, const varve_command *command, varve_entity entity,
                        bool *skipped) {
    varve_world *world = commands->world;
    const varve_component component = {command->id};
    const varve_type *type = varve_type_of(&world->storage, component);
    resolve_value(commands, type, command->value);
    if (VARVE_UNLIKELY(!varve_plain_hash(&world->storage, component.id))) {
        const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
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
    if (command->kind == VARVE_COMMAND_INSTANTIATE || command->kind == VARVE_COMMAND_CLONE) {
        return copy(commands, command, skipped);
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
    case VARVE_COMMAND_CALL:
        return command->call(world, entity, component, skipped);
    case VARVE_COMMAND_SET_PARENT: {
        const varve_entity parent = varve_commands_resolve(commands, command->parent);
        if (!command->parent ||
            (varve_is_alive(world, parent) &&
             !varve_hierarchy_contains(&world->storage.index, varve_slot(entity), varve_slot(parent)))) {
            return varve_set_parent(world, entity, parent);
        }
        break;
    }
    default:
        break;
    }
    return skip(commands, command, skipped);
}

/* Returns the location of the row ahead. One that is near the last is left to the hardware. */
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

/* A user's buffer goes on past a command whose reactions were cut short. A reaction buffer does not, so that
 * a chain which branches ends as soon as one branch is too deep. A lent buffer gets no second try, so it goes
 * on past a command that fails: how commands were shared among buffers must not decide which are lost. */
static varve_status run(varve_commands *commands) {
    varve_world *world = commands->world;
    const varve_command *list = commands->list.items;
    const size_t first = commands->done, count = commands->list.count;
    varve_status result = VARVE_OK;
    size_t at = first, skipped_count = 0;
    uint32_t last_ahead = 0;
    commands->is_applying = true;
    while (at < count && (result == VARVE_OK || commands->depth == 0)) {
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
    commands->is_applying = false;
    commands->done = at;
    commands->skipped = skipped_count;
    commands->applied = at - first - skipped_count;
    return result;
}

varve_status varve_commands_apply(varve_commands *commands) {
    varve_status status = varve_world_begin(commands ? commands->world : NULL, "apply a command buffer");
    if (status != VARVE_OK || !commands) {
        return status;
    }
    if (commands->depth > 0) {
        return VARVE_FAIL(varve_world_host(commands->world), VARVE_ERR_ARGUMENT,
                          "a notice's command buffer is applied by the world");
    }
    status = run(commands);
    if (commands->done == commands->list.count) {
        varve_commands_empty(commands);
    }
    return status;
}

varve_status varve_commands_react(varve_world *world) {
    varve_commands *commands = world->reactions;
    varve_host *host = varve_world_host(world);
    if (commands->list.count == 0) {
        return VARVE_OK;
    }
    varve_status status;
    if (commands->depth > VARVE_MAX_REACTION_DEPTH) {
        status = VARVE_FAIL(
            host, VARVE_ERR_PARTIAL,
            "a chain of observers' reactions passed the depth limit of %d, and the rest of it was dropped",
            VARVE_MAX_REACTION_DEPTH);
    } else if (!commands->deeper && !(commands->deeper = varve_commands_make(world, commands->depth + 1))) {
        status = VARVE_FAIL(host, VARVE_ERR_PARTIAL, "%zu commands from observers were dropped: %s",
                            commands->list.count, varve_last_error(world)->message);
    } else {
        world->reactions = commands->deeper;
        status = run(commands);
        world->reactions = commands;
    }
    varve_commands_empty(commands);
    return status;
}
