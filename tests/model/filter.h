/* A query as the reference understands it. */
#ifndef VARVE_TESTS_MODEL_FILTER_H
#define VARVE_TESTS_MODEL_FILTER_H

#include "tests/model/reference.h"

enum {
    MOST_FILTER_TERMS = 5,
    INHERITING_FLAGS = VARVE_FROM_PARENT | VARVE_FROM_ANCESTOR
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

/** The record from which a term takes its component, for a candidate; NULL if the term finds none. */
const record *filter_source(const reference *state, const filter *terms, size_t term,
                            const record *candidate);
bool filter_matches(const reference *state, const filter *terms, const record *candidate);

/** The records that match, in slot order and ending with NULL, for a call that changes what matches. Free it.
 */
record **filter_list(const reference *state, const filter *terms);

/** Whether varve_query_since must yield a record that matches. */
bool filter_saw_change(const reference *state, const filter *terms, const record *candidate, moment since);

#endif
