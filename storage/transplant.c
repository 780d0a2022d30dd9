#include "storage/transplant.h"

#include "storage/rows.h"

#include <assert.h>

static void carry_column(varve_storage *storage, varve_row_run to, varve_row_run from, uint32_t index,
                         const char *values) {
    const varve_column_layout *target = &varve_table_of(to.chunk)->columns[index];
    const varve_column_layout *source = &varve_table_of(from.chunk)->columns[index];
    const varve_stamp *stamp = &from.chunk->stamps[index];
    const uint32_t count = to.end - to.first;
    varve_stamp_carry(&to.chunk->stamps[index], stamp);
    for (uint32_t i = 0; target->tracks_rows && i < count; i++) {
        const varve_row_ticks ticks = source->tracks_rows
                                          ? *varve_detail_row_ticks(from.chunk, source, from.first + i)
                                          : varve_row_ticks_of(stamp->written, stamp->added);
        *varve_detail_row_ticks(to.chunk, target, to.first + i) =
            varve_row_ticks_of(ticks.written, ticks.added);
    }
    if (target->tracks_rows) {
        varve_detail_stamp_bands(to.chunk, target, to.first, to.end, storage->head.tick);
    }
    const varve_type *type = varve_table_of(to.chunk)->types[index];
    const size_t size = target->size;
    if (values) {
        varve_type_relocate(type, varve_detail_write_run(&storage->head, to.chunk, target, to.first, to.end),
                            values + from.first * size, count);
    } else {
        assert(source->size == size);
        varve_type_relocate(type, varve_detail_cell(to.chunk, target, to.first),
                            varve_detail_cell(from.chunk, source, from.first), count);
    }
}

void varve_table_transplant(varve_storage *storage, varve_table *from, varve_table *to,
                            const char *const *values) {
    assert(to->rows.count == 0 && to->column_count == from->column_count);
    for (uint32_t row = 0; row < from->rows.count;) {
        const varve_row_run source = varve_table_run_at(storage, from, row);
        uint32_t location;
        const varve_row_run run = varve_table_append_run(storage, to, source.end - source.first, &location);
        for (uint32_t i = 0; i < run.end - run.first; i++) {
            const varve_entity entity = varve_chunk_entities(source.chunk)[source.first + i];
            varve_chunk_entities(run.chunk)[run.first + i] = entity;
            varve_index_place(&storage->head, &storage->index, (uint32_t)entity, location + i);
        }
        for (uint32_t column = 1; column < from->column_count; column++) {
            carry_column(storage, run, source, column,
                         values[(size_t)source.chunk->ordinal * from->column_count + column]);
        }
        row += run.end - run.first;
    }
    varve_table_resize(storage, from, 0);
}
