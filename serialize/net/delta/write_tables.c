/* The tables of a delta. An arrival is a row that has another entity than before. It brings the values that
 * its entity had, so only those that are new to the entity are written. Edits then change values in place. */
#include "serialize/net/delta/writer.h"

enum {
    MOST_PREFETCHED = 8 << 10 /* bytes of a layer; the processor follows a longer one by itself */
};

/* A row of a saved chunk, found once for all the columns that its stack has not patched. Zero is no row. */
typedef struct saved_row {
    const varve_layer *layer;
    varve_layer_piece piece;
    uint32_t row;
} saved_row;

typedef struct arrival {
    varve_entity entity;
    uint32_t row; /* of the table */
    saved_row now;
    saved_row origin; /* where the entity was before, if it was alive */
} arrival;

typedef struct table_writer {
    varve_delta_writer *work;
    const varve_view_table
        *before; /* these two have only the chunks that are not shared, and may have none */
    const varve_view_table *after;
    VARVE_VECTOR(arrival) arrivals;
    uint32_t edited_end;    /* the row after the last edit */
    uint32_t edited_column; /* and its column, or 0 if it cannot grow */
    size_t length_at;       /* where its length lies, in one byte */
} table_writer;

/* Rows [first, end) of a chunk, which were a chunk's from `twin_first` on. Without a twin, they are new. */
typedef struct stretch {
    const varve_view_chunk *chunk;
    const varve_view_chunk *twin;
    uint32_t first;
    uint32_t end;
    uint32_t twin_first;
} stretch;

/* *count is cut to how many rows from this one on lie in one piece. A root has every row, so the search ends.
 */
static saved_row find_rows(const varve_layer *layer, uint32_t row, uint32_t *count) {
    for (const varve_layer *holder = layer->last_move;; holder = holder->below->last_move) {
        const varve_layer_run *run = varve_layer_runs(holder), *end = run + holder->run_count;
        while (run < end && run->end <= row) {
            run++;
        }
        if (run < end && run->first <= row) {
            const varve_layer_piece piece = {.rows = (const char *)holder + holder->rows_offset,
                                             .stride = holder->stride,
                                             .index = (uint16_t)(run->index + row - run->first)};
            *count = VARVE_MIN(*count, run->end - row);
            return (saved_row){layer, piece, row};
        }
        *count = run < end ? VARVE_MIN(*count, run->first - row) : *count;
    }
}

static saved_row find_row(const varve_layer *layer, uint32_t row) {
    return find_rows(layer, row, &(uint32_t){1});
}

static const char *value_in(const saved_row *at, uint32_t column) {
    return varve_layer_has_patched(at->layer, column)
               ? varve_layer_value(at->layer, column, at->row)
               : varve_piece_values(&at->piece, at->layer->layout->columns[column]);
}

/* ---- Edits ---- */

/* An edit that goes on where the last one ended joins it. */
static void begin_edit(table_writer *table, uint32_t column, uint32_t row, uint32_t length) {
    varve_wire_writer *out = &table->work->aside;
    if (column == table->edited_column && row == table->edited_end && !out->has_failed &&
        out->items[table->length_at] + length <= 0x7f) {
        out->items[table->length_at] = (uint8_t)(out->items[table->length_at] + length);
    } else {
        varve_put_number(out, column);
        varve_put_signed(out, (int64_t)row - table->edited_end);
        table->length_at = out->count;
        varve_put_number(out, length);
    }
    table->edited_column = length <= 0x7f ? column : 0;
    table->edited_end = row + length;
}

static VARVE_NEVER_INLINE void put_runs(table_writer *table, uint32_t column, varve_type_pair types,
                                        uint32_t row, const char *before, const char *after, uint32_t count) {
    varve_delta_writer *work = table->work;
    for (bool differ = true; count > 0; differ = !differ) {
        const uint32_t length = varve_delta_measure_run(work, types, before, after, count, differ);
        if (differ && length > 0) {
            varve_delta_name_type(work, types.after);
            begin_edit(table, column, row, length);
            varve_delta_put_differences(work, &work->aside, types, before, after, length);
        }
        row += length;
        count -= length;
        before += length * types.before->desc.size;
        after += length * types.after->desc.size;
    }
}

static inline void put_edits(table_writer *table, uint32_t column, varve_type_pair types, uint32_t row,
                             const char *before, const char *after, uint32_t count) {
    if (types.before != types.after || memcmp(before, after, count * types.after->desc.size) != 0) {
        put_runs(table, column, types, row, before, after, count);
    }
}

static bool is_patched(const stretch *rows, uint32_t column) {
    return varve_layer_has_patched(rows->chunk->saved, column) ||
           varve_layer_has_patched(rows->twin->saved, column);
}

/* Compares the columns that neither stack has patched, which share one search for their rows. */
static void compare_unpatched(table_writer *table, const stretch *rows, const varve_row_set *set) {
    const varve_archetype *archetype = rows->chunk->archetype, *twin = rows->twin->archetype;
    for (uint32_t row, end = 0; varve_row_set_next(set, &row, &end);) {
        for (uint32_t count; row < end; row += count) {
            count = end - row;
            const saved_row after = find_rows(rows->chunk->saved, row, &count);
            const saved_row before =
                find_rows(rows->twin->saved, row - rows->first + rows->twin_first, &count);
            for (uint32_t column = 1; column < archetype->layout.column_count; column++) {
                if (archetype->layout.columns[column].size > 0 && !is_patched(rows, column)) {
                    put_edits(table, column, (varve_type_pair){twin->types[column], archetype->types[column]},
                              varve_view_first_row(rows->chunk) + row,
                              varve_piece_values(&before.piece, twin->layout.columns[column]),
                              varve_piece_values(&after.piece, archetype->layout.columns[column]), count);
                }
            }
        }
    }
}

/* Compares one column in rows whose entities have stayed. */
static void compare_column(table_writer *table, const stretch *rows, uint32_t column,
                           const varve_row_set *set) {
    const varve_type_pair types = {rows->twin->archetype->types[column],
                                   rows->chunk->archetype->types[column]};
    if (rows->chunk->archetype->layout.columns[column].size == 0) {
        return;
    }
    for (uint32_t row, end = 0; varve_row_set_next(set, &row, &end);) {
        for (uint32_t count; row < end; row += count) {
            count = end - row;
            const char *after = varve_layer_span(rows->chunk->saved, column, row, &count);
            const char *before =
                varve_layer_span(rows->twin->saved, column, row - rows->first + rows->twin_first, &count);
            put_edits(table, column, types, varve_view_first_row(rows->chunk) + row, before, after, count);
        }
    }
}

/* ---- Finding what differs ---- */

static void add_arrival(table_writer *table, const varve_view_chunk *chunk, uint32_t row,
                        varve_entity entity) {
    varve_delta_writer *work = table->work;
    if (!varve_delta_is_good(work) ||
        !varve_delta_check_memory(work, VARVE_RESERVE(work->memory, &table->arrivals,
                                                      VARVE_MAX(table->arrivals.count + 1, 16), "a delta"))) {
        return;
    }
    const uint32_t location = varve_snapshot_locate(work->before.saved, entity);
    const varve_layer *origin = varve_snapshot_chunk(work->before.saved, location >> VARVE_ROW_BITS);
    const saved_row old = origin ? find_row(origin, varve_row_at(location)) : (saved_row){0};
    for (uint32_t column = 1; origin && column < origin->layout->column_count; column++) {
        varve_prefetch(varve_piece_values(&old.piece, origin->layout->columns[column]));
    }
    VARVE_APPEND(&table->arrivals,
                 (arrival){entity, varve_view_first_row(chunk) + row, find_row(chunk->saved, row), old});
}

/* Lists the arrivals among rows that may have moved, and leaves the other rows in the set. */
static void find_arrivals(table_writer *table, const stretch *rows, varve_row_set *moved) {
    for (uint32_t row, end = 0; varve_row_set_next(moved, &row, &end);) {
        for (uint32_t count; row < end; row += count) {
            count = end - row;
            const varve_entity *after = (const void *)varve_layer_span(rows->chunk->saved, 0, row, &count);
            const varve_entity *before =
                rows->twin ? (const void *)varve_layer_span(rows->twin->saved, 0,
                                                            row - rows->first + rows->twin_first, &count)
                           : NULL;
            for (uint32_t i = 0; i < count; i++) {
                if (!before || before[i] != after[i]) {
                    add_arrival(table, rows->chunk, row + i, after[i]);
                    varve_row_set_remove(moved, row + i, row + i + 1);
                }
            }
        }
    }
}

/* The pages of a column that were patched since two related stacks parted. */
static uint64_t patched_pages(const varve_layer *layer, const varve_layer *other, uint32_t column) {
    uint64_t pages = 0;
    for (const varve_layer *taken; (taken = varve_layers_take_unshared(&layer, &other));) {
        for (uint32_t i = 0; i < taken->patch_count; i++) {
            pages |= taken->patches[i].column == column ? taken->patches[i].pages : 0;
        }
    }
    return pages;
}

static void compare_stretch(table_writer *table, const stretch *rows) {
    const varve_layer *layer = rows->chunk->saved, *twin = rows->twin ? rows->twin->saved : NULL;
    const bool are_related = varve_layers_are_related(layer, twin);
    varve_row_set stayed, set;
    varve_row_set_init(&stayed, rows->end);
    if (are_related) {
        varve_layers_add_moved(layer, twin, &stayed);
    } else {
        varve_row_set_add(&stayed, rows->first, rows->end);
    }
    const size_t first_arrival = table->arrivals.count;
    find_arrivals(table, rows, &stayed);
    if (!twin) {
        return;
    }
    compare_unpatched(table, rows, &stayed);
    for (uint32_t column = 1; column < rows->chunk->column_count; column++) {
        if (!is_patched(rows, column)) {
            continue;
        }
        varve_row_set_copy(&set, &stayed);
        if (are_related) {
            varve_row_set_add_pages(&set, patched_pages(layer, twin, column), layer->layout->page_shift);
        }
        for (size_t i = first_arrival; i < table->arrivals.count; i++) {
            const uint32_t row = table->arrivals.items[i].now.row;
            varve_row_set_remove(&set, row, row + 1);
        }
        compare_column(table, rows, column, &set);
    }
}

/* Cuts each chunk where the chunks of `before` end, since those may be of another size. */
static void compare_chunks(table_writer *table) {
    uint32_t next_twin = 0;
    for (uint32_t i = 0; i < table->after->chunk_count && varve_delta_is_good(table->work); i++) {
        const varve_view_chunk *chunk = &table->after->chunks[i];
        for (stretch rows = {.chunk = chunk}; rows.end < chunk->count;) {
            const uint32_t row = varve_view_first_row(chunk) + rows.end;
            while (next_twin < table->before->chunk_count &&
                   varve_view_first_row(&table->before->chunks[next_twin]) +
                           table->before->chunks[next_twin].count <=
                       row) {
                next_twin++;
            }
            rows = (stretch){.chunk = chunk, .first = rows.end, .end = chunk->count};
            if (next_twin < table->before->chunk_count) {
                rows.twin = &table->before->chunks[next_twin];
                assert(varve_view_first_row(rows.twin) <= row);
                rows.twin_first = row - varve_view_first_row(rows.twin);
                rows.end = VARVE_MIN(rows.end, rows.first + (rows.twin->count - rows.twin_first));
            }
            compare_stretch(table, &rows);
        }
    }
}

/* ---- Writing ---- */

static void put_identity(const table_writer *table) {
    varve_delta_writer *work = table->work;
    if (table->before->chunk_count > 0) {
        varve_put_number(&work->out, (uint64_t)varve_slot(varve_view_entity(table->before->chunks, 0)) + 1);
        return;
    }
    const varve_archetype *archetype = table->after->archetype;
    assert(archetype);
    varve_put_number(&work->out, VARVE_DELTA_NEW_TABLE);
    varve_put_number(&work->out, archetype->layout.column_count - 1);
    for (uint32_t column = 1; column < archetype->layout.column_count; column++) {
        varve_put_number(&work->out, varve_delta_name_type(work, archetype->types[column]));
    }
}

static void put_arrivals(const table_writer *table) {
    varve_wire_writer *out = &table->work->out;
    uint32_t next_row = 0;
    int64_t next_slot = 0;
    for (size_t i = 0, count; i < table->arrivals.count; i += count) {
        const arrival *first = &table->arrivals.items[i];
        const uint32_t slot = varve_slot(first->entity);
        for (count = 1; i + count < table->arrivals.count && first[count].row == first->row + count &&
                        varve_slot(first[count].entity) == slot + count;) {
            count++;
        }
        varve_put_number(out, count);
        varve_put_number(out, first->row - next_row);
        varve_put_signed(out, slot - next_slot);
        next_row = first->row + (uint32_t)count;
        next_slot = slot + (int64_t)count;
    }
    varve_put_number(out, 0);
}

/* The column of another archetype that has this type's name, or 0. */
static uint32_t column_like(const varve_archetype *archetype, const varve_type *type, uint32_t hint) {
    const uint32_t count = archetype->layout.column_count;
    for (uint32_t column = VARVE_MAX(hint - 1, 1); column <= hint + 1 && column < count; column++) {
        if (archetype->types[column] == type) {
            return column;
        }
    }
    return varve_archetype_column(archetype, type->desc.name);
}

/* Writes one column's values that are new to their entities, and edits those that came with a change. */
static void put_arriving_values(table_writer *table, uint32_t column) {
    varve_delta_writer *work = table->work;
    const varve_type *type = table->after->archetype->types[column];
    const varve_archetype *origin = NULL;
    uint32_t had = 0;
    for (size_t i = 0; i < table->arrivals.count && varve_delta_is_good(work); i++) {
        const arrival *at = &table->arrivals.items[i];
        if (at->origin.layer && varve_layer_archetype(at->origin.layer) != origin) {
            origin = varve_layer_archetype(at->origin.layer);
            had = column_like(origin, type, column);
            if (had && !varve_delta_match_types(work, origin->types[had], type)) {
                return;
            }
        }
        if (at->origin.layer && had) {
            if (!type->is_boxed) {
                put_edits(table, column, (varve_type_pair){origin->types[had], type}, at->row,
                          value_in(&at->origin, had), value_in(&at->now, column), 1);
            }
            continue;
        }
        varve_delta_name_type(work, type);
        if (type->is_boxed) {
            varve_delta_put_box(work, varve_snapshot_box(work->after.saved, type, varve_slot(at->entity)));
        } else {
            varve_delta_put_flat(work, type, value_in(&at->now, column));
        }
    }
}

static void put_table(table_writer *table) {
    varve_delta_writer *work = table->work;
    table->arrivals.count = work->aside.count = 0;
    table->edited_end = table->edited_column = 0;
    /* After a mismatch, nothing is compared. */
    const varve_archetype *before = table->before->archetype, *after = table->after->archetype;
    for (uint32_t i = 1; before && after && before != after && i < after->layout.column_count; i++) {
        varve_delta_match_types(work, before->types[i], after->types[i]);
    }
    compare_chunks(table);
    if (table->arrivals.count == 0 && work->aside.count == 0 && table->before->count == table->after->count) {
        return;
    }
    put_identity(table);
    varve_put_signed(&work->out, (int64_t)table->after->count - table->before->count);
    put_arrivals(table);
    for (uint32_t column = 1;
         table->arrivals.count > 0 && column < table->after->archetype->layout.column_count; column++) {
        if (table->after->archetype->types[column]->desc.size > 0) {
            put_arriving_values(table, column);
        }
    }
    varve_put_bytes(&work->out, work->aside.items, work->aside.count);
    varve_put_number(&work->out, 0);
}

/* The part of a layer that says what it holds. */
static void prefetch_head(const varve_layer *layer) {
    varve_prefetch_bytes(layer, (size_t)2 * VARVE_CACHE_LINE);
}

/* Comparing many small tables is mostly waiting for memory, so each asks for the layers of the next. */
static void prefetch_chunk(const varve_layer *layer, const varve_layer *twin) {
    varve_prefetch_bytes(layer, VARVE_MIN(varve_node_bytes(&layer->node), MOST_PREFETCHED));
    varve_prefetch_bytes(twin, VARVE_MIN(varve_node_bytes(&twin->node), MOST_PREFETCHED));
    if (!twin->below || layer->run_count == 0) {
        return;
    }
    if (layer->below) { /* rows have moved, and are looked for down the stack */
        prefetch_head(twin->below);
        prefetch_head(twin->last_move);
        prefetch_head(twin->root);
    } else { /* the stack has started again, so every row is compared */
        prefetch_head(twin->last_move);
        varve_prefetch_bytes(twin->root,
                             VARVE_MIN((size_t)twin->row_count * twin->layout->row_bytes, MOST_PREFETCHED));
    }
}

void varve_delta_write_tables(varve_delta_writer *work) {
    static const varve_view_table none;
    varve_view_tables before, after;
    if (!varve_delta_check_memory(
            work,
            varve_view_list_unshared(&work->before, &work->after, work->memory, &work->arena, &before) &&
                varve_view_list_unshared(&work->after, &work->before, work->memory, &work->arena, &after))) {
        return;
    }
    table_writer table = {.work = work};
    for (size_t i = 0, k = 0; (i < before.count || k < after.count) && varve_delta_is_good(work);) {
        int order = i < before.count ? -1 : 1;
        if (i < before.count && k < after.count) {
            order = varve_archetype_order(before.items[i].archetype, after.items[k].archetype);
        }
        table.before = order <= 0 ? &before.items[i++] : &none;
        table.after = order >= 0 ? &after.items[k++] : &none;
        if (i < before.count && k < after.count) {
            prefetch_chunk(after.items[k].chunks->saved, before.items[i].chunks->saved);
        }
        put_table(&table);
    }
    VARVE_DISCARD(work->memory, &table.arrivals);
    varve_put_number(&work->out, 0);
}
