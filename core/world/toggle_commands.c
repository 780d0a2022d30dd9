/* Deferred forms of the calls of toggle.h. */
#include "core/world/bulk_commands.h"
#include "core/world/commands.h"
#include "core/world/toggle.h"

static varve_status check(varve_commands *commands, varve_component component) {
    return commands ? varve_check_toggle(commands->world, &commands->host, component) : VARVE_ERR_ARGUMENT;
}

static varve_status try_toggle(varve_world *world, varve_entity entity, varve_component component, bool on,
                               bool *skipped) {
    *skipped = !varve_has(world, entity, component);
    return *skipped ? VARVE_OK : varve_toggle(world, entity, component, on);
}

static varve_status switch_on(varve_world *world, varve_entity entity, varve_component component,
                              bool *skipped) {
    return try_toggle(world, entity, component, true, skipped);
}

static varve_status switch_off(varve_world *world, varve_entity entity, varve_component component,
                               bool *skipped) {
    return try_toggle(world, entity, component, false, skipped);
}

varve_status varve_defer_toggle(varve_commands *commands, varve_entity entity, varve_component component,
                                bool on) {
    const varve_status status = check(commands, component);
    return status == VARVE_OK ? varve_defer_call(commands, entity, component, on ? switch_on : switch_off)
                              : status;
}

static varve_status switch_all_on(varve_world *world, const varve_query *query, const varve_request *request,
                                  varve_outcome *outcome) {
    (void)outcome;
    return varve_toggle_all(world, query, request->components[0], true);
}

static varve_status switch_all_off(varve_world *world, const varve_query *query, const varve_request *request,
                                   varve_outcome *outcome) {
    (void)outcome;
    return varve_toggle_all(world, query, request->components[0], false);
}

varve_status varve_defer_toggle_all(varve_commands *commands, const varve_query *query,
                                    varve_component component, bool on) {
    const varve_status status = check(commands, component);
    return status == VARVE_OK
               ? varve_defer_bulk(commands, query, on ? switch_all_on : switch_all_off, NULL, &component)
               : status;
}
