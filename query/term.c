#include "query/term.h"

#include "storage/link_ticks.h"
#include "storage/links.h"

static uint64_t word_of(const varve_sparse_set *set, uint32_t word) {
    return set ? varve_sparse_word(set, word) : 0;
}

static bool has_slot(const varve_sparse_set *set, uint32_t slot) {
    return set && varve_sparse_has_slot(set, slot);
}

/* ---- Holders ---- */

static bool holds(const varve_query *query, uint32_t term, uint32_t slot) {
    const varve_storage *storage = varve_query_storage(query);
    const varve_registration *registration = varve_term_registration(query, term);
    const bool has =
        query->sparse >> term & 1
            ? has_slot(registration->sparse, slot)
            : varve_table_has(varve_table_at(storage, varve_slot_location(storage, slot)), query->ids[term]);
    return has && !((query->toggled >> term & 1) && has_slot(registration->off, slot));
}

/* Whether a value may have come, gone or been written in the word of a slot. A page is freed only when it is
 * empty, so one that is missing may have lost a value. */
static bool word_was_touched(const varve_sparse_set *set, uint32_t slot, varve_tick since) {
    const varve_sparse_page *page = varve_sparse_page_at(set, slot >> VARVE_PAGE_SLOT_BITS);
    return !page || varve_detail_peek(&page->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS]) > since;
}

/* Whether an entity that is no holder now may have been one at a tick. Its link tick covers the loss of a
 * component that lies in tables. */
static bool may_have_held(const varve_query *query, uint32_t term, uint32_t slot, varve_tick since) {
    const varve_registration *registration = varve_term_registration(query, term);
    const varve_component_ticks *ticks = &query->head.world->ticks[query->ids[term]];
    return (registration->sparse && varve_detail_peek(&ticks->removed) > since &&
            word_was_touched(registration->sparse, slot, since)) ||
           (has_slot(registration->off, slot) && word_was_touched(registration->off, slot, since));
}

/* A search through the entities that a value names, for the holder of a VARVE_FROM_REFERENCE term. */
typedef struct target_search {
    const varve_query *query;
    uint32_t term;
    uint32_t source;        /* the term whose value it is */
    uint32_t source_holder; /* 0 if there is no such value */
    varve_tick since;       /* 0 unless the next is wanted */
    bool passed_a_holder;   /* an entity that it passed over may have had the component at that tick */
} target_search;

static uint32_t search_place(target_search *search, const varve_place *place) {
    if (place->kind == VARVE_ENTITY && place->count == 1) {
        const varve_entity target = varve_place_bits(place);
        const varve_query *query = search->query;
        const bool is_alive = varve_is_live(varve_detail_locate(query->head.world, target));
        if (is_alive && holds(query, search->term, (uint32_t)target)) {
            return (uint32_t)target;
        }
        search->passed_a_holder |=
            search->since && target &&
            (varve_detail_peek(&query->head.world->ticks[query->ids[search->term]].removed) > search->since ||
             (is_alive && may_have_held(query, search->term, (uint32_t)target, search->since)));
    }
    uint32_t holder = 0;
    for (size_t i = 0, count = varve_place_parts_with(place, VARVE_KIND_BIT(VARVE_ENTITY));
         !holder && i < count; i++) {
        const varve_place part = varve_place_part(place, i);
        holder = search_place(search, &part);
    }
    return holder;
}

/* A reload may have taken the field away, and then nothing is found. */
static VARVE_NEVER_INLINE uint32_t search_targets(target_search *search, uint32_t slot) {
    const varve_query *query = search->query;
    for (search->source = search->term; query->flags[search->source] & VARVE_FROM_REFERENCE;) {
        search->source--;
    }
    const varve_type *type = varve_term_registration(query, search->source)->type;
    if (!type || !(search->source_holder = varve_term_holder(query, search->source, slot))) {
        return 0;
    }
    const varve_place place =
        varve_shape_place(&type->shape, varve_term_value(query, search->source, search->source_holder), 0);
    return search_place(search, &place);
}

uint32_t varve_term_holder(const varve_query *query, uint32_t term, uint32_t slot) {
    const varve_index *index = &varve_query_storage(query)->index;
    const uint32_t flags = query->flags[term];
    if (VARVE_UNLIKELY(flags & VARVE_FROM_REFERENCE)) {
        return search_targets(&(target_search){.query = query, .term = term}, slot);
    }
    uint32_t candidate = query->inherited >> term & 1 ? varve_parent_slot(index, slot) : slot;
    while (candidate && !holds(query, term, candidate)) {
        candidate = flags & VARVE_FROM_ANCESTOR ? varve_parent_slot(index, candidate) : 0;
    }
    return candidate;
}

const void *varve_term_value(const varve_query *query, uint32_t term, uint32_t holder) {
    const varve_sparse_set *set = varve_term_registration(query, term)->sparse;
    if (set) {
        return set->type->is_switch ? set->type->initial
                                    : varve_sparse_set_value(set, varve_sparse_place(set, holder));
    }
    const varve_storage *storage = varve_query_storage(query);
    const uint32_t location = varve_slot_location(storage, holder);
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_column_layout *column = varve_detail_column(chunk, query->ids[term]);
    assert(column->id != 0);
    return varve_detail_cell(chunk, column, varve_row_at(location));
}

/* ---- Changes ---- */

static bool value_has_changed(const varve_query *query, uint32_t term, uint32_t holder, varve_tick since,
                              bool counts_writes) {
    const varve_registration *registration = varve_term_registration(query, term);
    const varve_row_ticks *ticks;
    if (registration->type->is_switch) {
        return word_was_touched(registration->sparse, holder, since);
    }
    if (registration->sparse) {
        ticks =
            varve_sparse_set_ticks(registration->sparse, varve_sparse_place(registration->sparse, holder));
    } else {
        const varve_storage *storage = varve_query_storage(query);
        const uint32_t location = varve_slot_location(storage, holder);
        const varve_chunk *chunk = varve_chunk_at(storage, location);
        const varve_column_layout *column = varve_detail_column(chunk, query->ids[term]);
        const varve_stamp *stamp = &chunk->stamps[column->index];
        if ((counts_writes ? stamp->written : stamp->added) <= since) {
            return false;
        }
        if (!column->tracks_rows || !(registration->type->desc.flags & VARVE_TRACK_ROWS)) {
            return true;
        }
        ticks = varve_detail_row_ticks(chunk, column, varve_row_at(location));
    }
    return (counts_writes ? ticks->written : ticks->added) > since;
}

/* Whether an entity may have had another holder at a tick, for a term that looks up the hierarchy. */
static bool path_has_changed(const varve_query *query, uint32_t term, uint32_t slot, uint32_t holder,
                             varve_tick since) {
    const varve_index *index = &varve_query_storage(query)->index;
    for (uint32_t below = slot; below != holder; below = varve_parent_slot(index, below)) {
        varve_links *links = varve_index_page_of(index, below)->links;
        assert(links);
        if (varve_link_trailer_of(links)->slot_ticks[below % VARVE_PAGE_SLOTS] > since ||
            (below != slot && may_have_held(query, term, below, since))) {
            return true;
        }
    }
    return false;
}

/* Whether it may have had another holder at a tick, for a VARVE_FROM_REFERENCE term. */
static VARVE_NEVER_INLINE bool target_has_changed(const varve_query *query, uint32_t term, uint32_t slot,
                                                  varve_tick since) {
    target_search search = {.query = query, .term = term, .since = since};
    search_targets(&search, slot);
    return search.passed_a_holder ||
           value_has_changed(query, search.source, search.source_holder, since, true) ||
           path_has_changed(query, search.source, slot, search.source_holder, since);
}

bool varve_term_has_changed(const varve_query *query, uint32_t term, uint32_t slot, uint32_t holder,
                            varve_tick since) {
    return (query->flags[term] & VARVE_FROM_REFERENCE ? target_has_changed(query, term, slot, since)
                                                      : path_has_changed(query, term, slot, holder, since)) ||
           value_has_changed(query, term, holder, since, query->changed >> term & 1);
}

uint64_t varve_query_versions(const varve_query *query) {
    uint64_t sum = 0;
    for (uint32_t terms = query->sparse; terms; terms &= terms - 1) {
        const varve_sparse_set *set = varve_term_registration(query, varve_lowest_bit(terms))->sparse;
        sum += set && !set->type->is_switch ? set->version : 0;
    }
    return sum;
}

/* ---- The gate ---- */

uint64_t varve_query_gate(const varve_query *query, uint32_t word) {
    uint64_t bits = UINT64_MAX;
    for (uint32_t terms = query->in_set | query->not_in_set; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms);
        const uint64_t holders = word_of(varve_term_registration(query, term)->sparse, word);
        bits &= query->in_set >> term & 1 ? holders : ~holders;
    }
    for (uint32_t terms = query->switched_on; terms; terms &= terms - 1) {
        bits &= ~word_of(varve_term_registration(query, varve_lowest_bit(terms))->off, word);
    }
    return bits;
}

/* A switch comes last, since other threads may be changing its count. */
const varve_sparse_set *varve_query_rarest_set(const varve_query *query) {
    assert(query->in_set);
    const varve_sparse_set *rarest = NULL;
    for (uint32_t terms = query->in_set; terms; terms &= terms - 1) {
        const varve_sparse_set *set = varve_term_registration(query, varve_lowest_bit(terms))->sparse;
        if (!set) {
            return NULL;
        }
        if (!rarest || rarest->type->is_switch || (!set->type->is_switch && set->count < rarest->count)) {
            rarest = set;
        }
    }
    return rarest;
}
