/* The terms that a table does not decide: sparse, toggled and inherited ones.
 *
 * A term's holder is the entity whose component it reads. The term's source says where to look for one: in
 * the entity itself, its parent, or each ancestor in turn. All else here takes the holder as given, so a new
 * source needs only a case in varve_term_holder and one for when its path has changed.
 *
 * Entities are named by slot, and are alive. A component may have been unregistered since its query was made,
 * and then no entity has it. Nothing here writes or allocates, so any thread may ask. */
#ifndef VARVE_QUERY_TERM_H
#define VARVE_QUERY_TERM_H

#include "query/query.h"

static inline uint32_t varve_slot_location(const varve_storage *storage, uint32_t slot) {
    return varve_index_record(&storage->head, slot)->location;
}

static inline const varve_registration *varve_term_registration(const varve_query *query, uint32_t term) {
    assert(term < query->head.term_count);
    return &varve_query_storage(query)->registry.items[query->ids[term]];
}

/* ---- One entity ---- */

/* The slot of the term's holder for an entity, or 0 if it has none. */
uint32_t varve_term_holder(const varve_query *query, uint32_t term, uint32_t slot);

/* A holder's value. Not NULL, even for a tag. */
const void *varve_term_value(const varve_query *query, uint32_t term, uint32_t holder);

/* Whether a change filter passes an entity: its holder's value has changed after a tick, or it may have had
 * another holder then. */
bool varve_term_has_changed(const varve_query *query, uint32_t term, uint32_t slot, uint32_t holder,
                            varve_tick since);

/* Whether neighbouring rows that have these terms can be one run. A sparse or inherited value forbids it.
 * Two sparse values may happen to be adjacent, but that depends on their set's history, which must not show.
 */
static inline bool varve_terms_allow_runs(const varve_query *query, uint32_t present) {
    for (uint32_t terms = present & ~query->columns; terms; terms &= terms - 1) {
        if (varve_term_registration(query, varve_lowest_bit(terms))->type->desc.size > 0) {
            return false;
        }
    }
    return true;
}

/* A sum that moves when a sparse component that the query names is added or removed. */
uint64_t varve_query_versions(const varve_query *query);

/* Tells the audit of parallel systems that the query is about to read its terms' switches. */
static inline void varve_query_audit_switches(const varve_query *query) {
    for (uint32_t terms = query->toggled; terms; terms &= terms - 1) {
        VARVE_AUDIT(query->head.world, &query->head, query->ids[varve_lowest_bit(terms)], false);
    }
}

/* ---- 64 slots at once ---- */

/* The gate: a bit for each slot from word * 64 on that passes the query's `in_set`, `not_in_set` and
 * `switched_on` terms. */
uint64_t varve_query_gate(const varve_query *query, uint32_t word);

/* Finds the first slot after `*slot` that passes the gate, and moves `*slot` into its word. Returns that
 * word's bits from the slot found on, or 0 at the end. The query has an `in_set` term. */
uint64_t varve_query_next_gate(const varve_query *query, uint32_t *slot);

/* How many entities can pass the gate at most. The query has an `in_set` term. */
size_t varve_query_most_matches(const varve_query *query);

/* The last word of a gate that was asked for, since neighbouring rows tend to have neighbouring slots. */
typedef struct varve_gate {
    const varve_query *query;
    uint32_t word;
    uint64_t bits;
} varve_gate;

static inline varve_gate varve_gate_of(const varve_query *query) {
    return (varve_gate){.query = query, .word = UINT32_MAX};
}

static inline bool varve_gate_passes(varve_gate *gate, uint32_t slot) {
    if (VARVE_UNLIKELY(slot / 64 != gate->word)) {
        gate->word = slot / 64;
        gate->bits = varve_query_gate(gate->query, gate->word);
    }
    return gate->bits >> slot % 64 & 1;
}

#endif
