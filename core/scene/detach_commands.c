/* The deferred form of varve_discard_detached. */
#include "core/world/request.h"

#include <varve/commands.h>
#include <varve/detach.h>

static varve_status discard(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    (void)outcome;
    return varve_discard_detached(world, request->entity, request->components[0]);
}

varve_status varve_defer_discard_detached(varve_commands *commands, varve_entity entity,
                                          varve_component component) {
    return varve_defer_request(commands, &(varve_request){.apply = discard,
                                                          .entity = entity,
                                                          .needs_entity = true,
                                                          .components = &component,
                                                          .component_count = 1});
}
