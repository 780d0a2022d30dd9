/* The public call that adds an observer of a query. */
#include "core/world/bulk_edit.h"
#include "core/world/matcher_index.h"
#include "core/world/observe.h"

enum {
    MATCH_EVENTS = VARVE_ON_ENTER | VARVE_ON_LEAVE | VARVE_ON_SET | VARVE_ON_DESTROY | VARVE_ON_REPARENT,
    FOLLOWED_FLAGS = VARVE_WRITE | VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY | VARVE_INCLUDE_OFF,
};

static varve_status read_terms(varve_world *world, const varve_query *query, varve_matcher *match) {
    const varve_query_desc desc = varve_query_desc_of(query);
    bool is_named[VARVE_HIDDEN_TAGS + 1] = {false}; /* by id */
    for (uint32_t i = 0; i < desc.term_count; i++) {
        const varve_term term = desc.terms[i];
        if (varve_world_check_component(world, term.component) != VARVE_OK) {
            return VARVE_ERR_ARGUMENT;
        }
        if (term.flags & ~(uint32_t)FOLLOWED_FLAGS) {
            return VARVE_FAIL(
                varve_world_host(world), VARVE_ERR_ARGUMENT,
                "an observer cannot follow query term %" PRIu32 ", component '%s': %s", i,
                varve_describe(world, term.component)->name,
                term.flags & (VARVE_CHANGED | VARVE_ADDED)
                    ? "VARVE_CHANGED and VARVE_ADDED need a tick, so ask for VARVE_ON_SET or VARVE_ON_ENTER"
                    : "it looks in another entity, as VARVE_FROM_PARENT does");
        }
        if (term.component.id <= VARVE_HIDDEN_TAGS) {
            is_named[term.component.id] = true;
        }
        match->terms[match->term_count++] = term;
    }
    for (uint32_t id = 1; id <= VARVE_HIDDEN_TAGS; id++) {
        if (!is_named[id]) {
            match->terms[match->term_count++] = (varve_term){{id}, VARVE_WITHOUT};
        }
    }
    return VARVE_OK;
}

static varve_status check_desc(varve_world *world, const varve_query_desc *query,
                               const varve_observer_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (!query) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "the query to observe is NULL");
    }
    if (desc && (desc->events & (VARVE_ON_ADD | VARVE_ON_REMOVE))) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "an observer of a query hears VARVE_ON_ENTER and VARVE_ON_LEAVE, not VARVE_ON_ADD or "
            "VARVE_ON_REMOVE");
    }
    if (desc && (desc->flags & VARVE_OBSERVE_ONE_TYPE)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "VARVE_OBSERVE_ONE_TYPE is not for an observer of a query: set its `term_count`");
    }
    if (desc && desc->component.id) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "an observer of a query has no `component`: make that one of the terms");
    }
    return varve_observe_begin(world, desc, MATCH_EVENTS, VARVE_ON_ENTER);
}

/* Lists what matches before the observer is added, so that a failure leaves none behind. */
static varve_observer add_and_tell(varve_world *world, const varve_query *query, const varve_matcher *terms,
                                   const varve_observer_desc *desc) {
    const varve_selection selection = varve_select(query);
    size_t count = 0;
    const varve_entity *existing = varve_bulk_list(world, &selection, &count);
    const varve_observer added = existing ? varve_matchers_add(world, terms, desc) : (varve_observer){0};
    for (size_t i = 0; added.id && i < count; i++) {
        varve_observers_call_one(world, added,
                                 (varve_notice){.event = VARVE_ON_ENTER, .entity = existing[i]});
    }
    varve_world_end(world, added.id ? VARVE_OK : VARVE_ERR_MEMORY);
    return added;
}

varve_observer varve_observe_query(varve_world *world, const varve_query_desc *query,
                                   const varve_observer_desc *desc) {
    varve_observer added = {0};
    if (!world || varve_host_check_serial(varve_world_host(world), "observe", NULL) != VARVE_OK ||
        check_desc(world, query, desc) != VARVE_OK) {
        return added;
    }
    varve_query *checked = varve_query_cache_find(&world->queries, query, false);
    varve_matcher terms = {0};
    if (checked && read_terms(world, checked, &terms) == VARVE_OK) {
        added = desc->flags & VARVE_OBSERVE_EXISTING ? add_and_tell(world, checked, &terms, desc)
                                                     : varve_matchers_add(world, &terms, desc);
    }
    varve_query_destroy(checked);
    return added;
}
