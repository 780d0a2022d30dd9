/* The components that a diff is limited to, by name. Zero limits nothing. */
#ifndef VARVE_SERIALIZE_DIFF_FILTER_H
#define VARVE_SERIALIZE_DIFF_FILTER_H

#include "serialize/snapshot/view.h"

#include <varve/diff.h>

typedef struct varve_diff_filter {
    varve_map names; /* the caller's own strings, by hash */
} varve_diff_filter;

/* Checks a desc's names against the two sides, and fills a filter that is zero. False after reporting.
 * Discard it either way. */
bool varve_diff_filter_fill(varve_memory *memory, varve_diff_filter *filter, const varve_diff_desc *desc,
                            const varve_view *before, const varve_view *after);
void varve_diff_filter_discard(varve_memory *memory, varve_diff_filter *filter);

/* Whether the diff is limited to some components. It then leaves out the hierarchy, row order and the id
 * allocator's state. */
static inline bool varve_diff_filter_limits(const varve_diff_filter *filter) {
    return filter->names.count > 0;
}

/* Whether this type is among the names. A switch goes by the name of the type that it switches. */
bool varve_diff_filter_names(const varve_diff_filter *filter, const varve_type *type);

/* Whether the diff may read this type's values. */
static inline bool varve_diff_filter_passes(const varve_diff_filter *filter, const varve_type *type) {
    return !varve_diff_filter_limits(filter) || varve_diff_filter_names(filter, type);
}

/* Whether the diff is about the entities of this archetype. */
bool varve_diff_filter_passes_table(const varve_diff_filter *filter, const varve_archetype *archetype);

#endif
