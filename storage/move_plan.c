#include "storage/move_plan.h"

#include "storage/rows.h"

enum {
    STREAK_TO_PLAN = 3, /* a plan costs about what it saves in this many moves */
    PREFETCH_BYTES = 8 * VARVE_CACHE_LINE
};

/* ---- Without a plan ---- */

VARVE_ALWAYS_INLINE void mark_row_left(varve_storage *storage, varve_table *table, uint32_t location) {
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const uint32_t row = varve_row_at(location);
    varve_mark_rows_added(&storage->head, location >> VARVE_ROW_BITS, chunk->stamps,
                          (uint64_t)1 << (row >> table->page_shift));
    if (table->vacated.count > 0) {
        varve_mark_row_vacated(table, chunk->ordinal, row);
    }
}

VARVE_NEVER_INLINE void varve_row_remove(varve_storage *storage, uint32_t location) {
    const varve_chunk *chunk = varve_chunk_at(storage, location);
    const uint32_t row = varve_row_at(location);
    varve_table *table = varve_table_of(chunk);
    assert(varve_is_live(location) && row < varve_table_chunk_rows(table, chunk->ordinal));
    if (VARVE_UNLIKELY(table->rows.tail_rows == 0)) {
        varve_table_drop_tail(storage, table);
    }
    table->rows.count--;
    const uint32_t last_row = --table->rows.tail_rows, last_location = varve_table_next_location(table);
    storage->head.structure++;
    mark_row_left(storage, table, last_location);
    if (location == last_location) {
        return;
    }
    const varve_chunk *tail = varve_chunk_at(storage, last_location);
    const varve_entity moved = varve_chunk_entities(chunk)[row] = varve_chunk_entities(tail)[last_row];
    mark_row_left(storage, table, location);
    varve_index_place(&storage->head, &storage->index, (uint32_t)moved, location);
    const varve_row hole = varve_row_of(chunk, row), last = varve_row_of(tail, last_row);
    for (uint32_t i = 1; chunk != tail && i < table->column_count; i++) {
        varve_stamp_carry(&hole.stamps[i], &last.stamps[i]);
    }
    const varve_column_layout *end = table->columns + table->column_count;
    for (const varve_column_layout *column = table->columns + 1; column < end; column++) {
        varve_cell_move(storage, hole, column, last, column);
    }
}

static VARVE_NEVER_INLINE void move_alone(varve_storage *storage, varve_entity entity, uint32_t location,
                                          varve_table *to) {
    const varve_chunk *tail = &storage->head.chunks[to->rows.tail];
    const varve_row next = varve_row_of(tail, to->rows.tail_rows);
    const varve_row hole = varve_row_of(varve_chunk_at(storage, location), varve_row_at(location));
    const varve_table *from = varve_table_at(storage, location);
    assert(from != to);
    varve_index_place(&storage->head, &storage->index, (uint32_t)entity, varve_table_next_location(to));
    varve_table_append(storage, to, tail, entity);
    const varve_column_layout *end = from->columns + from->column_count;
    for (const varve_column_layout *column = from->columns + 1; column < end; column++) {
        const varve_column_layout *twin = varve_table_column(to, column->id);
        if (VARVE_LIKELY(twin->id == column->id)) {
            varve_cell_carry(storage, next, twin, hole, column);
        } else {
            storage->head.ticks[column->id].removed = storage->head.tick;
            varve_index_stamp_loss(&storage->index, (uint32_t)entity);
        }
    }
    /* The removal counts as the second structural change. */
    storage->move_plan.streak.structure = storage->head.structure + 1;
    varve_row_remove(storage, location);
}

/* ---- Planning ---- */

/* The column in `table`, which may be NULL, of the component of another table's column; or NULL. */
VARVE_ALWAYS_INLINE const varve_column_layout *twin_of(const varve_table *table,
                                                       const varve_column_layout *column) {
    const varve_column_layout *twin = table ? varve_table_column(table, column->id) : NULL;
    return twin && twin->id != 0 ? twin : NULL;
}

VARVE_ALWAYS_INLINE bool is_planned(const varve_column_layout *column) {
    return !column->tracks_rows && column->size <= VARVE_SMALL_VALUE &&
           column->index <= VARVE_PLANNED_COLUMNS;
}

/* Marks the page of a row of the table's last chunk. */
VARVE_ALWAYS_INLINE void mark_tail(const varve_world_head *head, const varve_table *table, uint32_t row) {
    varve_detail_mark(&head->chunks[table->rows.tail].stamps[0].dirty,
                      (uint64_t)1 << (row >> table->page_shift));
}

/* `row` is the first that will go or come. A move marks another page only when it reaches one. */
VARVE_ALWAYS_INLINE varve_row plan_tail(varve_world_head *head, varve_planned_tail *tail, varve_table *table,
                                        uint32_t row) {
    const varve_chunk *chunk = &head->chunks[table->rows.tail];
    *tail = (varve_planned_tail){table, varve_chunk_entities(chunk), table->rows.tail << VARVE_ROW_BITS,
                                 (1U << table->page_shift) - 1};
    varve_mark_rows_added(head, table->rows.tail, chunk->stamps, (uint64_t)1 << (row >> table->page_shift));
    return varve_row_of(chunk, 0);
}

/* `to` has room, or is NULL. */
static VARVE_NEVER_INLINE void make_plan(varve_storage *storage, varve_table *from, varve_table *to) {
    varve_move_plan *plan = &storage->move_plan;
    varve_world_head *head = &storage->head;
    assert(from != to && from->rows.count > 0 && (!to || varve_table_has_room(to)));
    if (VARVE_UNLIKELY(from->rows.tail_rows == 0)) {
        varve_table_drop_tail(storage, from);
    }
    plan->to.table = NULL;
    const varve_row last = plan_tail(head, &plan->from, from, from->rows.tail_rows - 1);
    const varve_row next = to ? plan_tail(head, &plan->to, to, to->rows.tail_rows) : (varve_row){0};
    plan->left =
        to ? VARVE_MIN(from->rows.tail_rows, to->rows.capacity - to->rows.tail_rows) : from->rows.tail_rows;
    plan->loses = false;
    plan->edge = UINT64_MAX;
    plan->unplanned = NULL;
    plan->ready_first = UINT32_MAX / 2; /* far from any chunk, so the first one clears the bits */

    varve_planned_column *kept = plan->columns, *dropped = plan->columns + VARVE_PLANNED_COLUMNS;
    for (const varve_column_layout *column = from->columns + from->column_count; --column > from->columns;) {
        const varve_column_layout *twin = twin_of(to, column);
        if (!twin) {
            head->ticks[column->id].removed = head->tick;
            plan->loses = true;
        }
        if (VARVE_UNLIKELY(!is_planned(column))) {
            plan->unplanned = column;
        } else if (column->size > 0) {
            *(twin ? kept++ : --dropped) =
                (varve_planned_column){varve_row_cell(last, column), twin ? varve_row_cell(next, twin) : NULL,
                                       column->offset, column->size};
        }
    }
    plan->kept_end = kept;
    plan->dropped = dropped;
}

/* Passes on the stamps that go with a row which leaves this chunk, and with the one that takes its place. */
static VARVE_NEVER_INLINE void carry_stamps(varve_storage *storage, uint32_t number) {
    varve_move_plan *plan = &storage->move_plan;
    const varve_table *from = plan->from.table, *to = plan->to.table;
    varve_stamp *stamps = storage->head.chunks[number].stamps;
    varve_touch_rows(&storage->head, number, stamps);
    if (to) {
        varve_stamp *next = storage->head.chunks[to->rows.tail].stamps;
        for (uint32_t i = 1; i < from->column_count; i++) {
            const varve_column_layout *twin = varve_table_column(to, from->columns[i].id);
            if (twin->id != 0) {
                varve_stamp_carry(&next[twin->index], &stamps[i]);
            }
        }
    }
    bool has_risen = false;
    if (number != from->rows.tail) {
        const varve_stamp *last = storage->head.chunks[from->rows.tail].stamps;
        for (uint32_t i = 1; i < from->column_count; i++) {
            has_risen |= varve_stamp_carry(&stamps[i], &last[i]);
        }
    }
    const uint32_t bit = number % VARVE_READY_CHUNKS;
    if (plan->ready_first != number - bit) {
        plan->ready_first = number - bit;
        memset(plan->ready, 0, sizeof plan->ready);
    }
    /* If one has risen, the next row to leave may be the one that brought it. */
    plan->ready[bit / 64] |= (uint64_t)!has_risen << bit % 64;
}

/* Whether the last move was between other tables, so that this one begins a streak. */
VARVE_ALWAYS_INLINE bool begins_streak(varve_storage *storage, uint32_t location, const varve_table *to) {
    varve_move_streak *streak = &storage->move_plan.streak;
    const varve_table *from = varve_table_at(storage, location);
    if (streak->from == from && streak->to == to) {
        return false;
    }
    streak->from = from;
    streak->to = to;
    streak->length = 1;
    return true;
}

/* Gets a plan ready for one more row of a streak, if it has one or has earned one. */
static VARVE_NEVER_INLINE bool prepare(varve_storage *storage, uint32_t location, varve_table *to) {
    varve_move_plan *plan = &storage->move_plan;
    varve_move_streak *streak = &plan->streak;
    if (plan->structure != storage->head.structure) {
        streak->length = streak->structure == storage->head.structure ? streak->length + 1 : 1;
        if (streak->length <= STREAK_TO_PLAN) {
            return false;
        }
        make_plan(storage, varve_table_at(storage, location), to);
    } else if (varve_move_plan_is_ready(plan, &storage->head, location)) {
        return true;
    }
    assert(plan->from.table == streak->from && plan->to.table == to);
    carry_stamps(storage, location >> VARVE_ROW_BITS);
    return true;
}

/* ---- With a plan ---- */

static VARVE_NEVER_INLINE void move_unplanned(varve_storage *storage, uint32_t location) {
    const varve_move_plan *plan = &storage->move_plan;
    const varve_table *from = plan->from.table, *to = plan->to.table;
    const varve_chunk *chunks = storage->head.chunks;
    const varve_row hole = varve_row_of(varve_chunk_at(storage, location), varve_row_at(location));
    const uint32_t last_row = from->rows.tail_rows - 1;
    const varve_column_layout *end = from->columns + from->column_count;
    for (const varve_column_layout *column = plan->unplanned; column < end; column++) {
        if (is_planned(column)) {
            continue;
        }
        const varve_column_layout *twin = twin_of(to, column);
        if (twin) {
            varve_cell_move(storage, varve_row_of(&chunks[to->rows.tail], to->rows.tail_rows), twin, hole,
                            column);
        }
        if (location != (plan->from.first | last_row)) {
            varve_cell_move(storage, hole, column, varve_row_of(&chunks[from->rows.tail], last_row), column);
        }
    }
}

/* A column's value in the last row. Those below it go next, and a processor is slow to guess that. */
VARVE_ALWAYS_INLINE const char *last_value(const varve_planned_column *column, size_t last_row, size_t size) {
    const char *value = column->last + last_row * size;
    varve_prefetch((const void *)((uintptr_t)value - PREFETCH_BYTES));
    return value;
}

/* Copies the last row's values to the next row of `to`. */
VARVE_ALWAYS_INLINE void move_last(const varve_move_plan *plan, size_t last_row, size_t next_row) {
    for (const varve_planned_column *column = plan->columns, *end = plan->kept_end; column != end; column++) {
        const size_t size = column->size;
        varve_copy_small_value(column->to + next_row * size, last_value(column, last_row, size), size);
    }
}

/* Copies the last row's values into the hole, and with `moves` the hole's to the next row of `to` first. */
VARVE_ALWAYS_INLINE void fill_hole(const varve_move_plan *plan, varve_row hole, size_t last_row,
                                   size_t next_row, bool moves) {
    const size_t span = hole.span, row = hole.index;
    const varve_planned_column *column = plan->columns, *end = plan->kept_end;
    for (; moves && column != end; column++) {
        const size_t size = column->size;
        char *cell = hole.block + column->offset * span + row * size;
        varve_copy_small_value(column->to + next_row * size, cell, size);
        varve_copy_small_value(cell, last_value(column, last_row, size), size);
    }
    for (column = plan->dropped; column != plan->columns + VARVE_PLANNED_COLUMNS; column++) {
        const size_t size = column->size;
        varve_copy_small_value(hole.block + column->offset * span + row * size,
                               last_value(column, last_row, size), size);
    }
}

static VARVE_NEVER_INLINE void mark_vacated(varve_storage *storage, uint32_t location) {
    varve_table *from = storage->move_plan.from.table;
    varve_mark_row_vacated(from, varve_chunk_at(storage, location)->ordinal, varve_row_at(location));
    varve_mark_row_vacated(from, from->rows.chunk_count - 1, from->rows.tail_rows - 1);
}

/* Takes a row out of a chunk whose stamps have been carried. With `moves`, which is a constant, its values go
 * to the next row of `to`. The caller writes its entity's record. */
VARVE_ALWAYS_INLINE void take_row(varve_storage *storage, uint32_t location, bool moves) {
    varve_move_plan *plan = &storage->move_plan;
    if (VARVE_UNLIKELY(plan->unplanned)) {
        move_unplanned(storage, location);
    }
    if (VARVE_UNLIKELY(plan->from.table->vacated.count > 0)) {
        mark_vacated(storage, location);
    }
    varve_table *from = plan->from.table;
    assert(plan->left > 0 && varve_table_at(storage, location) == from);
    plan->structure = ++storage->head.structure;
    if (VARVE_UNLIKELY(--plan->left == 0)) {
        varve_move_plan_end(plan);
    }
    from->rows.count--;
    const uint32_t last_row = --from->rows.tail_rows;
    if (VARVE_UNLIKELY(((last_row + 1) & plan->from.page_mask) == 0)) {
        mark_tail(&storage->head, from, last_row);
    }
    const uint32_t next_row = moves ? plan->to.table->rows.tail_rows : 0;
    if (location == (plan->from.first | last_row)) {
        if (moves) {
            move_last(plan, last_row, next_row);
        }
        return;
    }
    const varve_entity moved = plan->from.entities[last_row];
    varve_index_place(&storage->head, &storage->index, (uint32_t)moved, location);
    const uint32_t row = varve_row_at(location);
    const varve_row hole = varve_row_of(varve_chunk_at(storage, location), row);
    varve_detail_mark(&hole.stamps[0].dirty, (uint64_t)1 << (row >> from->page_shift));
    ((varve_entity *)(void *)hole.block)[hole.index] = moved;
    fill_hole(plan, hole, last_row, next_row, moves);
}

/* ---- To another table ---- */

varve_status varve_row_move_as_planned(varve_storage *storage, varve_entity entity, uint32_t location) {
    assert(varve_chunk_entities(varve_chunk_at(storage, location))[varve_row_at(location)] == entity);
    const varve_move_plan *plan = &storage->move_plan;
    take_row(storage, location, true);
    varve_table *to = plan->to.table;
    const uint32_t row = to->rows.tail_rows++;
    to->rows.count++;
    plan->to.entities[row] = entity;
    if (VARVE_UNLIKELY((row & plan->to.page_mask) == 0)) {
        mark_tail(&storage->head, to, row);
    }
    if (VARVE_UNLIKELY(storage->index.links_tick) && plan->loses) {
        varve_index_stamp_loss(&storage->index, (uint32_t)entity);
    }
    varve_index_place(&storage->head, &storage->index, (uint32_t)entity, plan->to.first | row);
    return VARVE_OK;
}

static VARVE_NEVER_INLINE void move_in_streak(varve_storage *storage, varve_entity entity, uint32_t location,
                                              varve_table *table) {
    if (prepare(storage, location, table)) {
        varve_row_move_as_planned(storage, entity, location);
    } else {
        move_alone(storage, entity, location, table);
    }
}

/* It only jumps, so that a scattered move pays two comparisons for plans and saves no register. */
void varve_row_move(varve_storage *storage, varve_entity entity, uint32_t location, varve_table *table) {
    assert(varve_table_has_room(table));
    if (begins_streak(storage, location, table)) {
        move_alone(storage, entity, location, table);
    } else {
        move_in_streak(storage, entity, location, table);
    }
}

/* ---- To nowhere ---- */

static VARVE_NEVER_INLINE varve_status kill_as_planned(varve_storage *storage, varve_entity entity,
                                                       uint32_t location) {
    take_row(storage, location, false);
    varve_index_free(&storage->head, &storage->index, entity);
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_status kill_unready(varve_storage *storage, varve_entity entity,
                                                    uint32_t location) {
    if (!begins_streak(storage, location, NULL) && prepare(storage, location, NULL)) {
        return kill_as_planned(storage, entity, location);
    }
    varve_table_stamp_removed(storage, varve_table_at(storage, location));
    varve_index_free(&storage->head, &storage->index, entity);
    varve_row_remove(storage, location);
    storage->move_plan.streak.structure = storage->head.structure;
    return VARVE_OK;
}

varve_status varve_row_kill(varve_storage *storage, varve_entity entity, uint32_t location) {
    const varve_move_plan *plan = &storage->move_plan;
    return varve_move_plan_is_ready(plan, &storage->head, location) && VARVE_LIKELY(!plan->to.table)
               ? kill_as_planned(storage, entity, location)
               : kill_unready(storage, entity, location);
}
