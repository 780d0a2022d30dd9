#include "tests/model/filter.h"

#include <stdlib.h>

varve_query_desc filter_desc(const filter *terms, const varve_component *ids) {
    varve_query_desc desc = {0};
    for (size_t i = 0; i < terms->count; i++) {
        desc.terms[i] = (varve_term){ids[terms->types[i]], terms->flags[i]};
    }
    return desc;
}

type_set filter_flagged(const filter *terms, uint32_t flags) {
    type_set types = 0;
    for (size_t i = 0; i < terms->count; i++) {
        types |= terms->flags[i] & flags ? ONLY(terms->types[i]) : 0;
    }
    return types;
}

type_set filter_named(const filter *terms) {
    type_set types = 0;
    for (size_t i = 0; i < terms->count; i++) {
        types |= ONLY(terms->types[i]);
    }
    return types;
}

const record *filter_source(const reference *state, const filter *terms, size_t term,
                            const record *candidate) {
    const uint32_t flags = terms->flags[term];
    const record *source = flags & INHERITING_FLAGS ? reference_find(state, candidate->parent) : candidate;
    while (source &&
           !(source->types & ~(flags & VARVE_INCLUDE_OFF ? 0 : source->off) & ONLY(terms->types[term]))) {
        source = flags & VARVE_FROM_ANCESTOR ? reference_find(state, source->parent) : NULL;
    }
    return source;
}

bool filter_matches(const reference *state, const filter *terms, const record *candidate) {
    const type_set named = filter_named(terms) & ~filter_flagged(terms, INHERITING_FLAGS);
    bool has_any = !filter_flagged(terms, VARVE_ANY);
    for (size_t i = 0; i < terms->count; i++) {
        const bool has = filter_source(state, terms, i, candidate) != NULL;
        if (has ? terms->flags[i] & VARVE_WITHOUT
                : !(terms->flags[i] & (VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY))) {
            return false;
        }
        has_any |= has && terms->flags[i] & VARVE_ANY;
    }
    return has_any && !(candidate->types & HIDING_TYPES & ~named);
}

record **filter_list(const reference *state, const filter *terms) {
    record **matches = calloc(state->entity_count + 1, sizeof(record *)), **end = matches;
    CHECK(matches != NULL);
    FOR_RECORDS(each, state) {
        if (filter_matches(state, terms, each)) {
            *end++ = each;
        }
    }
    return matches;
}

bool filter_saw_change(const reference *state, const filter *terms, const record *candidate, moment since) {
    for (size_t i = 0; i < terms->count; i++) {
        const record *source = filter_source(state, terms, i, candidate);
        const cell *value = source ? &source->cells[terms->types[i]] : NULL;
        if (value && ((terms->flags[i] & VARVE_CHANGED && value->written > since) ||
                      (terms->flags[i] & VARVE_ADDED && value->added > since))) {
            return true;
        }
    }
    return !filter_flagged(terms, VARVE_CHANGED | VARVE_ADDED);
}
