/* Batches: up to VARVE_MAX_BATCH matching rows at a time, wherever they lie.
 *
 * A run of one row pays for a step and a column lookup per term. A batch does each job for all its rows in
 * one tight loop: first it lists them, and then it finds one term's values. Rows that follow each other in
 * one chunk are a segment, which shares the lookup and the stamp. */
#include "query/iterator.h"

/* ---- Listing rows ---- */

/* A batch that is being filled. */
typedef struct filler {
    varve_batch *batch;
    varve_batch_segment *next_segment;
    uint32_t count;
    uint32_t chunk; /* of the open segment, or 0 */
} filler;

/* Closes the open segment, unless it is empty, and opens one in another chunk. */
VARVE_ALWAYS_INLINE void change_chunk(filler *fill, uint32_t chunk) {
    const bool is_first = fill->next_segment == fill->batch->detail.segments;
    if (fill->count > (is_first ? 0 : fill->next_segment[-1].end)) {
        *fill->next_segment++ = (varve_batch_segment){fill->chunk, fill->count};
    }
    fill->chunk = chunk;
}

VARVE_ALWAYS_INLINE void append(filler *fill, varve_entity entity, uint32_t row, bool is_kept) {
    assert(fill->count < VARVE_MAX_BATCH);
    fill->batch->entities[fill->count] = entity;
    fill->batch->detail.rows[fill->count] = row;
    fill->count += is_kept;
}

/* Appends the selected rows among [row, end) of a chunk, for all of which there is room. */
VARVE_ALWAYS_INLINE void append_rows(filler *fill, const varve_selection *selection,
                                     const varve_entity *entities, uint32_t row, uint32_t end) {
    varve_gate gate = varve_gate_of(selection->query);
    if (!varve_selection_probes(selection)) {
        for (; row < end; row++) {
            append(fill, entities[row], row, varve_gate_passes(&gate, (uint32_t)entities[row]));
        }
    }
    for (uint32_t present; row < end; row++) {
        const uint32_t slot = (uint32_t)entities[row];
        append(fill, entities[row], row,
               varve_gate_passes(&gate, slot) && varve_selection_has_gated(selection, slot, &present));
    }
}

VARVE_ALWAYS_INLINE void fill_by_row(filler *fill, varve_cursor *cursor, const varve_selection *selection) {
    varve_table *const *tables = varve_table_list_read(selection->tables);
    uint32_t ordinal, row = cursor->end_row;
    uint32_t at = varve_cursor_resume(cursor, tables, selection->tables->count, &ordinal);
    for (; at < selection->tables->count; at++, ordinal = 0, row = 0) {
        const varve_table *table = tables[at];
        for (; ordinal < varve_table_filled_chunks(table); ordinal++, row = 0) {
            const uint32_t rows = varve_table_chunk_rows(table, ordinal);
            if (row >= rows || !varve_selection_may_have_chunk(selection, table, ordinal)) {
                continue;
            }
            change_chunk(fill, table->rows.chunks[ordinal].number);
            while (row < rows && fill->count < VARVE_MAX_BATCH) {
                const uint32_t end = VARVE_MIN(rows, row + VARVE_MAX_BATCH - fill->count);
                append_rows(fill, selection, varve_table_entities(table, ordinal), row, end);
                row = end;
            }
            cursor->position = at;
            cursor->chunk = fill->chunk;
            cursor->end_row = row;
            if (fill->count == VARVE_MAX_BATCH) {
                return;
            }
        }
    }
}

/* Takes whole words of the gate, while another is sure to fit. */
VARVE_ALWAYS_INLINE void fill_by_slot(filler *fill, varve_cursor *cursor, const varve_selection *selection,
                                      bool probes) {
    const varve_query *query = selection->query;
    const varve_storage *storage = varve_query_storage(query);
    uint32_t slot = cursor->position, present;
    for (uint64_t bits; fill->count <= VARVE_MAX_BATCH - 64 && (bits = varve_query_next_gate(query, &slot));
         slot |= 63) {
        const varve_record *records = varve_index_record(&storage->head, slot);
        for (; bits; bits &= bits - 1) {
            const uint32_t offset = varve_lowest_bit(bits);
            const varve_record record = records[offset];
            if (VARVE_UNLIKELY(record.location >> VARVE_ROW_BITS != fill->chunk)) {
                if (!varve_query_matches_table(query, varve_table_at(storage, record.location))) {
                    continue;
                }
                change_chunk(fill, record.location >> VARVE_ROW_BITS);
            }
            append(fill, varve_handle(slot + offset, record.generation), varve_row_at(record.location),
                   !probes || varve_selection_has_gated(selection, slot + offset, &present));
        }
    }
    cursor->position = slot;
}

VARVE_ALWAYS_INLINE void fill_from_list(filler *fill, varve_cursor *cursor,
                                        const varve_selection *selection) {
    const varve_storage *storage = varve_query_storage(selection->query);
    const varve_entity *at = cursor->list;
    for (uint32_t present; at < cursor->list_end && fill->count < VARVE_MAX_BATCH; at++) {
        const uint32_t location = varve_detail_locate(&storage->head, *at);
        if (!varve_is_live(location)) {
            continue;
        }
        if (location >> VARVE_ROW_BITS != fill->chunk) {
            if (!varve_query_matches_table(selection->query, varve_table_at(storage, location))) {
                continue;
            }
            change_chunk(fill, location >> VARVE_ROW_BITS);
        }
        append(fill, *at, varve_row_at(location),
               varve_selection_is_whole(selection) ||
                   varve_selection_has(selection, (uint32_t)*at, &present));
    }
    cursor->list = at;
}

bool varve_next_batch(varve_iter *it, varve_batch *batch) {
    varve_cursor *cursor = &it->cursor;
    if (batch) {
        batch->count = 0;
        batch->detail.it = it;
    }
    if (!cursor->step) {
        return false;
    }
    const varve_selection selection = varve_cursor_selection(cursor);
    if (!batch) {
        return varve_iter_finish(it, VARVE_FAIL(&varve_query_storage(selection.query)->host,
                                                VARVE_ERR_ARGUMENT, "varve_next_batch needs a batch"));
    }
    if (!varve_cursor_is_valid(cursor)) {
        return varve_iter_invalidate(it);
    }
    filler fill = {.batch = batch, .next_segment = batch->detail.segments};
    if (varve_cursor_goes_by_row(cursor)) {
        fill_by_row(&fill, cursor, &selection);
    } else if (cursor->list) {
        fill_from_list(&fill, cursor, &selection);
    } else if (varve_selection_probes(&selection)) {
        fill_by_slot(&fill, cursor, &selection, true);
    } else {
        fill_by_slot(&fill, cursor, &selection, false);
    }
    change_chunk(&fill, 0);
    batch->count = fill.count;
    it->count = 0;
    it->entities = NULL;
    cursor->first_row = cursor->end_row;
    cursor->columns = cursor->present = 0;
    return fill.count > 0 || varve_iter_finish(it, VARVE_OK);
}

/* ---- Finding values ---- */

static void clear(const void **values, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        values[i] = NULL;
    }
}

/* Marks the rows from `first` to `end` of a batch, which lie in one chunk, as written where they have a
 * value. */
VARVE_ALWAYS_INLINE void stamp_rows(varve_world_head *head, const varve_chunk *chunk,
                                    const varve_column_layout *column, const uint32_t *rows,
                                    const void *const *values, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        if (values[i]) {
            varve_detail_write_row(head, chunk, column, rows[i]);
        }
    }
}

VARVE_ALWAYS_INLINE void find_in_columns(const varve_batch *batch, const varve_query *query, uint32_t term,
                                         bool writes, const void **restrict values) {
    varve_world_head *head = query->head.world;
    const uint32_t *restrict rows = batch->detail.rows;
    const bool may_be_off = (query->toggled & ~query->switched_on) >> term & 1;
    const varve_sparse_set *off = may_be_off ? varve_term_registration(query, term)->off : NULL;
    const varve_batch_segment *segment = batch->detail.segments;
    for (size_t first = 0; first < batch->count; first = segment++->end) {
        const size_t end = segment->end;
        const varve_chunk *chunk = &head->chunks[segment->chunk];
        const varve_column_layout *column = varve_detail_column(chunk, query->ids[term]);
        if (column->id == 0) {
            clear(values, first, end);
            continue;
        }
        const char *base = varve_detail_cell(chunk, column, 0);
        const uint32_t size = column->size, page_shift = chunk->page_shift;
        if (writes && !off && !column->tracks_rows) {
            uint64_t pages = 0;
            for (size_t i = first; i < end; i++) {
                values[i] = base + (size_t)rows[i] * size;
                pages |= (uint64_t)1 << (rows[i] >> page_shift);
            }
            varve_detail_mark(&chunk->stamps[column->index].dirty, pages);
            varve_detail_stamp(head, chunk, &chunk->stamps[column->index], column->id);
            continue;
        }
        for (size_t i = first; i < end; i++) {
            values[i] = base + (size_t)rows[i] * size;
        }
        for (size_t i = first; off && i < end; i++) {
            values[i] = varve_sparse_has_slot(off, (uint32_t)batch->entities[i]) ? NULL : values[i];
        }
        if (writes) {
            stamp_rows(head, chunk, column, rows, values, first, end);
        }
    }
}

/* For a term whose set has a value for every entity of the batch. */
static void read_required(const varve_batch *batch, const varve_sparse_set *set,
                          const void **restrict values) {
    if (set->count > VARVE_SPARSE_BLOCK_ROWS) {
        for (size_t i = 0; i < batch->count; i++) {
            values[i] = varve_sparse_set_value(set, varve_sparse_place(set, (uint32_t)batch->entities[i]));
        }
        return;
    }
    const char *first_block = varve_sparse_set_value(set, 0);
    const size_t size = set->type->desc.size;
    for (size_t i = 0; i < batch->count; i++) {
        values[i] = first_block + varve_sparse_place(set, (uint32_t)batch->entities[i]) * size;
    }
}

static void find_by_entity(const varve_batch *batch, const varve_query *query, uint32_t term, bool writes,
                           const void **values) {
    varve_sparse_set *set = varve_term_registration(query, term)->sparse;
    const bool is_required = query->in_set >> term & 1;
    if (is_required && !writes && !set->type->is_switch) {
        read_required(batch, set, values);
        return;
    }
    uint32_t last_holder = 0; /* siblings tend to follow each other */
    const void *value = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t slot = (uint32_t)batch->entities[i];
        const uint32_t holder = is_required ? slot : varve_term_holder(query, term, slot);
        if (holder && holder != last_holder) {
            value = writes ? varve_sparse_set_write(varve_query_storage(query), set, holder)
                           : varve_term_value(query, term, holder);
            last_holder = holder;
        }
        values[i] = holder ? value : NULL;
    }
}

/* Whether a term of the batch can be used so. If not, it ends the loop with the reason. */
static bool check_access(varve_iter *it, size_t term, size_t size, bool writes, bool has_values) {
    if (!it->cursor.step) {
        return false;
    }
    if (!varve_cursor_is_valid(&it->cursor)) {
        return varve_iter_invalidate(it);
    }
    if (!varve_iter_check_term(it, term, writes)) {
        return false;
    }
    const varve_query *query = varve_cursor_query(&it->cursor);
    const varve_type *type = varve_term_registration(query, (uint32_t)term)->type;
    varve_host *host = &varve_query_storage(query)->host;
    if (type && type->desc.size != size) {
        return varve_iter_finish(it,
                                 VARVE_FAIL(host, VARVE_ERR_MISMATCH,
                                            "query term %zu is component '%s', which has %zu bytes, not %zu",
                                            term, type->desc.name, type->desc.size, size));
    }
    return has_values || varve_iter_finish(it, VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                                                          "the array for a batch's values is NULL"));
}

VARVE_ALWAYS_INLINE bool find_values(const varve_batch *batch, size_t term, size_t size, bool writes,
                                     const void **values) {
    if (!batch || batch->count == 0) {
        return false;
    }
    if (!check_access(batch->detail.it, term, size, writes, values != NULL)) {
        clear(values, 0, values ? batch->count : 0);
        return false;
    }
    const varve_query *query = varve_cursor_query(&batch->detail.it->cursor);
    VARVE_AUDIT(query->head.world, &query->head, query->ids[term], writes);
    if (query->excluded >> term & 1) {
        clear(values, 0, batch->count);
    } else if (query->columns >> term & 1) {
        find_in_columns(batch, query, (uint32_t)term, writes, values);
    } else {
        find_by_entity(batch, query, (uint32_t)term, writes, values);
    }
    return true;
}

bool varve_batch_read(const varve_batch *batch, size_t term, size_t size, const void **values) {
    return find_values(batch, term, size, false, values);
}

bool varve_batch_write(const varve_batch *batch, size_t term, size_t size, void **values) {
    return find_values(batch, term, size, true, (const void **)values);
}
