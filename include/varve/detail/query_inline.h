/* The inline functions of query.h. */
#ifndef VARVE_DETAIL_QUERY_INLINE_H
#define VARVE_DETAIL_QUERY_INLINE_H

#include <varve/detail/layout.h>

VARVE_BEGIN_DECLARATIONS

/* The accessors for all but a column of the run's chunk: a sparse or inherited value, one that is switched
 * off, and every refusal. */
VARVE_API const void *varve_detail_read_other(const varve_iter *it, size_t term);
VARVE_API void *varve_detail_write_other(varve_iter *it, size_t term, size_t row, bool whole_run);

static inline const varve_chunk *varve_detail_chunk(const varve_cursor *cursor) {
    return &cursor->query->world->chunks[cursor->chunk];
}

static inline bool varve_detail_is_column(const varve_cursor *cursor, size_t term) {
    return term < VARVE_MAX_TERMS && (cursor->columns >> term & 1) &&
           cursor->structure == cursor->query->world->structure;
}

static inline bool varve_detail_is_writable_column(const varve_cursor *cursor, size_t term) {
    return varve_detail_is_column(cursor, term) && (cursor->query->writable >> term & 1);
}

/* Whether the run's columns may be taken from the query's cache, and need not be looked up. */
static inline bool varve_detail_is_cached(const varve_cursor *cursor) {
    return cursor->bindings == cursor->query->world->bindings;
}

VARVE_INLINE const void *varve_read(const varve_iter *it, size_t term) {
    const varve_cursor *cursor = &it->cursor;
    if (VARVE_UNLIKELY(!varve_detail_is_column(cursor, term))) {
        return varve_detail_read_other(it, term);
    }
    VARVE_AUDIT(cursor->query->world, cursor->query, cursor->query->ids[term], false);
    if (VARVE_LIKELY(varve_detail_is_cached(cursor))) {
        return cursor->cached[term].values;
    }
    const varve_column_layout *column =
        varve_detail_column(varve_detail_chunk(cursor), cursor->query->ids[term]);
    return column->id != 0 ? varve_detail_cell(varve_detail_chunk(cursor), column, cursor->first_row) : NULL;
}

VARVE_INLINE void *varve_write(varve_iter *it, size_t term) {
    const varve_cursor *cursor = &it->cursor;
    if (VARVE_UNLIKELY(!varve_detail_is_writable_column(cursor, term))) {
        return varve_detail_write_other(it, term, 0, true);
    }
    VARVE_AUDIT(cursor->query->world, cursor->query, cursor->query->ids[term], true);
    if (VARVE_LIKELY(varve_detail_is_cached(cursor) && cursor->cached[term].stamp)) {
        const varve_term_column cached = cursor->cached[term];
        varve_detail_stamp_run(cursor->query->world, cursor->chunk, cached.stamp, cursor->query->ids[term],
                               cursor->pages);
        return cached.values;
    }
    const varve_chunk *chunk = varve_detail_chunk(cursor);
    const varve_column_layout *column = varve_detail_column(chunk, cursor->query->ids[term]);
    if (column->id == 0) {
        return NULL;
    }
    return varve_detail_write_run(cursor->query->world, chunk, column, cursor->first_row, cursor->end_row);
}

VARVE_INLINE void *varve_write_row(varve_iter *it, size_t term, size_t row) {
    const varve_cursor *cursor = &it->cursor;
    if (VARVE_UNLIKELY(!varve_detail_is_writable_column(cursor, term) ||
                       row >= cursor->end_row - cursor->first_row)) {
        return varve_detail_write_other(it, term, row, false);
    }
    VARVE_AUDIT(cursor->query->world, cursor->query, cursor->query->ids[term], true);
    const varve_chunk *chunk = varve_detail_chunk(cursor);
    const varve_column_layout *column = varve_detail_column(chunk, cursor->query->ids[term]);
    if (column->id == 0) {
        return NULL;
    }
    return varve_detail_write_row(cursor->query->world, chunk, column, cursor->first_row + (uint32_t)row);
}

VARVE_END_DECLARATIONS

#endif
