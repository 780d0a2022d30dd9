/* Moving all of a table's rows to another. */
#include "storage/rows.h"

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
    varve_table_forget_rows(storage, from);
}
