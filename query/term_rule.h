/* Whether terms accept an entity, once it is known which of them find their component. Observers, the
 * inspector and the varve command each look in a store of their own, and then ask here. A query turns the
 * same rule into masks, to decide whole tables and words at once. */
#ifndef VARVE_QUERY_TERM_RULE_H
#define VARVE_QUERY_TERM_RULE_H

#include <varve/query.h>

static inline bool varve_term_is_required(uint32_t flags) {
    return !(flags & (VARVE_OPTIONAL | VARVE_WITHOUT | VARVE_ANY));
}

/* What the terms so far say of one entity. Zero is no terms, which accept it. */
typedef struct varve_term_tally {
    bool is_refused; /* whatever later terms find */
    bool needs_any;
    bool has_any;
} varve_term_tally;

static inline void varve_term_tally_add(varve_term_tally *tally, uint32_t flags, bool is_found) {
    tally->is_refused |= is_found ? (flags & VARVE_WITHOUT) != 0 : varve_term_is_required(flags);
    if (flags & VARVE_ANY) {
        tally->needs_any = true;
        tally->has_any |= is_found;
    }
}

static inline bool varve_term_tally_accepts(varve_term_tally tally) {
    return !tally.is_refused && (tally.has_any || !tally.needs_any);
}

#endif
