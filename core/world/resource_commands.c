/* Deferred forms of the calls of resource.h. */
#include "core/world/request.h"

#include <varve/commands.h>
#include <varve/resource.h>

static varve_status set_resource(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_resource_set(world, request->values[0].component, request->values[0].data);
}

varve_status varve_defer_resource_set(varve_commands *commands, varve_component component,
                                      const void *value) {
    return varve_defer_request(commands, &(varve_request){.apply = set_resource,
                                                          .values = &(varve_value){component, value},
                                                          .value_count = 1});
}

static varve_status remove_resource(varve_world *world, const varve_request *request,
                                    varve_outcome *outcome) {
    outcome->skipped = !varve_resource(world, request->components[0]);
    return outcome->skipped ? VARVE_OK : varve_resource_remove(world, request->components[0], NULL);
}

varve_status varve_defer_resource_remove(varve_commands *commands, varve_component component) {
    return varve_defer_request(
        commands, &(varve_request){.apply = remove_resource, .components = &component, .component_count = 1});
}
