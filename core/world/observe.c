/* The public calls that add and end observers. observers.c has the list, and delivers notices. */
#include "core/world/observe.h"

#include "core/world/commands.h"
#include "core/world/holders.h"

static varve_status check_options(varve_world *world, const varve_observer_desc *desc, uint32_t arrival) {
    varve_host *host = varve_world_host(world);
    if ((desc->flags & VARVE_OBSERVE_OLD_VALUE) && !(desc->events & VARVE_ON_SET)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "VARVE_OBSERVE_OLD_VALUE needs the event VARVE_ON_SET");
    }
    if (!(desc->flags & VARVE_OBSERVE_EXISTING)) {
        return VARVE_OK;
    }
    if (!(desc->events & arrival)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "VARVE_OBSERVE_EXISTING needs the event %s",
                          arrival == VARVE_ON_ADD ? "VARVE_ON_ADD" : "VARVE_ON_ENTER");
    }
    return varve_world_begin_advising(world, "observe with VARVE_OBSERVE_EXISTING", NULL);
}

varve_status varve_observe_begin(varve_world *world, const varve_observer_desc *desc, uint32_t allowed,
                                 uint32_t arrival) {
    varve_host *host = varve_world_host(world);
    if (!desc || !desc->callback || !desc->events) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "an observer needs %s",
                          !desc || !desc->callback  ? "a `callback`"
                          : arrival == VARVE_ON_ADD ? "`events`, such as VARVE_ON_ADD"
                                                    : "`events`, such as VARVE_ON_ENTER");
    }
    if (world->observers.list.last_id == UINT32_MAX) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "this world has issued its last observer id");
    }
    const uint32_t flags = VARVE_OBSERVE_EXISTING | VARVE_OBSERVE_OLD_VALUE | VARVE_OBSERVE_ONE_TYPE;
    if (varve_world_check_flags(world, desc->events, allowed, "an observer's events") != VARVE_OK ||
        varve_world_check_flags(world, desc->flags, flags, "an observer") != VARVE_OK) {
        return VARVE_ERR_ARGUMENT;
    }
    const varve_status status = check_options(world, desc, arrival);
    return status != VARVE_OK || varve_commands_open_reactions(world) ? status : VARVE_ERR_MEMORY;
}

static varve_status check_subject(varve_world *world, const varve_observer_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (desc->events & (VARVE_ON_ENTER | VARVE_ON_LEAVE)) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "VARVE_ON_ENTER and VARVE_ON_LEAVE are not for an observer's events unless it has a "
            "query: use varve_observe_query");
    }
    if ((desc->flags & VARVE_OBSERVE_ONE_TYPE) && desc->component.id == 0) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "an observer has VARVE_OBSERVE_ONE_TYPE and the null component: did a lookup fail?");
    }
    return desc->component.id ? varve_world_check_component(world, desc->component) : VARVE_OK;
}

/* ---- What is there already ---- */

static void tell_of_holders(varve_world *world, varve_observer observer, varve_component component) {
    const varve_type *type = varve_type_of(&world->storage, component);
    if (!type || type->is_switch) {
        return;
    }
    for (varve_holders holders = varve_holders_of(world, component); varve_holders_next(&holders);) {
        varve_observers_call_one(
            world, observer,
            (varve_notice){.event = VARVE_ON_ADD, .entity = holders.entity, .component = component});
    }
}

/* ---- The calls ---- */

varve_observer varve_observe(varve_world *world, const varve_observer_desc *desc) {
    if (!world || varve_host_check_serial(varve_world_host(world), "observe", NULL) != VARVE_OK ||
        (desc && check_subject(world, desc) != VARVE_OK) ||
        varve_observe_begin(world, desc, VARVE_CHANNEL_EVENTS, VARVE_ON_ADD) != VARVE_OK) {
        return (varve_observer){0};
    }
    const varve_callback *callback = varve_observers_add(world, desc);
    const varve_observer added = {callback ? callback->id : 0};
    if (added.id && (desc->flags & VARVE_OBSERVE_EXISTING)) {
        const uint32_t named = desc->component.id;
        const uint32_t last = named ? named : (uint32_t)world->storage.registry.count - 1;
        for (uint32_t id = named ? named : 1; id <= last; id++) {
            tell_of_holders(world, added, (varve_component){id});
        }
        varve_world_end(world, VARVE_OK);
    }
    return added;
}

void varve_unobserve(varve_world *world, varve_observer observer) {
    if (world && varve_host_check_serial(varve_world_host(world), "unobserve", NULL) == VARVE_OK) {
        varve_observers_end(world, observer);
    }
}
