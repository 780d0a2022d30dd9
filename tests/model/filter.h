/* A query as the reference understands it. */
#ifndef VARVE_TESTS_MODEL_FILTER_H
#define VARVE_TESTS_MODEL_FILTER_H

#include "tests/model/reference.h"

enum {
    MOST_FILTER_TERMS = 5
};

typedef struct filter {
    size_t count;
    model_type types[MOST_FILTER_TERMS];
    uint32_t flags[MOST_FILTER_TERMS];
} filter;

varve_query_desc filter_desc(const filter *terms, const varve_component *ids);

/** The types of the terms that have any of these flags. */
type_set filter_flagged(const filter *terms, uint32_t flags);
type_set filter_named(const filter *terms);
bool filter_matches(const filter *terms, const record *candidate);

/** Whether varve_query_since must yield a record that matches. */
bool filter_saw_change(const filter *terms, const record *candidate, moment since);

#endif
