/* Row selection: which rows of a chunk a query matches.
 *
 * Matching has two steps. The query cache decides which tables can match, once per table. A selection then
 * decides which rows of those tables do, each time that it is asked. Iterators, counts, varve_query_matches
 * and the bulk calls all go through it, so none of them may assume that a table matches whole.
 *
 * The change filters of varve_query_since are the only terms that are decided by row. To add another kind,
 * put its bits in `row_terms` below and test them in selection.c.
 *
 * A selection only reads the world, allocates nothing and needs no clean-up. Any thread may use one. */
#ifndef VARVE_QUERY_SELECTION_H
#define VARVE_QUERY_SELECTION_H

#include "query/query.h"

typedef struct varve_selection {
    const varve_table_list *tables; /* every selected row is in one of these */
    const varve_query *query;       /* NULL if it was made from a list of tables */
    uint32_t row_terms;             /* a bit for each of the query's terms that is decided row by row */
    varve_tick since;               /* for the change filters among them */
} varve_selection;

/* Every row of a list of tables. */
static inline varve_selection varve_select_tables(const varve_table_list *tables) {
    return (varve_selection){.tables = tables};
}

/* The rows that a query matches. Its change filters do not apply. */
static inline varve_selection varve_select(const varve_query *query) {
    return (varve_selection){.tables = &query->tables, .query = query};
}

/* The rows that a query matches and that its change filters have seen after a tick. */
static inline varve_selection varve_select_since(const varve_query *query, varve_tick since) {
    varve_selection selection = varve_select(query);
    selection.row_terms |= query->changed | query->added;
    selection.since = since;
    return selection;
}

/* Whether it is known to have every row of its tables, without a look at any row. */
static inline bool varve_selection_is_whole(const varve_selection *selection) {
    return selection->row_terms == 0;
}

/* The functions below take one of the selection's tables. */

/* Narrows rows [*first, *end) of a chunk, which are not empty, to the first run of selected rows among them.
 * False if there is none. */
bool varve_selection_narrow(const varve_selection *selection, const varve_table *table, uint32_t ordinal,
                            uint32_t *first, uint32_t *end);

/* How many of a table's rows are selected. If that is all of them, a caller may work on whole columns. */
uint32_t varve_selection_count_in(const varve_selection *selection, const varve_table *table);

/* Lists the entities of a table's selected rows, in row order, and returns how many. `out` has room for
 * varve_selection_count_in of them. */
uint32_t varve_selection_list(const varve_selection *selection, const varve_table *table, varve_entity *out);

/* How many rows are selected in all its tables. */
size_t varve_selection_count(const varve_selection *selection);

#endif
