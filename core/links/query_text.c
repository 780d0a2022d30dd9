/* From the text of a query to a desc: the names are those of a world's components. */
#include "core/links/query_syntax.h"
#include "core/world/world.h"

/* The null component after reporting. */
static varve_component component_of(varve_world *world, const varve_text_term *term) {
    for (varve_component each = {0}; (each = varve_next_component(world, each)).id;) {
        if (varve_text_term_is(term, varve_describe(world, each)->name)) {
            return each;
        }
    }
    varve_guess guess = {.wrong = term->name, .length = term->length};
    for (varve_component each = {0}; (each = varve_next_component(world, each)).id;) {
        varve_guess_consider(&guess, varve_describe(world, each)->name);
    }
    varve_report(varve_world_host(world), VARVE_ERR_MISSING,
                 "cannot read a query: column %zu: there is no component \"%.*s\"%s", term->column,
                 (int)VARVE_MIN(term->length, 80), term->name, varve_guess_hint(&guess));
    return (varve_component){0};
}

varve_status varve_query_parse(varve_world *world, const char *text, varve_query_desc *desc) {
    varve_host *host = world ? varve_world_host(world) : NULL;
    if (!world || !text || !desc) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "cannot read a query: an argument is NULL");
    }
    varve_text_query scanned;
    varve_error cause;
    if (!varve_query_scan(text, &scanned, &cause)) {
        return VARVE_FAIL(host, cause.status, "cannot read a query: %s", cause.message);
    }
    varve_query_desc parsed = {.term_count = scanned.count};
    for (size_t i = 0; i < scanned.count; i++) {
        parsed.terms[i] = (varve_term){component_of(world, &scanned.terms[i]), scanned.terms[i].flags};
        if (parsed.terms[i].component.id == 0) {
            return VARVE_ERR_MISSING;
        }
    }
    *desc = parsed;
    return VARVE_OK;
}
