/* Calls on all the entities of a query. */
#include "core/world/bulk_edit.h"
#include "core/world/lifecycle.h"

varve_status varve_add_all(varve_world *world, const varve_query *query, varve_component component,
                           const void *value) {
    varve_status status = varve_bulk_begin(world, query, "add a component to all of a query", component);
    if (status != VARVE_OK || (status = varve_world_check_component(world, component)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, varve_bulk_edit_add(world, varve_select(query), component, value));
}

varve_status varve_remove_all(varve_world *world, const varve_query *query, varve_component component) {
    varve_status status = varve_bulk_begin(world, query, "remove a component from all of a query", component);
    if (status != VARVE_OK || (status = varve_world_check_component(world, component)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, varve_bulk_edit_remove(world, varve_select(query), component));
}

varve_status varve_destroy_all(varve_world *world, const varve_query *query) {
    varve_status status = varve_bulk_begin(world, query, "destroy all of a query", (varve_component){0});
    if (status != VARVE_OK) {
        return status;
    }
    varve_deaths deaths = {0};
    if ((status = varve_deaths_collect_selection(world, &deaths, varve_select(query))) == VARVE_OK) {
        varve_deaths_announce(world, &deaths);
        varve_deaths_release(world, &deaths);
    }
    return varve_world_end(world, status);
}
