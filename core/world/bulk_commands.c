#include "core/world/bulk_commands.h"

#include "core/world/commands.h"
#include "core/world/group.h"
#include "query/selection.h"

typedef struct bulk_arguments {
    varve_bulk_call *call;
    varve_query_desc query;
} bulk_arguments;

static varve_status with_query(varve_world *world, const varve_request *request, varve_outcome *outcome) {
    const bulk_arguments *arguments = request->data;
    varve_query *query = varve_query_create(world, &arguments->query);
    if (!query) {
        return varve_last_error(world)->status;
    }
    const varve_status status = arguments->call(world, query, request, outcome);
    varve_query_destroy(query);
    return status;
}

varve_status varve_defer_bulk(varve_commands *commands, const varve_query *query, varve_bulk_call *call,
                              const varve_value *added, const varve_component *named) {
    if (!commands) {
        return VARVE_ERR_ARGUMENT;
    }
    if (!query || varve_query_storage(query) != &commands->world->storage) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT, "cannot defer a call on a query that is %s",
                          query ? "another world's" : "NULL");
    }
    const bulk_arguments arguments = {call, varve_query_desc_of(query)};
    varve_component components[1 + VARVE_MAX_TERMS];
    size_t count = 0;
    if (named) {
        components[count++] = *named;
    }
    for (size_t i = 0; i < arguments.query.term_count; i++) {
        components[count++] = arguments.query.terms[i].component;
    }
    return varve_defer_request(commands, &(varve_request){.apply = with_query,
                                                          .values = added,
                                                          .value_count = added != NULL,
                                                          .components = components,
                                                          .component_count = count,
                                                          .data = &arguments,
                                                          .data_size = sizeof arguments});
}

/* Whether an entity that the query matches holds another member of this type's group. */
static bool matches_rival(const varve_query *query, const varve_type *type) {
    const varve_selection selection = varve_select(query);
    varve_table *const *tables = varve_table_list_read(selection.tables);
    for (size_t i = 0; type->base && i < selection.tables->count; i++) {
        if (varve_group_excludes(varve_group_held(tables[i], type), type) &&
            varve_selection_count_in(&selection, tables[i]) > 0) {
            return true;
        }
    }
    return false;
}

static varve_status add_all(varve_world *world, const varve_query *query, const varve_request *request,
                            varve_outcome *outcome) {
    const varve_value value = request->values[0];
    outcome->skipped = matches_rival(query, varve_type_of(&world->storage, value.component));
    return outcome->skipped ? VARVE_OK : varve_add_all(world, query, value.component, value.data);
}

varve_status varve_defer_add_all(varve_commands *commands, const varve_query *query,
                                 varve_component component, const void *value) {
    const varve_type *type = commands ? varve_type_of(&commands->world->storage, component) : NULL;
    if (type && value && varve_type_is_move_only(type)) {
        return VARVE_FAIL(&commands->host, VARVE_ERR_ARGUMENT,
                          "component '%s' is move-only, so one value cannot go to all of a query",
                          type->desc.name);
    }
    return varve_defer_bulk(commands, query, add_all, &(varve_value){component, value}, NULL);
}

static varve_status remove_all(varve_world *world, const varve_query *query, const varve_request *request,
                               varve_outcome *outcome) {
    (void)outcome;
    return varve_remove_all(world, query, request->components[0]);
}

varve_status varve_defer_remove_all(varve_commands *commands, const varve_query *query,
                                    varve_component component) {
    return varve_defer_bulk(commands, query, remove_all, NULL, &component);
}

static varve_status destroy_all(varve_world *world, const varve_query *query, const varve_request *request,
                                varve_outcome *outcome) {
    (void)request;
    (void)outcome;
    return varve_destroy_all(world, query);
}

varve_status varve_defer_destroy_all(varve_commands *commands, const varve_query *query) {
    return varve_defer_bulk(commands, query, destroy_all, NULL, NULL);
}
