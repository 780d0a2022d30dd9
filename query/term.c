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

uint32_t varve_term_holder(const varve_query *query, uint32_t term, uint32_t slot) {
    const varve_index *index = &varve_query_storage(query)->index;
    const uint32_t flags = query->flags[term];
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

/* Whether a value may have come, gone or been written in the word of a slot. A page is freed only when it is
 * empty, so one that is missing may have lost a value. */
static bool word_was_touched(const varve_sparse_set *set, uint32_t slot, varve_tick since) {
    const varve_sparse_page *page = varve_sparse_page_at(set, slot >> VARVE_PAGE_SLOT_BITS);
    return !page || varve_detail_peek(&page->touched[slot / 64 % VARVE_SPARSE_PAGE_WORDS]) > since;
}

static bool value_has_changed(const varve_query *query, uint32_t term, uint32_t holder, varve_tick since) {
    const varve_registration *registration = varve_term_registration(query, term);
    const bool counts_writes = query->changed >> term & 1;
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

/* Whether an entity that is no holder now may have been one at a tick. Its link tick covers the loss of a
 * component that lies in tables. */
static bool may_have_held(const varve_query *query, uint32_t term, uint32_t slot, varve_tick since) {
    const varve_registration *registration = varve_term_registration(query, term);
    const varve_component_ticks *ticks = &query->head.world->ticks[query->ids[term]];
    return (registration->sparse && varve_detail_peek(&ticks->removed) > since &&
            word_was_touched(registration->sparse, slot, since)) ||
           (has_slot(registration->off, slot) && word_was_touched(registration->off, slot, since));
}

bool varve_term_has_changed(const varve_query *query, uint32_t term, uint32_t slot, uint32_t holder,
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
    return value_has_changed(query, term, holder, since);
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
