/* The public calls that add and end observers. observers.c has the list, and delivers notices. */
#include "core/world/commands.h"

static varve_status check_desc(varve_world *world, const varve_observer_desc *desc) {
    if (!desc || !desc->callback || !desc->events) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "an observer needs %s",
                          desc && desc->callback ? "`events`, such as VARVE_ON_ADD" : "a `callback`");
    }
    if (desc->component_count > 1) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "an observer names one component at most, but its `component_count` is %zu",
                          desc->component_count);
    }
    if (desc->component_count == 1 && desc->component.id == 0) {
        return VARVE_FAIL(
            varve_world_host(world), VARVE_ERR_ARGUMENT,
            "an observer's `component_count` is 1, but it has the null component: did a lookup fail?");
    }
    if (world->observers.list.last_id == UINT32_MAX) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_LIMIT,
                          "this world has issued its last observer id");
    }
    const varve_status status =
        varve_world_check_flags(world, desc->events, VARVE_ALL_EVENTS, "an observer's events");
    return status == VARVE_OK && desc->component.id ? varve_world_check_component(world, desc->component)
                                                    : status;
}

varve_observer varve_observe(varve_world *world, const varve_observer_desc *desc) {
    if (!world || varve_host_check_serial(varve_world_host(world), "observe", NULL) != VARVE_OK ||
        check_desc(world, desc) != VARVE_OK || !varve_commands_open_reactions(world)) {
        return (varve_observer){0};
    }
    return varve_observers_add(world, desc);
}

void varve_unobserve(varve_world *world, varve_observer observer) {
    if (world && varve_host_check_serial(varve_world_host(world), "unobserve", NULL) == VARVE_OK) {
        varve_observers_end(world, observer);
    }
}
