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

void varve_table_forget_rows(varve_storage *storage, varve_table *table) {
    varve_table_resize(storage, table, 0);
    varve_mark_chunk_moved(storage, table, 0);
    storage->head.structure++;
}

void varve_table_empty(varve_storage *storage, varve_table *table) {
    if (table->rows.count > 0) {
        varve_table_stamp_removed(storage, table);
        varve_table_forget_rows(storage, table);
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
