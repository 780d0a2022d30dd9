/* Batches: up to VARVE_MAX_BATCH matching rows at a time, wherever they lie.
 *
 * A run of one row pays for a step and a column lookup per term. A batch does each job for all its rows in
 * one tight loop: first it lists them, and then it finds one term's values. Rows that follow each other in
 * one chunk are a segment, which shares the lookup and the stamp. */
#include "query/iterator.h"
#include "storage/links.h"

/* ---- Listing rows ---- */

enum {
    FULL_ENOUGH = VARVE_MAX_BATCH - 64 /* up to here, a whole word of slots is sure to fit */
};

/* A batch that is being filled. */
typedef struct filler {
    varve_batch *batch;
    varve_batch_segment *next_segment;
    size_t count;
    uint32_t chunk; /* of the open segment, or 0 */
} filler;

/* Closes the open segment, unless it is empty, and opens one in another chunk. */
VARVE_ALWAYS_INLINE void change_chunk(filler *fill, uint32_t chunk) {
    const bool is_first = fill->next_segment == fill->batch->detail.segments;
    if (fill->count > (is_first ? 0 : fill->next_segment[-1].end)) {
        *fill->next_segment++ = (varve_batch_segment){fill->chunk, (uint32_t)fill->count};
    }
    fill->chunk = chunk;
}

/* Stores the row either way, so that there is no branch to mispredict. */
VARVE_ALWAYS_INLINE void append(filler *fill, varve_entity entity, uint32_t row, bool is_kept) {
    assert(fill->count < VARVE_MAX_BATCH);
    fill->batch->entities[fill->count] = entity;
    fill->batch->detail.rows[fill->count] = row;
    fill->count += is_kept;
}

/* The probes that can turn an entity away. A batch does not ask about optional terms until they are read. */
static uint32_t deciding_probes(const varve_selection *selection) {
    const varve_query *query = selection->query;
    return varve_selection_probes(selection) &
           (query->required | query->excluded | query->any | selection->filters);
}

/* Appends the rows among [row, end) that pass the gate. There is room for all. */
static VARVE_NEVER_INLINE size_t append_gated(varve_batch *restrict batch, size_t count,
                                              const varve_query *query, const varve_entity *restrict entities,
                                              size_t row, size_t end) {
    filler fill = {.batch = batch, .count = count};
    while (row < end) {
        varve_entity entity = entities[row];
        const uint32_t word_start = (uint32_t)entity & ~63U;
        const uint64_t bits = varve_query_gate(query, word_start / 64);
        for (uint32_t offset; (offset = (uint32_t)entity - word_start) < 64; entity = entities[row]) {
            append(&fill, entity, (uint32_t)row, bits >> offset & 1);
            if (++row == end) {
                break;
            }
        }
    }
    return fill.count;
}

/* Drops the entities from `first` on that the selection's probes turn away, and returns the new count. */
static VARVE_NEVER_INLINE size_t keep_probed(varve_batch *batch, size_t first, size_t end,
                                             const varve_selection *selection) {
    const varve_query *query = selection->query;
    const varve_index *index = &varve_query_storage(query)->index;
    /* Siblings tend to follow each other, and then one answer does for all. */
    const bool is_by_parent =
        !selection->filters && !((deciding_probes(selection) | query->any) & ~query->by_parent);
    filler fill = {.batch = batch, .count = first};
    uint32_t last_key = UINT32_MAX, present;
    bool is_kept = false;
    for (size_t i = first; i < end; i++) {
        const uint32_t slot = (uint32_t)batch->entities[i];
        const uint32_t key = is_by_parent ? varve_parent_slot(index, slot) : slot;
        if (key != last_key) {
            is_kept = varve_selection_has_gated(selection, slot, &present);
            last_key = key;
        }
        append(&fill, batch->entities[i], batch->detail.rows[i], is_kept);
    }
    return fill.count;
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
            while (row < rows && fill->count <= FULL_ENOUGH) {
                const size_t first = fill->count;
                const uint32_t end = VARVE_MIN(rows, row + VARVE_MAX_BATCH - (uint32_t)first);
                fill->count = append_gated(fill->batch, first, selection->query,
                                           varve_table_entities(table, ordinal), row, end);
                if (deciding_probes(selection)) {
                    fill->count = keep_probed(fill->batch, first, fill->count, selection);
                }
                row = end;
            }
            cursor->position = at;
            cursor->chunk = fill->chunk;
            cursor->end_row = row;
            if (fill->count > FULL_ENOUGH) {
                return;
            }
        }
    }
}

/* Appends the slots of a word's bits, up to the first whose entity is not in the open segment's chunk.
 * `records` and `places` are the word's. Returns the bits that are left. */
VARVE_ALWAYS_INLINE uint64_t append_in_chunk(filler *fill, const varve_record *records,
                                             const uint32_t *places, uint32_t word_start, uint64_t bits) {
    const uint32_t chunk_start = fill->chunk << VARVE_ROW_BITS;
    for (; bits; bits &= bits - 1) {
        const size_t offset = varve_lowest_bit(bits);
        const uint32_t row = records[offset].location - chunk_start;
        if (VARVE_UNLIKELY(row >= VARVE_CHUNK_ROWS)) {
            break;
        }
        fill->batch->detail.places[fill->count] = places[offset];
        append(fill, varve_handle(word_start, records[offset].generation) | offset, row, true);
    }
    return bits;
}

/* Opens a segment for the first of a word's slots whose table matches, and returns the bits from there on. */
VARVE_ALWAYS_INLINE uint64_t open_segment(filler *fill, const varve_query *query, const varve_record *records,
                                          uint64_t bits) {
    for (; bits; bits &= bits - 1) {
        const uint32_t location = records[varve_lowest_bit(bits)].location;
        if (varve_query_matches_table(query, varve_table_at(varve_query_storage(query), location))) {
            change_chunk(fill, location >> VARVE_ROW_BITS);
            break;
        }
    }
    return bits;
}

/* Appends the slots of a word's bits whose entities match. `records` and `places` are the word's. */
VARVE_ALWAYS_INLINE void append_word(filler *fill, const varve_selection *selection, bool probes,
                                     const varve_record *records, const uint32_t *places, uint32_t word_start,
                                     uint64_t bits) {
    do {
        const size_t first = fill->count;
        bits = append_in_chunk(fill, records, places, word_start, bits);
        if (probes && fill->count > first) {
            fill->count = keep_probed(fill->batch, first, fill->count, selection);
        }
    } while (VARVE_UNLIKELY(bits) && (bits = open_segment(fill, selection->query, records, bits)));
}

/* It also notes where the values of the set that it follows lie, since it has their page at hand. */
VARVE_ALWAYS_INLINE void fill_by_slot(filler *result, varve_cursor *cursor, const varve_selection *selection,
                                      bool probes) {
    static const uint32_t no_places[64];
    const varve_query *query = selection->query;
    varve_gate_walk walk = varve_gate_walk_after(query, cursor->position);
    const bool has_places = !probes && walk.rarest && !walk.rarest->type->is_switch;
    filler fill = *result;
    for (uint64_t bits; fill.count <= FULL_ENOUGH && (bits = varve_gate_walk_next(&walk));) {
        const varve_record *records =
            query->head.world->records[(walk.next_word - 1) / VARVE_SPARSE_PAGE_WORDS];
        do {
            const uint32_t word_start = (walk.next_word - 1) * 64, in_page = word_start % VARVE_PAGE_SLOTS;
            append_word(&fill, selection, probes, records + in_page,
                        has_places ? walk.page->places + in_page : no_places, word_start, bits);
        } while (fill.count <= FULL_ENOUGH && (bits = varve_gate_walk_next_in_page(&walk)));
    }
    if (fill.count > 0) {
        cursor->position = walk.next_word * 64 - 1;
        fill.batch->detail.placed = has_places ? walk.rarest->type->id : 0;
    }
    *result = fill;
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

/* Its runs are single rows. It steps a copy, since the batch needs an iterator that has not ended. */
static VARVE_NEVER_INLINE void fill_by_step(filler *fill, varve_iter *it) {
    for (varve_iter ahead = *it; fill->count < VARVE_MAX_BATCH && varve_next(&ahead);) {
        change_chunk(fill, ahead.cursor.chunk);
        append(fill, ahead.entities[0], ahead.cursor.first_row, true);
        it->cursor.position = ahead.cursor.position;
    }
}

bool varve_next_batch(varve_iter *it, varve_batch *batch) {
    varve_cursor *cursor = &it->cursor;
    if (batch) {
        batch->count = 0;
        batch->detail.it = it;
        batch->detail.placed = 0;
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
    } else if (cursor->has_own_order) {
        filler own = fill; /* so that the other ways keep theirs in registers */
        fill_by_step(&own, it);
        fill = own;
    } else if (cursor->list) {
        fill_from_list(&fill, cursor, &selection);
    } else if (deciding_probes(&selection)) {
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
    cursor->bindings = 0;
    return fill.count > 0 || varve_iter_finish(it, VARVE_OK);
}

/* ---- Finding values ---- */

static void clear(const void **values, size_t first, size_t end) {
    for (size_t i = first; i < end; i++) {
        values[i] = NULL;
    }
}

/* Points at some elements of an array. Out of line, where the compiler knows that both factors have 32 bits,
 * and vectorizes it. */
static VARVE_NEVER_INLINE void point_into(const char *array, uint32_t size, const uint32_t *restrict indexes,
                                          size_t count, const void **restrict values) {
    for (size_t i = 0; i < count; i++) {
        values[i] = array + (size_t)indexes[i] * size;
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

/* The pages of a column to mark as dirty for some rows, of which there is at least one. If they are many, it
 * is cheaper to find their range, and that is used where it has several rows to a page. */
VARVE_ALWAYS_INLINE uint64_t pages_of(const uint32_t *rows, size_t count, uint32_t page_shift) {
    if (count >= 16) {
        int16_t lowest = INT16_MAX, highest = 0; /* the one width whose extremes every vector unit can find */
        for (size_t i = 0; i < count; i++) {
            const int16_t row = (int16_t)rows[i];
            lowest = (int16_t)VARVE_MIN(lowest, row);
            highest = (int16_t)VARVE_MAX(highest, row);
        }
        if (((size_t)(highest - lowest) >> page_shift) * 2 < count) {
            return varve_detail_pages((uint32_t)lowest, (uint32_t)highest + 1, page_shift);
        }
    }
    uint64_t pages = 0;
    for (size_t i = 0; i < count; i++) {
        pages |= (uint64_t)1 << (rows[i] >> page_shift);
    }
    return pages;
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
        point_into(varve_detail_cell(chunk, column, 0), column->size, rows + first, end - first,
                   values + first);
        for (size_t i = first; off && i < end; i++) {
            values[i] = varve_sparse_has_slot(off, (uint32_t)batch->entities[i]) ? NULL : values[i];
        }
        if (writes && (off || column->tracks_rows)) {
            stamp_rows(head, chunk, column, rows, values, first, end);
        } else if (writes) {
            varve_stamp *stamp = &chunk->stamps[column->index];
            varve_detail_mark(&stamp->dirty, pages_of(rows + first, end - first, chunk->page_shift));
            varve_detail_stamp(head, chunk, stamp, column->id);
        }
    }
}

/* For a term whose set has a value for every entity of the batch. */
static void read_required(const varve_batch *batch, const varve_sparse_set *set,
                          const void **restrict values) {
    const size_t count = batch->count;
    if (batch->detail.placed != set->type->id || set->count > VARVE_SPARSE_BLOCK_ROWS) {
        for (size_t i = 0; i < count; i++) {
            values[i] = varve_sparse_set_value(set, varve_sparse_place(set, (uint32_t)batch->entities[i]));
        }
        return;
    }
    point_into(varve_sparse_set_value(set, 0), (uint32_t)set->type->desc.size, batch->detail.places, count,
               values);
}

static void find_by_entity(const varve_batch *batch, const varve_query *query, uint32_t term, bool writes,
                           const void **values) {
    varve_sparse_set *set = varve_term_registration(query, term)->sparse;
    const bool is_required = query->in_set >> term & 1;
    if (is_required && !writes && !set->type->is_switch) {
        read_required(batch, set, values);
        return;
    }
    varve_storage *storage = varve_query_storage(query);
    const bool is_by_parent = query->by_parent >> term & 1; /* as in keep_probed */
    uint32_t last_key = UINT32_MAX;
    const void *value = NULL;
    for (size_t i = 0; i < batch->count; i++) {
        const uint32_t slot = (uint32_t)batch->entities[i];
        const uint32_t key = is_by_parent ? varve_parent_slot(&storage->index, slot) : slot;
        if (key != last_key) {
            const uint32_t holder = is_required ? slot : varve_term_holder(query, term, slot);
            value = !holder  ? NULL
                    : writes ? varve_sparse_set_write(storage, set, holder)
                             : varve_term_value(query, term, holder);
            last_key = key;
        }
        values[i] = value;
    }
}

/* Whether a term of the batch can be used so. If not, it ends the loop with the reason. */
static bool check_access(varve_iter *it, size_t term, size_t size, bool writes) {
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
    return true;
}

VARVE_ALWAYS_INLINE bool find_values(const varve_batch *batch, size_t term, size_t size, bool writes,
                                     const void **values) {
    if (!batch || batch->count == 0) {
        return false;
    }
    varve_iter *it = batch->detail.it;
    const varve_query *query = varve_cursor_query(&it->cursor);
    if (!values) {
        varve_report(&varve_query_storage(query)->host, VARVE_ERR_ARGUMENT,
                     "the array for a batch's values is NULL");
        return varve_iter_finish(it, VARVE_ERR_ARGUMENT);
    }
    if (!check_access(it, term, size, writes)) {
        clear(values, 0, batch->count);
        return false;
    }
    VARVE_AUDIT(query->head.world, &query->head, query->ids[term], writes);
    const varve_type *type = writes ? varve_term_registration(query, (uint32_t)term)->type : NULL;
    if (type && VARVE_UNLIKELY(type->shape.references)) {
        varve_dirty_lend_many(varve_query_storage(query), type->id, batch->entities, batch->count, false);
    }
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
