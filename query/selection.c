#include "query/selection.h"

#include "query/term.h"
#include "storage/base/ascending.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

/* ---- Change filters ---- */

bool varve_selection_may_have_rows(const varve_selection *selection) {
    const varve_query *query = selection->query;
    if (!selection->filters || (selection->filters & query->by_entity)) {
        return true;
    }
    for (uint32_t terms = selection->filters; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms);
        const varve_component_ticks *ticks = &query->head.world->ticks[query->ids[term]];
        if (ticks->added > selection->since ||
            ((query->changed >> term & 1) && (varve_detail_peek(&ticks->row_written) > selection->since ||
                                              varve_detail_peek(&ticks->run_written) > selection->since))) {
            return true;
        }
    }
    return false;
}

/* A change filter on one column that tracks rows. Its rows are those of the chunk's block. */
typedef struct row_filter {
    const varve_tick *bands;      /* that of band 0, from which they run backwards */
    const varve_row_ticks *ticks; /* those of row 0, likewise */
    bool counts_writes;           /* VARVE_CHANGED, as opposed to VARVE_ADDED */
} row_filter;

VARVE_ALWAYS_INLINE bool band_has_changed(const row_filter *filters, uint32_t count, size_t band,
                                          varve_tick since) {
    bool has_changed = false;
    for (uint32_t i = 0; i < count; i++) {
        has_changed |= varve_detail_peek(filters[i].bands - band) > since;
    }
    return has_changed;
}

VARVE_ALWAYS_INLINE bool row_has_changed(const row_filter *filters, uint32_t count, size_t row,
                                         varve_tick since) {
    bool has_changed = false;
    for (uint32_t i = 0; i < count; i++) {
        const varve_row_ticks *ticks = filters[i].ticks - row;
        has_changed |= (filters[i].counts_writes ? ticks->written : ticks->added) > since;
    }
    return has_changed;
}

/* Narrows rows [*first, *end) of a chunk to the first run of them that any of the filters passes. */
VARVE_ALWAYS_INLINE bool find_changed_rows(const row_filter *filters, uint32_t count, varve_tick since,
                                           const varve_chunk *chunk, uint32_t *first, uint32_t *end) {
    const size_t limit = (size_t)chunk->first_row + *end, last_band = (limit - 1) / VARVE_BAND_ROWS;
    const size_t start = (size_t)chunk->first_row + *first;
    for (size_t band = start / VARVE_BAND_ROWS; band <= last_band; band++) {
        if (VARVE_LIKELY(!band_has_changed(filters, count, band, since))) {
            continue;
        }
        const size_t band_end = VARVE_MIN((band + 1) * VARVE_BAND_ROWS, limit);
        size_t row = VARVE_MAX(band * VARVE_BAND_ROWS, start);
        while (row < band_end && !row_has_changed(filters, count, row, since)) {
            row++;
        }
        if (row < band_end) {
            *first = (uint32_t)row - chunk->first_row;
            while (++row < limit && row_has_changed(filters, count, row, since)) {
            }
            *end = (uint32_t)row - chunk->first_row;
            return true;
        }
    }
    return false;
}

/* varve_selection_find_run for a selection whose only row terms are change filters on its own columns. */
static bool find_changed_run(const varve_selection *selection, const varve_table *table, uint32_t ordinal,
                             uint32_t *first, uint32_t *end) {
    const varve_chunk *chunk = varve_table_chunk_at(varve_query_storage(selection->query), table, ordinal);
    row_filter filters[VARVE_MAX_TERMS];
    uint32_t count = 0;
    for (uint32_t terms = selection->filters; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms);
        const varve_column_layout *column = varve_selection_changed_column(selection, table, ordinal, term);
        if (!column) {
            continue;
        }
        if (!column->tracks_rows || !(table->types[column->index]->desc.flags & VARVE_TRACK_ROWS)) {
            return true;
        }
        char *origin = varve_detail_origin(chunk, column);
        filters[count++] = (row_filter){varve_detail_band_tick_at(origin, 0),
                                        varve_detail_row_ticks_at(origin, column, chunk->span, 0),
                                        selection->query->changed >> term & 1};
    }
    if (count == 1 && filters[0].counts_writes) { /* the usual case gets loops of its own */
        const row_filter only = {filters[0].bands, filters[0].ticks, true};
        return find_changed_rows(&only, 1, selection->since, chunk, first, end);
    }
    return count > 0 && find_changed_rows(filters, count, selection->since, chunk, first, end);
}

/* ---- Entities ---- */

VARVE_NEVER_INLINE bool varve_selection_probe(const varve_selection *selection, uint32_t slot,
                                              uint32_t *present) {
    const varve_query *query = selection->query;
    const uint32_t any = query->any & query->by_entity ? query->any : 0;
    uint32_t found = *present;
    bool has_changed = !selection->filters;
    for (uint32_t terms = varve_selection_probes(selection) | any; terms; terms &= terms - 1) {
        const uint32_t term = varve_lowest_bit(terms), bit = 1U << term;
        const uint32_t holder = found & bit ? slot : varve_term_holder(query, term, slot);
        if (bit & (holder ? query->excluded : query->required)) {
            return false;
        }
        found |= holder ? bit : 0;
        if (holder && !has_changed && (selection->filters & bit)) {
            has_changed = varve_term_has_changed(query, term, slot, holder, selection->since);
        }
    }
    *present = found & query->by_entity;
    return has_changed && (!any || (found & any));
}

VARVE_NEVER_INLINE bool varve_selection_has(const varve_selection *selection, uint32_t slot,
                                            uint32_t *present) {
    return (varve_query_gate(selection->query, slot / 64) >> slot % 64 & 1) &&
           varve_selection_has_gated(selection, slot, present);
}

VARVE_NEVER_INLINE uint32_t varve_selection_next_slot(const varve_selection *selection, uint32_t slot,
                                                      uint32_t *present) {
    const varve_query *query = selection->query;
    const varve_storage *storage = varve_query_storage(query);
    varve_gate_walk walk = varve_gate_walk_after(query, slot);
    for (uint64_t bits; (bits = varve_gate_walk_next(&walk));) {
        while (bits) {
            slot = varve_take_slot(&bits, walk.next_word - 1);
            const varve_table *table = varve_table_at(storage, varve_slot_location(storage, slot));
            if (varve_query_matches_table(query, table) &&
                varve_selection_has_gated(selection, slot, present)) {
                return slot;
            }
        }
    }
    return 0;
}

/* ---- Runs ---- */

static VARVE_NEVER_INLINE bool find_run_by_entity(const varve_selection *selection,
                                                  const varve_entity *entities, uint32_t *first,
                                                  uint32_t *end, uint32_t *present) {
    const varve_selection own = *selection; /* which no store below can alias */
    const uint32_t limit = *end;
    varve_gate gate = varve_gate_of(own.query);
    uint32_t row = *first, next_present;
    while (!varve_gate_passes(&gate, (uint32_t)entities[row]) ||
           !varve_selection_has_gated(&own, (uint32_t)entities[row], present)) {
        if (++row == limit) {
            return false;
        }
    }
    *first = row++;
    if (!varve_terms_allow_runs(own.query, *present)) {
        *end = row;
        return true;
    }
    if (varve_selection_probes(&own)) {
        while (row < limit && varve_gate_passes(&gate, (uint32_t)entities[row]) &&
               varve_selection_has_gated(&own, (uint32_t)entities[row], &next_present) &&
               next_present == *present) {
            row++;
        }
    } else {
        while (row < limit && varve_gate_passes(&gate, (uint32_t)entities[row])) {
            row++;
        }
    }
    *end = row;
    return true;
}

bool varve_selection_find_run(const varve_selection *selection, const varve_table *table, uint32_t ordinal,
                              uint32_t *first, uint32_t *end, uint32_t *present) {
    assert(*first < *end && *end <= varve_table_chunk_rows(table, ordinal));
    *present = 0;
    if (varve_selection_is_whole(selection)) {
        return true;
    }
    assert(selection->query);
    if (selection->query->by_entity) {
        return find_run_by_entity(selection, varve_table_entities(table, ordinal), first, end, present);
    }
    return find_changed_run(selection, table, ordinal, first, end);
}

/* walk_runs for a table with many more rows than a required sparse component has holders. */
static uint32_t walk_slots(const varve_selection *selection, const varve_table *table, varve_entity *out) {
    const varve_storage *storage = varve_query_storage(selection->query);
    uint32_t count = 0;
    for (uint32_t slot = 0, present; (slot = varve_selection_next_slot(selection, slot, &present));) {
        const uint32_t location = varve_slot_location(storage, slot);
        const varve_chunk *chunk = varve_chunk_at(storage, location);
        if (varve_table_of(chunk) == table && out) {
            out[count] = (uint64_t)chunk->ordinal << VARVE_ROW_BITS | varve_row_at(location); /* to sort by */
        }
        count += varve_table_of(chunk) == table;
    }
    if (out) {
        qsort(out, count, sizeof *out, varve_ascending_u64);
        for (uint32_t i = 0; i < count; i++) {
            out[i] =
                varve_table_entities(table, (uint32_t)(out[i] >> VARVE_ROW_BITS))[out[i] % VARVE_CHUNK_ROWS];
        }
    }
    return count;
}

/* Counts a table's selected rows run by run, and lists their entities unless `out` is NULL. */
static uint32_t walk_runs(const varve_selection *selection, const varve_table *table, varve_entity *out) {
    const varve_sparse_set *rarest =
        selection->query && selection->query->in_set ? varve_query_rarest_set(selection->query) : NULL;
    if (rarest && !rarest->type->is_switch && rarest->count < table->rows.count / 16) {
        return walk_slots(selection, table, out);
    }
    uint32_t count = 0;
    for (uint32_t ordinal = 0; ordinal < varve_table_filled_chunks(table); ordinal++) {
        const uint32_t rows = varve_table_chunk_rows(table, ordinal);
        for (uint32_t first = 0, end = rows; first < rows; first = end, end = rows) {
            if (!varve_selection_narrow(selection, table, ordinal, &first, &end)) {
                break;
            }
            if (out) {
                memcpy(out + count, varve_table_entities(table, ordinal) + first,
                       (end - first) * sizeof *out);
            }
            count += end - first;
        }
    }
    return count;
}

uint32_t varve_selection_count_in(const varve_selection *selection, const varve_table *table) {
    return varve_selection_is_whole(selection) ? table->rows.count : walk_runs(selection, table, NULL);
}

uint32_t varve_selection_list(const varve_selection *selection, const varve_table *table, varve_entity *out) {
    assert(out);
    return walk_runs(selection, table, out);
}

size_t varve_selection_count(const varve_selection *selection) {
    if (varve_selection_is_whole(selection)) {
        return varve_table_list_rows(selection->tables);
    }
    size_t count = 0;
    if (selection->query->in_set) {
        for (uint32_t slot = 0, present; (slot = varve_selection_next_slot(selection, slot, &present));) {
            count++;
        }
        return count;
    }
    varve_table *const *tables = varve_table_list_read(selection->tables);
    for (size_t i = 0; i < selection->tables->count; i++) {
        count += walk_runs(selection, tables[i], NULL);
    }
    return count;
}

/* ---- Public calls ---- */

size_t varve_query_count(const varve_query *query) {
    if (!query) {
        return 0;
    }
    varve_query_audit_switches(query);
    const varve_selection selection = varve_select(query);
    return varve_selection_count(&selection);
}

bool varve_query_matches(const varve_query *query, varve_entity entity) {
    const uint32_t location = query ? varve_detail_locate(query->head.world, entity) : 0;
    if (!query || !varve_is_live(location)) {
        return false;
    }
    varve_query_audit_switches(query);
    const varve_selection selection = varve_select(query);
    uint32_t present;
    return varve_query_matches_table(query, varve_table_at(varve_query_storage(query), location)) &&
           (varve_selection_is_whole(&selection) ||
            varve_selection_has(&selection, (uint32_t)entity, &present));
}
