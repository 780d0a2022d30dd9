/* Deferred forms of the calls of hierarchy.h, and the deferred spawn under a parent. */
#include "core/links/hierarchy.h"
#include "core/links/inheritance.h"
#include "core/world/commands.h"

/* ---- Moving a child ---- */

/* Whether a parent is the child, or lies under it. Both are alive. */
static bool would_be_cycle(const varve_world *world, varve_entity child, varve_entity parent) {
    return varve_hierarchy_contains(&world->storage.index, varve_slot(child), varve_slot(parent));
}

static varve_status set_parent(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    outcome->skipped = request->relative && would_be_cycle(world, request->entity, request->relative);
    return outcome->skipped ? VARVE_OK : varve_set_parent(world, request->entity, request->relative);
}

varve_status varve_defer_set_parent(varve_commands *commands, varve_entity child, varve_entity parent) {
    return varve_defer_request(
        commands,
        &(varve_request){.apply = set_parent, .entity = child, .needs_entity = true, .relative = parent});
}

static varve_status insert_before(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    const varve_entity parent = varve_parent(world, request->relative);
    outcome->skipped = !parent || would_be_cycle(world, request->entity, parent);
    return outcome->skipped ? VARVE_OK : varve_insert_before(world, request->entity, request->relative);
}

varve_status varve_defer_insert_before(varve_commands *commands, varve_entity child, varve_entity sibling) {
    return varve_defer_request(
        commands,
        &(varve_request){.apply = insert_before, .entity = child, .needs_entity = true, .relative = sibling});
}

/* ---- Spawning a child ---- */

/* Makes room for the links of a parent and of the next entity to be made, so that joining them cannot fail.
 */
static varve_status reserve_links(varve_storage *storage, varve_entity parent) {
    const varve_status status = varve_index_reserve(&storage->contents, &storage->index, 1);
    return status != VARVE_OK || varve_hierarchy_reserve_children(storage, parent, 1) ? status
                                                                                      : VARVE_ERR_MEMORY;
}

/* The child is born with the tags that it inherits, so no query's observer hears of one that is to be hidden.
 * The observers' commands wait until it is linked. So one that destroys the parent takes the child too. */
static varve_status spawn_child(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    varve_status status = varve_world_begin(world, "spawn a child");
    if (status != VARVE_OK) {
        return status;
    }
    const varve_value *values = request->values;
    size_t count = request->value_count;
    if ((status = varve_inheritance_extend(world, request->relative, &values, &count)) != VARVE_OK ||
        (status = reserve_links(&world->storage, request->relative)) != VARVE_OK) {
        return varve_world_end(world, status);
    }
    varve_commands_pause_reactions(world, true);
    status = varve_world_spawn(world, values, count, VARVE_STAGE_MOVE, &outcome->made);
    varve_commands_pause_reactions(world, false);
    if (!varve_took_effect(status)) {
        return status;
    }
    /* There is room, and no command has run that could destroy either. */
    varve_hierarchy_link(world, varve_slot(outcome->made), varve_slot(request->relative), 0);
    varve_transition move = {.entity = outcome->made, .event = VARVE_ON_REPARENT};
    const bool is_heard = world->observers.any_events & VARVE_ON_REPARENT;
    varve_transitions_announce(world, &(varve_transitions){.items = &move, .count = is_heard},
                               VARVE_ON_ENTER);
    return varve_world_end(world, status);
}

varve_entity varve_defer_spawn_child(varve_commands *commands, varve_entity parent, const varve_value *values,
                                     size_t value_count) {
    if (!parent) {
        return varve_defer_spawn(commands, values, value_count);
    }
    return varve_defer_creation(commands, &(varve_request){.apply = spawn_child,
                                                           .relative = parent,
                                                           .values = values,
                                                           .value_count = value_count,
                                                           .moves_values = true});
}
