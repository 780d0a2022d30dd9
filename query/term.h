/* The terms that a table does not decide: sparse, toggled and inherited ones.
 *
 * A term's holder is the entity whose component it reads. The term's source says where to look for one: in
 * the entity itself, its parent, each ancestor in turn, or each entity that an earlier term names. All else
 * here takes the holder as given, so a new source needs only a case in varve_term_holder and one for when its
 * path has changed.
 *
 * Entities are named by slot, and are alive. A component may have been unregistered since its query was made,
 * and then no entity has it. Nothing here writes or allocates, so any thread may ask. */
#ifndef VARVE_QUERY_TERM_H
#define VARVE_QUERY_TERM_H

#include "query/query.h"
#include "query/term_flags.h"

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

/* The set with the fewest values among the query's `in_set` terms, of which it has one. NULL if one has been
 * unregistered. */
const varve_sparse_set *varve_query_rarest_set(const varve_query *query);

/* A walk over the words of the gate that are not 0. It follows the rarest set, but slots come in rising order
 * whichever that is. */
typedef struct varve_gate_walk {
    const varve_query *query; /* NULL if the rarest set is the whole gate */
    const varve_sparse_set *rarest;
    const varve_sparse_page *page; /* its page with the last word */
    uint32_t next_word;
    uint32_t end_word;
    uint64_t wanted; /* the bits that count in the next word */
} varve_gate_walk;

static inline varve_gate_walk varve_gate_walk_after(const varve_query *query, uint32_t slot) {
    const bool is_alone = !((query->in_set & (query->in_set - 1)) | query->not_in_set | query->switched_on);
    const varve_sparse_set *rarest =
        is_alone ? varve_term_registration(query, varve_lowest_bit(query->in_set))->sparse
                 : varve_query_rarest_set(query);
    return (varve_gate_walk){is_alone ? NULL : query,
                             rarest,
                             NULL,
                             (slot + 1) / 64,
                             rarest ? (uint32_t)rarest->pages.count * VARVE_SPARSE_PAGE_WORDS : 0,
                             UINT64_MAX << (slot + 1) % 64};
}

/* The bits of the next word, which is then the one before `next_word`; or 0 at the end. */
static inline uint64_t varve_gate_walk_next(varve_gate_walk *walk) {
    while (walk->next_word < walk->end_word) {
        const uint32_t word = walk->next_word++;
        const varve_sparse_page *page = walk->rarest->pages.items[word / VARVE_SPARSE_PAGE_WORDS];
        uint64_t bits =
            page ? varve_atomic_load_wide(&page->present[word % VARVE_SPARSE_PAGE_WORDS]) & walk->wanted : 0;
        walk->wanted = UINT64_MAX;
        if (bits && (!walk->query || (bits &= varve_query_gate(walk->query, word)))) {
            walk->page = page;
            return bits;
        }
        if (!page) {
            walk->next_word = (word | (VARVE_SPARSE_PAGE_WORDS - 1)) + 1;
        }
    }
    return 0;
}

/* varve_gate_walk_next, but it gives 0 at the end of the last word's page, and the walk may go on after. */
static inline uint64_t varve_gate_walk_next_in_page(varve_gate_walk *walk) {
    while (walk->next_word % VARVE_SPARSE_PAGE_WORDS != 0) {
        const uint32_t word = walk->next_word++;
        uint64_t bits = varve_atomic_load_wide(&walk->page->present[word % VARVE_SPARSE_PAGE_WORDS]);
        if (bits && (!walk->query || (bits &= varve_query_gate(walk->query, word)))) {
            return bits;
        }
    }
    return 0;
}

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
