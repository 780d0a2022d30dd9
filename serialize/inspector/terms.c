#include "serialize/inspector/terms.h"

#include "core/links/query_syntax.h"
#include "query/term_flags.h"
#include "query/term_rule.h"
#include "storage/types/trail.h"

bool varve_named_terms_read(varve_named_terms *terms, varve_exchange *exchange) {
    varve_text_query query;
    varve_error cause;
    if (!varve_query_scan(varve_parameter(exchange, "query"), &query, &cause)) {
        return varve_refuse(exchange, VARVE_HTTP_BAD_REQUEST, "cannot read a query: %s", cause.message);
    }
    *terms = (varve_named_terms){.exchange = exchange, .count = query.count};
    for (size_t i = 0; i < query.count; i++) {
        char *name = varve_exchange_array(exchange, query.terms[i].length + 1, 1);
        if (!name) {
            return false;
        }
        varve_text_term_copy_name(&query.terms[i], name);
        terms->names[i] = name;
        terms->flags[i] = query.terms[i].flags;
    }
    return true;
}

typedef struct lookup {
    varve_named_terms *terms;
    size_t index;
    varve_holder source; /* the entity in which the term looks, or last looked */
    varve_held found;
} lookup;

/* Returns true while the term has found nothing. */
static bool look_in_source(lookup *term) {
    const varve_browser *browser = &term->terms->exchange->browser;
    if (varve_holder_is_alive(&term->source)) {
        const varve_held held = varve_browse_find(browser, &term->source, term->terms->names[term->index]);
        if (held.type && ((term->terms->flags[term->index] & VARVE_INCLUDE_OFF) ||
                          !varve_browse_is_off(browser, term->source.entity, held.type))) {
            term->found = held;
        }
    }
    return !term->found.type;
}

static bool look_in(lookup *term, varve_entity entity) {
    term->source = varve_browse_entity(&term->terms->exchange->browser, entity);
    return look_in_source(term);
}

static bool look_in_target(const varve_place *leaf, const varve_trail *trail, void *user) {
    (void)trail;
    return look_in(user, varve_place_bits(leaf));
}

static void follow(lookup *term, const lookup *through) {
    varve_place value;
    if (!through->found.type) {
        return;
    }
    if (!varve_browse_value(&term->terms->exchange->browser, &through->source, through->found, &value)) {
        term->terms->has_failed = true;
        return;
    }
    varve_trail_walk(&value, NULL, VARVE_KIND_BIT(VARVE_ENTITY), look_in_target, term);
}

static void climb(lookup *term, bool past_parent) {
    varve_exchange *exchange = term->terms->exchange;
    varve_entity parent;
    do {
        parent = varve_view_parent(&exchange->browser.view, varve_slot(term->source.entity));
    } while (parent && look_in(term, parent) && past_parent && !varve_exchange_is_late(exchange));
}

bool varve_named_terms_match(varve_named_terms *terms, const varve_holder *holder) {
    lookup through = {0};
    varve_term_tally tally = {0};
    for (size_t i = 0; i < terms->count && !tally.is_refused; i++) {
        const uint32_t flags = terms->flags[i];
        lookup term = {terms, i, *holder, {0}};
        if (flags & VARVE_FROM_REFERENCE) {
            follow(&term, &through);
        } else {
            if (flags & VARVE_SOURCE_FLAGS) {
                climb(&term, flags & VARVE_FROM_ANCESTOR);
            } else {
                look_in_source(&term);
            }
            through = term;
        }
        varve_term_tally_add(&tally, flags, term.found.type != NULL);
    }
    return varve_term_tally_accepts(tally);
}
