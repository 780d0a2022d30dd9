/* Row operations: append, fill, and move many. move_plan.h moves and removes single rows.
 *
 * Moving a value does not count as writing it, so its ticks move with it: a chunk's stamp rises to that of
 * any chunk that a row comes from. The single-row functions are inline, since they are most of a spawn. */
#ifndef VARVE_STORAGE_ROWS_H
#define VARVE_STORAGE_ROWS_H

#include "storage/base/stream.h"
#include "storage/chunks.h"
#include "storage/link_ticks.h"

#include <assert.h>
#include <string.h>

enum {
    VARVE_SMALL_VALUE = 64
};

/* memmove for up to VARVE_SMALL_VALUE bytes, as two fixed-size moves, one from each end. For three floats the
 * two do not overlap, since a load that straddles two recent stores defeats store forwarding. */
VARVE_ALWAYS_INLINE void varve_copy_small_value(char *to, const char *from, size_t size) {
    assert(size <= VARVE_SMALL_VALUE);
#define VARVE_COPY_ENDS(head, tail)               \
    do {                                          \
        char first[head], last[tail];             \
        memcpy(first, from, head);                \
        memcpy(last, from + size - (tail), tail); \
        memcpy(to, first, head);                  \
        memcpy(to + size - (tail), last, tail);   \
    } while (0)
    if (VARVE_LIKELY(size - 8 <= 4)) {
        VARVE_COPY_ENDS(8, 4);
    } else if (size - 4 < 4) {
        VARVE_COPY_ENDS(4, 4);
    } else if (size - 8 <= 8) {
        VARVE_COPY_ENDS(8, 8);
    } else if (size - 16 <= 16) {
        VARVE_COPY_ENDS(16, 16);
    } else if (size > 32) {
        VARVE_COPY_ENDS(32, 32);
    } else if (size > 1) {
        VARVE_COPY_ENDS(2, 2);
    } else if (size == 1) {
        *to = *from;
    }
#undef VARVE_COPY_ENDS
}

/* Copies a small value that the caller has just written field by field. Up to three 4-byte words are moved
 * one at a time, so that store forwarding works. */
VARVE_ALWAYS_INLINE void varve_copy_fresh_value(char *to, const char *from, size_t size) {
    if (VARVE_UNLIKELY(size - 4 > 8)) {
        varve_copy_small_value(to, from, size);
        return;
    }
    const size_t middle = size / 8 * 4;
    char first[4], second[4], last[4];
    memcpy(first, from, 4);
    memcpy(second, from + middle, 4);
    memcpy(last, from + size - 4, 4);
    memcpy(to, first, 4);
    memcpy(to + middle, second, 4);
    memcpy(to + size - 4, last, 4);
}

VARVE_ALWAYS_INLINE void varve_copy_value(char *to, const char *from, size_t size) {
    if (VARVE_LIKELY(size - 8 <= 4) || size <= VARVE_SMALL_VALUE) {
        varve_copy_small_value(to, from, size);
    } else {
        memmove(to, from, size);
    }
}

/* Copies a column's rows to or from a snapshot. Most runs are a row or two. */
VARVE_ALWAYS_INLINE void varve_copy_rows(char *to, const char *from, size_t size, bool streams) {
    if (size <= VARVE_SMALL_VALUE) {
        varve_copy_small_value(to, from, size);
    } else {
        varve_copy_bytes(to, from, size, streams);
    }
}

/* The location of the table's next row. The table has room. */
static inline uint32_t varve_table_next_location(const varve_table *table) {
    assert(varve_table_has_room(table));
    return table->rows.tail << VARVE_ROW_BITS | table->rows.tail_rows;
}

/* Returns the location of the table's next row, which has been reserved, and makes room for it if need be. A
 * chunk grows for the first row that comes, and not the one that would not fit, since rows may be filled
 * later. */
static inline uint32_t varve_table_open_row(varve_storage *storage, varve_table *table) {
    if (!varve_table_has_room(table) || table->parked.data) {
        varve_table_make_room(storage, table);
    }
    return varve_table_next_location(table);
}

/* Appends a row for the entity. `chunk` is the table's last or a copy of it, and has room. The caller writes
 * the values and the index record, before or after. */
VARVE_ALWAYS_INLINE void varve_table_append(varve_storage *storage, varve_table *table,
                                            const varve_chunk *chunk, varve_entity entity) {
    assert(varve_table_has_room(table) && chunk->stamps == storage->head.chunks[table->rows.tail].stamps);
    const uint32_t row = table->rows.tail_rows++;
    table->rows.count++;
    varve_chunk_entities(chunk)[row] = entity;
    varve_mark_rows_added(&storage->head, table->rows.tail, chunk->stamps,
                          (uint64_t)1 << (row >> chunk->page_shift));
    storage->head.structure++;
}

static inline varve_row_ticks varve_row_ticks_of(varve_tick written, varve_tick added) {
    return (varve_row_ticks){.written = written, .added = added & (UINT64_MAX >> 8)};
}

/* Stamps rows [first, end) as having just gained a component. */
VARVE_ALWAYS_INLINE void varve_stamp_added(varve_storage *storage, const varve_chunk *chunk,
                                           const varve_column_layout *column, uint32_t first, uint32_t end) {
    const varve_tick now = storage->head.tick;
    varve_stamp *stamp = &chunk->stamps[column->index];
    if (VARVE_UNLIKELY(stamp->added != now)) {
        varve_move_plan_end(&storage->move_plan);
    }
    stamp->written = stamp->added = now;
    storage->head.ticks[column->id].added = now;
    if (VARVE_UNLIKELY(column->tracks_rows)) {
        for (uint32_t row = first; row < end; row++) {
            *varve_detail_row_ticks(chunk, column, row) = varve_row_ticks_of(now, now);
        }
        varve_detail_stamp_bands(chunk, column, first, end, now);
    }
}

/* Moves a value into a column's cell with its type's relocate hook, if it has one. Only a column that tracks
 * rows can, so no other need ask. */
static inline bool varve_cell_relocate(const varve_storage *storage, const varve_column_layout *column,
                                       char *cell, const void *value) {
    const varve_component_desc *desc = &storage->registry.items[column->id].type->desc;
    if (VARVE_LIKELY(!desc->relocate)) {
        return false;
    }
    if (column->id != storage->drained_id) {
        desc->relocate(cell, (void *)value, 1, desc->user);
    }
    return true;
}

/* Moves into a new row the value of a component that it has just gained. */
VARVE_ALWAYS_INLINE void varve_cell_fill(varve_storage *storage, const varve_chunk *chunk,
                                         const varve_column_layout *column, uint32_t row, const void *value) {
    assert(column->id != 0);
    varve_stamp_added(storage, chunk, column, row, row + 1);
    char *cell = varve_detail_cell(chunk, column, row);
    if (VARVE_LIKELY(!column->tracks_rows) || !varve_cell_relocate(storage, column, cell, value)) {
        varve_copy_value(cell, value, column->size);
    }
}

/* Returns whether `to` rose. In a steady loop it already has, so these branches are well predicted. */
static inline bool varve_stamp_carry(varve_stamp *to, const varve_stamp *from) {
    if (VARVE_LIKELY(from->written <= to->written && from->added <= to->added)) {
        return false;
    }
    to->written = VARVE_MAX(to->written, from->written);
    to->added = VARVE_MAX(to->added, from->added);
    return true;
}

/* A row and the few members of its chunk that a loop over its cells needs, so that they stay in registers. */
typedef struct varve_row {
    char *block;
    varve_stamp *stamps;
    uint32_t span;
    uint32_t index; /* in the block */
} varve_row;

VARVE_ALWAYS_INLINE varve_row varve_row_of(const varve_chunk *chunk, uint32_t row) {
    return (varve_row){chunk->block, chunk->stamps, chunk->span, chunk->first_row + row};
}

VARVE_ALWAYS_INLINE char *varve_row_cell(varve_row row, const varve_column_layout *column) {
    return row.block + (column->offset * row.span + row.index * column->size);
}

/* Moves a value and its row ticks. The caller carries the column's stamp. */
VARVE_ALWAYS_INLINE void varve_cell_move(const varve_storage *storage, varve_row to,
                                         const varve_column_layout *to_column, varve_row from,
                                         const varve_column_layout *from_column) {
    assert(to_column->id == from_column->id && to_column->size == from_column->size);
    const uint32_t size = from_column->size;
    const uint32_t target = to_column->offset * to.span, source = from_column->offset * from.span;
    if (VARVE_UNLIKELY(from_column->tracks_rows)) {
        const varve_row_ticks ticks =
            *varve_detail_row_ticks_at(from.block + source, from_column, from.span, from.index);
        *varve_detail_row_ticks_at(to.block + target, to_column, to.span, to.index) = ticks;
        /* A row that fills a hole in its own table joins a band that has a tick. A new row's may have none.
         */
        varve_tick *band = varve_detail_band_tick_at(to.block + target, to.index);
        *band = to_column == from_column ? VARVE_MAX(*band, ticks.written) : storage->head.tick;
        if (varve_cell_relocate(storage, from_column, to.block + (target + to.index * size),
                                from.block + (source + from.index * size))) {
            return;
        }
    }
    varve_copy_value(to.block + (target + to.index * size), from.block + (source + from.index * size), size);
}

VARVE_ALWAYS_INLINE void varve_cell_carry(const varve_storage *storage, varve_row to,
                                          const varve_column_layout *to_column, varve_row from,
                                          const varve_column_layout *from_column) {
    varve_stamp_carry(&to.stamps[to_column->index], &from.stamps[from_column->index]);
    varve_cell_move(storage, to, to_column, from, from_column);
}

/* Prefetches what removing this row will touch in its chunk. */
VARVE_ALWAYS_INLINE void varve_row_prefetch(const varve_storage *storage, uint32_t location) {
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const varve_table *table = varve_table_of(chunk);
    for (uint32_t i = 0; i < table->column_count; i++) {
        const varve_column_layout *column = &table->columns[i];
        varve_prefetch(&chunk->stamps[i]);
        if (column->size > 0) {
            const char *cell = varve_detail_cell(chunk, column, varve_row_at(location));
            varve_prefetch(cell);
            varve_prefetch(cell + column->size - 1);
        }
        if (column->tracks_rows) {
            varve_prefetch(varve_detail_row_ticks(chunk, column, varve_row_at(location)));
            varve_prefetch(varve_detail_band_tick(chunk, column, varve_row_at(location)));
        }
    }
}

static inline void varve_table_stamp_removed(varve_storage *storage, const varve_table *table) {
    const varve_tick now = storage->head.tick;
    varve_component_ticks *ticks = storage->head.ticks;
    for (uint32_t i = 1; i < table->column_count; i++) {
        ticks[table->columns[i].id].removed = now;
    }
}

/* ---- Many rows ---- */

/* Rows [first, end) of one chunk. */
typedef struct varve_row_run {
    const varve_chunk *chunk;
    uint32_t first;
    uint32_t end;
} varve_row_run;

/* The run that starts at this row of the table and goes to the end of its chunk's rows. */
varve_row_run varve_table_run_at(const varve_storage *storage, const varve_table *table, uint32_t row);

static inline varve_entity varve_table_entity(const varve_table *table, uint32_t row) {
    return varve_table_entities(table, row / table->full_capacity)[row % table->full_capacity];
}

/* Copies the handles from this row on. */
void varve_table_copy_entities(const varve_storage *storage, const varve_table *table, uint32_t first,
                               varve_entity *out);

/* Appends as many of `wanted` reserved rows as fit one chunk, and sets *location to the first. The caller
 * writes their handles, values and index records. */
varve_row_run varve_table_append_run(varve_storage *storage, varve_table *table, uint32_t wanted,
                                     uint32_t *location);

/* Makes `count` entities in reserved rows and slots, with their values still to be filled. */
void varve_table_spawn(varve_storage *storage, varve_table *table, uint32_t count);

/* Moves into the rows from `first` on the values of a component that they have just gained. */
void varve_table_fill(varve_storage *storage, varve_table *table, uint32_t id, uint32_t first,
                      const void *values, size_t stride);

/* Reserves for varve_table_move_all. */
varve_status varve_table_reserve_move(varve_storage *storage, const varve_table *from, varve_table *to);

/* Moves all rows of `from` to the end of `to`, in order, and treats their components as varve_row_move does.
 * If `to` is empty and has the same chunk layout, it takes over the chunks, and no row or index record is
 * touched. */
void varve_table_move_all(varve_storage *storage, varve_table *from, varve_table *to);

/* Calls the destroy hook on one column, or on all but that of the component `spared`, which may be 0. */
void varve_table_destroy_column(varve_storage *storage, const varve_table *table, uint32_t index);
void varve_table_destroy_values(varve_storage *storage, const varve_table *table, uint32_t spared);

/* Frees the slots of all its entities. */
void varve_table_free_slots(varve_storage *storage, const varve_table *table);

/* Removes all rows. The caller has already dealt with their values and index records. */
void varve_table_empty(varve_storage *storage, varve_table *table);

/* varve_table_empty for rows that live on in another table, so that no component counts as removed. */
void varve_table_forget_rows(varve_storage *storage, varve_table *table);

/* Marks every row as added and written at this storage's current tick. */
void varve_table_stamp_arrived(varve_storage *storage, varve_table *table);

#endif
