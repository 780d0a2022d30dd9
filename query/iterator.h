/* What the kinds of iterator share.
 *
 * An iterator goes one of four ways. Which one follows from its query's terms and the call that made it, and
 * never from the world:
 *
 *     by table and row    the usual way                                    iterator.c
 *     by slot             the query requires a sparse component            iterator.c
 *     along an array      varve_query_among, and the orders built on it    among.c
 *     its own way         varve_query_referrers                            a higher layer
 *
 * Only in the first do a chunk's runs come one after another.
 *
 * A cursor holds numbers, so it stays valid when a call reserves memory and then fails. Its one pointer, into
 * the query's column cache, counts only while the world's `bindings` stand still. */
#ifndef VARVE_QUERY_ITERATOR_H
#define VARVE_QUERY_ITERATOR_H

#include "query/selection.h"
#include "query/term.h"

/* Turns an iterator that has not stepped into one along an array, as varve_query_among makes. It keeps its
 * change filters. If `version` is not NULL, the loop ends with VARVE_ERR_INVALIDATED once that has risen, and
 * before it reads the array again. */
varve_iter varve_iter_among(varve_iter it, const varve_entity *entities, size_t count,
                            const uint64_t *version);

/* These two end the loop and return false. The second reports VARVE_ERR_INVALIDATED. */
bool varve_iter_finish(varve_iter *it, varve_status status);
VARVE_COLD bool varve_iter_invalidate(varve_iter *it);

/* Whether the query has a term that may be used so. If not, it reports why and ends the loop. */
bool varve_iter_check_term(varve_iter *it, size_t term, bool writes);

static inline const varve_query *varve_cursor_query(const varve_cursor *cursor) {
    return (const varve_query *)(const void *)cursor->query;
}

static inline varve_selection varve_cursor_selection(const varve_cursor *cursor) {
    const varve_query *query = varve_cursor_query(cursor);
    return cursor->filtered ? varve_select_since(query, cursor->since) : varve_select(query);
}

static inline bool varve_cursor_goes_by_row(const varve_cursor *cursor) {
    return !cursor->list && !cursor->has_own_order && !varve_cursor_query(cursor)->in_set;
}

static inline bool varve_cursor_versions_hold(const varve_cursor *cursor) {
    const varve_query *query = varve_cursor_query(cursor);
    return cursor->versions == (query->sparse ? varve_query_versions(query) : 0) +
                                   (cursor->list_version ? *cursor->list_version : 0);
}

/* Whether nothing has happened that ends its loop. It has a query. */
static inline bool varve_cursor_is_valid(const varve_cursor *cursor) {
    return cursor->structure == cursor->query->world->structure && varve_cursor_versions_hold(cursor);
}

/* Where a cursor that goes by row stands: its place among the query's tables, and its chunk's ordinal. */
VARVE_ALWAYS_INLINE uint32_t varve_cursor_resume(const varve_cursor *cursor, varve_table *const *tables,
                                                 size_t table_count, uint32_t *ordinal) {
    uint32_t at = cursor->position;
    *ordinal = 0;
    if (cursor->chunk != 0) {
        const varve_chunk *chunk = varve_detail_chunk(cursor);
        *ordinal = chunk->ordinal;
        if (VARVE_UNLIKELY(at >= table_count || tables[at] != varve_table_of(chunk))) {
            /* A call that failed has inserted or freed an empty table before this one. */
            for (at = 0; tables[at] != varve_table_of(chunk); at++) {
                assert(at + 1 < table_count);
            }
        }
    }
    return at;
}

/* Notes which of the query's `by_entity` terms the run has. */
static inline void varve_cursor_set_terms(varve_cursor *cursor, uint32_t present) {
    const varve_query *query = varve_cursor_query(cursor);
    cursor->present = present;
    cursor->columns = query->columns & (present | ~query->by_entity);
}

/* Puts an iterator on the run that begins at a location, and returns true. */
static inline bool varve_iter_stand_at(varve_iter *it, uint32_t location, uint32_t count, uint32_t present) {
    varve_cursor *cursor = &it->cursor;
    varve_cursor_set_terms(cursor, present);
    cursor->chunk = location >> VARVE_ROW_BITS;
    cursor->first_row = varve_row_at(location);
    cursor->end_row = varve_row_at(location) + count;
    it->count = count;
    it->entities = varve_chunk_entities(varve_detail_chunk(cursor)) + varve_row_at(location);
    return true;
}

/* The holder of a term that is `present` in the run, for its first row. An inherited term is looked up anew,
 * so it gives 0 if the loop has since taken the holder away. */
static inline uint32_t varve_iter_holder(const varve_iter *it, uint32_t term) {
    const varve_query *query = varve_cursor_query(&it->cursor);
    const uint32_t slot = (uint32_t)it->entities[0];
    return query->inherited >> term & 1 ? varve_term_holder(query, term, slot) : slot;
}

#endif
