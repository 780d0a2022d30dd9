/* The inline functions of query.h. */
#ifndef VARVE_DETAIL_QUERY_INLINE_H
#define VARVE_DETAIL_QUERY_INLINE_H

#include <varve/detail/layout.h>

VARVE_BEGIN_DECLARATIONS

/* Works out why the iterator cannot write this term's row, and ends its loop with that error. */
VARVE_API VARVE_COLD void varve_detail_refuse_write(varve_iter *it, size_t term, size_t row);

static inline const varve_chunk *varve_detail_chunk(const varve_cursor *cursor) {
    return &cursor->query->world->chunks[cursor->chunk];
}

static inline bool varve_detail_has_term(const varve_cursor *cursor, size_t term) {
    return cursor->chunk && term < cursor->query->term_count &&
           cursor->structure == cursor->query->world->structure;
}

/* The column to write, or NULL if it is absent or may not be written. */
static inline const varve_column_layout *varve_detail_writable(varve_iter *it, size_t term, size_t row) {
    const varve_cursor *cursor = &it->cursor;
    if (VARVE_UNLIKELY(!varve_detail_has_term(cursor, term) || !(cursor->query->writable >> term & 1) ||
                       row >= cursor->end_row - cursor->first_row)) {
        varve_detail_refuse_write(it, term, row);
        return NULL;
    }
    VARVE_AUDIT(cursor->query->world, cursor->query, cursor->query->ids[term], true);
    const varve_column_layout *column =
        varve_detail_column(varve_detail_chunk(cursor), cursor->query->ids[term]);
    return column->id != 0 ? column : NULL;
}

VARVE_INLINE const void *varve_read(const varve_iter *it, size_t term) {
    const varve_cursor *cursor = &it->cursor;
    if (VARVE_UNLIKELY(!varve_detail_has_term(cursor, term))) {
        return NULL;
    }
    VARVE_AUDIT(cursor->query->world, cursor->query, cursor->query->ids[term], false);
    const varve_column_layout *column =
        varve_detail_column(varve_detail_chunk(cursor), cursor->query->ids[term]);
    return column->id != 0 ? varve_detail_cell(varve_detail_chunk(cursor), column, cursor->first_row) : NULL;
}

VARVE_INLINE void *varve_write(varve_iter *it, size_t term) {
    const varve_cursor *cursor = &it->cursor;
    const varve_column_layout *column = varve_detail_writable(it, term, 0);
    if (!column) {
        return NULL;
    }
    return varve_detail_write_run(cursor->query->world, varve_detail_chunk(cursor), column, cursor->first_row,
                                  cursor->end_row);
}

VARVE_INLINE void *varve_write_row(varve_iter *it, size_t term, size_t row) {
    const varve_cursor *cursor = &it->cursor;
    const varve_column_layout *column = varve_detail_writable(it, term, row);
    if (!column) {
        return NULL;
    }
    return varve_detail_write_row(cursor->query->world, varve_detail_chunk(cursor), column,
                                  cursor->first_row + (uint32_t)row);
}

VARVE_END_DECLARATIONS

#endif
