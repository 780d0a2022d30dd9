#include "storage/rows.h"

#include <assert.h>

varve_row_run varve_table_run_at(const varve_storage *storage, const varve_table *table, uint32_t row) {
    assert(row < table->rows.count);
    const uint32_t ordinal = row / table->full_capacity;
    return (varve_row_run){varve_table_chunk_at(storage, table, ordinal), row % table->full_capacity,
                           varve_table_chunk_rows(table, ordinal)};
}

void varve_table_copy_entities(const varve_storage *storage, const varve_table *table, uint32_t first,
                               varve_entity *out) {
    for (uint32_t row = first; row < table->rows.count;) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        memcpy(out + (row - first), varve_chunk_entities(run.chunk) + run.first,
               (run.end - run.first) * sizeof *out);
        row += run.end - run.first;
    }
}

varve_row_run varve_table_append_run(varve_storage *storage, varve_table *table, uint32_t wanted,
                                     uint32_t *location) {
    assert(wanted > 0);
    varve_rows *rows = &table->rows;
    *location = varve_table_open_row(storage, table);
    const uint32_t count = VARVE_MIN(wanted, rows->capacity - rows->tail_rows);
    const varve_row_run run = {varve_chunk_at(storage, *location), rows->tail_rows, rows->tail_rows + count};
    rows->tail_rows += count;
    rows->count += count;
    varve_mark_rows_added(&storage->head, rows->tail, run.chunk->stamps,
                          varve_detail_pages(run.first, run.end, table->page_shift));
    storage->head.structure++;
    return run;
}

void varve_table_spawn(varve_storage *storage, varve_table *table, uint32_t count) {
    for (uint32_t done = 0; done < count;) {
        uint32_t location;
        const varve_row_run run = varve_table_append_run(storage, table, count - done, &location);
        varve_entity *entities = varve_chunk_entities(run.chunk) + run.first;
        varve_index_issue_run(&storage->index, location, entities, run.end - run.first);
        done += run.end - run.first;
    }
}

static void move_strided(const varve_type *type, char *to, const char *from, size_t stride, size_t count) {
    const size_t size = type->desc.size;
    if (stride == size) {
        varve_type_relocate(type, to, from, count);
    } else if (type->desc.relocate) {
        assert(stride > 0 || count == 1);
        for (size_t i = 0; i < count; i++) {
            varve_type_relocate(type, to + i * size, from + i * stride, 1);
        }
    } else if (stride == 0) {
        memcpy(to, from, size);
        for (size_t done = 1; done < count; done *= 2) {
            memcpy(to + done * size, to, VARVE_MIN(done, count - done) * size);
        }
    } else {
        for (size_t i = 0; i < count; i++) {
            varve_copy_value(to + i * size, from + i * stride, size);
        }
    }
}

void varve_table_fill(varve_storage *storage, varve_table *table, uint32_t id, uint32_t first,
                      const void *values, size_t stride) {
    const varve_column_layout *column = varve_table_column(table, id);
    assert(column->id == id && first <= table->rows.count);
    for (uint32_t row = first; row < table->rows.count;) {
        const varve_row_run run = varve_table_run_at(storage, table, row);
        if (column->size > 0) {
            move_strided(table->types[column->index], varve_detail_cell(run.chunk, column, run.first),
                         (const char *)values + (row - first) * stride, stride, run.end - run.first);
        }
        varve_stamp_added(storage, run.chunk, column, run.first, run.end);
        row += run.end - run.first;
    }
}

/* Whether every component that `table` has and `other` lacks is a tag that takes no room. */
static bool has_only_more_tags(const varve_table *table, const varve_table *other) {
    for (uint32_t i = 1; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        if ((column->size > 0 || column->tracks_rows) && !varve_table_has(other, column->id)) {
            return false;
        }
    }
    return true;
}

static bool can_adopt(const varve_table *from, const varve_table *to) {
    return to->rows.count == 0 && has_only_more_tags(from, to) && has_only_more_tags(to, from);
}

varve_status varve_table_reserve_move(varve_storage *storage, const varve_table *from, varve_table *to) {
    if (!can_adopt(from, to)) {
        return varve_table_reserve(storage, to, from->rows.count);
    }
    return varve_table_reserve_list(storage, to, from->rows.chunk_count) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* Gives the chunks of `from` to the empty table `to`, whose own chunk, if any, goes to `from`. The arrays of
 * chunks and stamps stay with their tables, since stamps are per column. */
static void adopt_chunks(varve_storage *storage, varve_table *from, varve_table *to) {
    assert(from->rows.chunk_count <= to->rows.list_capacity);
    const varve_rows spare = to->rows;
    const varve_table_chunk spare_chunk = spare.chunk_count > 0 ? spare.chunks[0] : (varve_table_chunk){0};
    for (uint32_t ordinal = 0; ordinal < from->rows.chunk_count; ordinal++) {
        const varve_stamp *old = from->rows.stamps + (size_t)ordinal * from->column_count;
        varve_stamp *stamps = to->rows.stamps + (size_t)ordinal * to->column_count;
        stamps[0] = (varve_stamp){0};
        for (uint32_t i = 1; i < to->column_count; i++) {
            const varve_column_layout *column = varve_table_column(from, to->columns[i].id);
            stamps[i] = column->id != 0 ? old[column->index] : (varve_stamp){0};
        }
        to->rows.chunks[ordinal] = from->rows.chunks[ordinal];
    }
    VARVE_EXCHANGE(varve_rows, from->rows, to->rows);
    VARVE_EXCHANGE(varve_stamp *, from->rows.stamps, to->rows.stamps);
    VARVE_EXCHANGE(varve_table_chunk *, from->rows.chunks, to->rows.chunks);
    VARVE_EXCHANGE(uint32_t, from->rows.list_capacity, to->rows.list_capacity);
    from->rows.chunks[0] = spare_chunk;
    varve_table *both[] = {from, to};
    for (size_t i = 0; i < 2; i++) {
        varve_table_lay_out(both[i], both[i]->rows.capacity, NULL);
        varve_table_bind(storage, both[i]);
        varve_table_forget_hashes(storage, both[i]);
        for (uint32_t ordinal = 0; ordinal < both[i]->rows.held_count; ordinal++) {
            varve_mark_chunk_moved(storage, both[i], ordinal);
        }
    }
    storage->head.structure++;
}

static void carry_run(const varve_storage *storage, varve_row_run to, const varve_table *source,
                      const varve_chunk *from, uint32_t from_row) {
    const size_t count = to.end - to.first;
    memcpy(varve_chunk_entities(to.chunk) + to.first, varve_chunk_entities(from) + from_row,
           count * sizeof(varve_entity));
    for (uint32_t i = 1; i < source->column_count; i++) {
        const varve_column_layout *column = &source->columns[i];
        const varve_column_layout *target = varve_detail_column(to.chunk, column->id);
        if (target->id == 0) {
            continue;
        }
        varve_type_relocate(source->types[i], varve_detail_cell(to.chunk, target, to.first),
                            varve_detail_cell(from, column, from_row), count);
        varve_stamp_carry(&to.chunk->stamps[target->index], &from->stamps[i]);
        if (column->tracks_rows) {
            memcpy(varve_detail_row_ticks(to.chunk, target, to.end - 1),
                   varve_detail_row_ticks(from, column, from_row + (uint32_t)count - 1),
                   count * sizeof(varve_row_ticks));
            varve_detail_stamp_bands(to.chunk, target, to.first, to.end, storage->head.tick);
        }
    }
}

static void forget_rows(varve_storage *storage, varve_table *table) {
    varve_table_resize(storage, table, 0);
    varve_mark_chunk_moved(storage, table, 0);
    storage->head.structure++;
}

static void stamp_column_lost(varve_storage *storage, const varve_table *table, uint32_t id) {
    storage->head.ticks[id].removed = storage->head.tick;
    for (uint32_t ordinal = 0; storage->index.links_tick && ordinal < table->rows.chunk_count; ordinal++) {
        const varve_entity *entities = varve_table_entities(table, ordinal);
        for (uint32_t row = 0, count = varve_table_chunk_rows(table, ordinal); row < count; row++) {
            varve_index_stamp_loss(&storage->index, (uint32_t)entities[row]);
        }
    }
}

void varve_table_move_all(varve_storage *storage, varve_table *from, varve_table *to) {
    assert(from != to);
    for (uint32_t i = 1; i < from->column_count; i++) {
        if (!varve_table_has(to, from->columns[i].id)) {
            stamp_column_lost(storage, from, from->columns[i].id);
        }
    }
    if (can_adopt(from, to)) {
        adopt_chunks(storage, from, to);
        return;
    }
    for (uint32_t row = 0; row < from->rows.count;) {
        const varve_row_run source = varve_table_run_at(storage, from, row);
        uint32_t location;
        const varve_row_run run = varve_table_append_run(storage, to, source.end - source.first, &location);
        carry_run(storage, run, from, source.chunk, source.first);
        const varve_entity *entities = varve_chunk_entities(run.chunk);
        for (uint32_t at = run.first; at < run.end; at++) {
            varve_index_place(&storage->head, &storage->index, (uint32_t)entities[at], location++);
        }
        row += run.end - run.first;
    }
    forget_rows(storage, from);
}

void varve_table_destroy_column(varve_storage *storage, const varve_table *table, uint32_t index) {
    assert(index > 0 && index < table->column_count);
    for (uint32_t ordinal = 0; table->types[index]->owns && ordinal < table->rows.chunk_count; ordinal++) {
        varve_type_destroy(&storage->host, table->types[index],
                           varve_table_values(table, ordinal, &table->columns[index]),
                           varve_table_chunk_rows(table, ordinal));
    }
}

void varve_table_destroy_values(varve_storage *storage, const varve_table *table, uint32_t spared) {
    for (uint32_t i = 1; table->owns && i < table->column_count; i++) {
        if (table->columns[i].id != spared) {
            varve_table_destroy_column(storage, table, i);
        }
    }
}

void varve_table_free_slots(varve_storage *storage, const varve_table *table) {
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const varve_entity *entities = varve_chunk_entities(varve_table_chunk_at(storage, table, ordinal));
        for (uint32_t row = 0, count = varve_table_chunk_rows(table, ordinal); row < count; row++) {
            varve_index_free(&storage->head, &storage->index, entities[row]);
        }
    }
}

void varve_table_empty(varve_storage *storage, varve_table *table) {
    if (table->rows.count > 0) {
        varve_table_stamp_removed(storage, table);
        forget_rows(storage, table);
    }
}

void varve_table_stamp_arrived(varve_storage *storage, varve_table *table) {
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const varve_chunk *chunk = varve_table_chunk_at(storage, table, ordinal);
        chunk->stamps[0].written = storage->head.tick;
        varve_mark_chunk_moved(storage, table, ordinal);
        for (uint32_t i = 1; i < table->column_count; i++) {
            varve_stamp_added(storage, chunk, &table->columns[i], 0, varve_table_chunk_rows(table, ordinal));
            storage->head.ticks[table->columns[i].id].run_written = storage->head.tick;
        }
    }
}
