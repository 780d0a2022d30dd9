#include "tests/model/filter.h"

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

bool filter_matches(const filter *terms, const record *candidate) {
    const type_set named = filter_named(terms);
    const type_set required = named & ~filter_flagged(terms, VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY);
    const type_set excluded = filter_flagged(terms, VARVE_WITHOUT) | (HIDING_TYPES & ~named);
    const type_set any = filter_flagged(terms, VARVE_ANY);
    const type_set types = candidate->types;
    return (types & required) == required && !(types & excluded) && (!any || types & any);
}

bool filter_saw_change(const filter *terms, const record *candidate, moment since) {
    for (size_t i = 0; i < terms->count; i++) {
        const cell *value = &candidate->cells[terms->types[i]];
        const bool written = terms->flags[i] & VARVE_CHANGED && value->written > since;
        const bool added = terms->flags[i] & VARVE_ADDED && value->added > since;
        if (candidate->types & ONLY(terms->types[i]) && (written || added)) {
            return true;
        }
    }
    return !filter_flagged(terms, VARVE_CHANGED | VARVE_ADDED);
}
