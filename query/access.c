/* What the inline accessors leave to the library: sparse and inherited values, and refusals. */
#include "query/iterator.h"

const void *varve_detail_read_other(const varve_iter *it, size_t term) {
    const varve_cursor *cursor = &it->cursor;
    if (term >= VARVE_MAX_TERMS || !(cursor->present >> term & 1) || !varve_cursor_is_valid(cursor)) {
        return NULL;
    }
    const varve_query *query = varve_cursor_query(cursor);
    VARVE_AUDIT(query->head.world, &query->head, query->ids[term], false);
    const uint32_t holder = varve_iter_holder(it, (uint32_t)term);
    return holder ? varve_term_value(query, (uint32_t)term, holder) : NULL;
}

bool varve_iter_check_term(varve_iter *it, size_t term, bool writes) {
    const varve_query *query = varve_cursor_query(&it->cursor);
    varve_host *host = &varve_query_storage(query)->host;
    if (term >= query->head.term_count) {
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot %s term %zu of a query with %" PRIu32 " terms",
                     writes ? "write" : "read", term, query->head.term_count);
    } else if (writes && !(query->head.writable >> term & 1)) {
        const varve_type *type = varve_term_registration(query, (uint32_t)term)->type;
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot write term %zu, component '%s', without VARVE_WRITE",
                     term, type ? type->desc.name : "(unregistered)");
    } else {
        return true;
    }
    return varve_iter_finish(it, VARVE_ERR_ARGUMENT);
}

/* Whether the iterator can write a term's row. If not, it ends the loop with the reason. */
static bool check_write(varve_iter *it, size_t term, size_t row) {
    const varve_cursor *cursor = &it->cursor;
    if (!cursor->query || it->status != VARVE_OK) {
        return false;
    }
    if (!varve_cursor_is_valid(cursor)) {
        return varve_iter_invalidate(it);
    }
    varve_host *host = &varve_query_storage(varve_cursor_query(cursor))->host;
    const size_t count = cursor->chunk ? cursor->end_row - cursor->first_row : 0;
    if (count == 0) {
        varve_report(host, VARVE_ERR_ARGUMENT,
                     "cannot write through an iterator that stands on no run: call varve_next first");
    } else if (!varve_iter_check_term(it, term, true)) {
        return false;
    } else if (row >= count) {
        varve_report(host, VARVE_ERR_ARGUMENT, "cannot write row %zu of a run of %zu", row, count);
    } else {
        return true;
    }
    return varve_iter_finish(it, VARVE_ERR_ARGUMENT);
}

void *varve_detail_write_other(varve_iter *it, size_t term, size_t row, bool whole_run) {
    if (!check_write(it, term, row) || !(it->cursor.present >> term & 1)) {
        return NULL;
    }
    const varve_query *query = varve_cursor_query(&it->cursor);
    varve_storage *storage = varve_query_storage(query);
    varve_sparse_set *set = varve_term_registration(query, (uint32_t)term)->sparse;
    assert(set && (it->count == 1 || set->type->desc.size == 0));
    VARVE_AUDIT(query->head.world, &query->head, query->ids[term], true);
    for (size_t later = 1; whole_run && later < it->count; later++) {
        varve_sparse_set_write(storage, set, (uint32_t)it->entities[later]);
    }
    if (VARVE_UNLIKELY(set->type->shape.references)) {
        varve_dirty_lend(storage, it->entities[row], set->type->id, 1);
    }
    return varve_sparse_set_write(storage, set, (uint32_t)it->entities[row]);
}
