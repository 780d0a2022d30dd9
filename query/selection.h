/* Row selection: which rows of a chunk a query matches.
 *
 * Matching has two steps. The query cache decides which tables can match, once per table. A selection then
 * decides which rows of those tables do, each time that it is asked. Iterators, counts, varve_query_matches
 * and the bulk calls all go through it, so none of them may assume that a table matches whole.
 *
 * Two kinds of term are decided by row: the change filters of varve_query_since, and the sparse, toggled and
 * inherited terms, which term.h answers for.
 *
 * A selection only reads the world, allocates nothing and needs no clean-up. Any thread may use one. */
#ifndef VARVE_QUERY_SELECTION_H
#define VARVE_QUERY_SELECTION_H

#include "query/query.h"

typedef struct varve_selection {
    const varve_table_list *tables; /* every selected row is in one of these */
    const varve_query *query;       /* NULL if it was made from a list of tables */
    uint32_t row_terms;             /* a bit for each of the query's terms that is decided row by row */
    uint32_t filters;               /* the change filters among them */
    varve_tick since;               /* for those */
} varve_selection;

/* Every row of a list of tables. */
static inline varve_selection varve_select_tables(const varve_table_list *tables) {
    return (varve_selection){.tables = tables};
}

/* The rows that a query matches. Its change filters do not apply. */
static inline varve_selection varve_select(const varve_query *query) {
    return (varve_selection){.tables = &query->tables, .query = query, .row_terms = query->by_entity};
}

/* The rows that a query matches and that its change filters have seen after a tick. */
static inline varve_selection varve_select_since(const varve_query *query, varve_tick since) {
    varve_selection selection = varve_select(query);
    selection.filters = query->changed | query->added;
    selection.row_terms |= selection.filters;
    selection.since = since;
    return selection;
}

/* Whether it is known to have every row of its tables, without a look at any row. */
static inline bool varve_selection_is_whole(const varve_selection *selection) {
    return selection->row_terms == 0;
}

/* False if the change filters are known to pass no row in the whole world. */
bool varve_selection_may_have_rows(const varve_selection *selection);

/* ---- By entity. The selection is a query's, and the slot's entity is in one of its tables. ---- */

/* The terms that varve_query_gate leaves undecided. */
static inline uint32_t varve_selection_probes(const varve_selection *selection) {
    const varve_query *query = selection->query;
    return (query->by_entity & ~(query->in_set | query->not_in_set | query->switched_on)) |
           selection->filters;
}

/* The slow half of the function below. */
bool varve_selection_probe(const varve_selection *selection, uint32_t slot, uint32_t *present);

/* Whether it has an entity that has passed the query's gate. If so, `present` gets a bit for each of the
 * query's `by_entity` terms that the entity has. */
static inline bool varve_selection_has_gated(const varve_selection *selection, uint32_t slot,
                                             uint32_t *present) {
    *present = selection->query->in_set | selection->query->switched_on;
    return !varve_selection_probes(selection) || varve_selection_probe(selection, slot, present);
}

/* Whether it has an entity. `present` is as above. */
bool varve_selection_has(const varve_selection *selection, uint32_t slot, uint32_t *present);

/* The first slot after this one whose entity it has, or 0. The query has an `in_set` term. */
uint32_t varve_selection_next_slot(const varve_selection *selection, uint32_t slot, uint32_t *present);

/* ---- By row. These take one of the selection's tables. ---- */

/* The column of a change filter's term, if a chunk has one that has changed; otherwise NULL. */
static inline const varve_column_layout *varve_selection_changed_column(const varve_selection *selection,
                                                                        const varve_table *table,
                                                                        uint32_t ordinal, uint32_t term) {
    const varve_column_layout *column = varve_table_column(table, selection->query->ids[term]);
    if (column->id == 0) {
        return NULL;
    }
    const varve_stamp *stamp = &table->rows.stamps[(size_t)ordinal * table->column_count + column->index];
    return (selection->query->changed >> term & 1 ? stamp->written : stamp->added) > selection->since ? column
                                                                                                      : NULL;
}

/* False if the change filters are known to pass no row of a chunk. */
static inline bool varve_selection_may_have_chunk(const varve_selection *selection, const varve_table *table,
                                                  uint32_t ordinal) {
    if (!selection->filters || (selection->filters & ~selection->query->columns)) {
        return true;
    }
    for (uint32_t terms = selection->filters; terms; terms &= terms - 1) {
        if (varve_selection_changed_column(selection, table, ordinal, varve_lowest_bit(terms))) {
            return true;
        }
    }
    return false;
}

/* varve_selection_narrow for an iterator: all rows of the run have the same `present` terms, and are adjacent
 * in each of them. */
bool varve_selection_find_run(const varve_selection *selection, const varve_table *table, uint32_t ordinal,
                              uint32_t *first, uint32_t *end, uint32_t *present);

/* Narrows rows [*first, *end) of a chunk, which are not empty, to a run of selected rows that begins with the
 * first of them. False if there is none. */
static inline bool varve_selection_narrow(const varve_selection *selection, const varve_table *table,
                                          uint32_t ordinal, uint32_t *first, uint32_t *end) {
    uint32_t present;
    return varve_selection_find_run(selection, table, ordinal, first, end, &present);
}

/* How many of a table's rows are selected. If that is all of them, a caller may work on whole columns. */
uint32_t varve_selection_count_in(const varve_selection *selection, const varve_table *table);

/* Lists the entities of a table's selected rows, in row order, and returns how many. `out` has room for
 * varve_selection_count_in of them. */
uint32_t varve_selection_list(const varve_selection *selection, const varve_table *table, varve_entity *out);

/* How many rows are selected in all its tables. */
size_t varve_selection_count(const varve_selection *selection);

#endif
