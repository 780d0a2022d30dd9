/* Carrying out the restore of the chunks. */
#include "serialize/snapshot/chunks_restore.h"
#include "storage/rows.h"

/* ---- Entities that change rows ---- */

static void load_cargo(varve_storage *storage, const varve_cargo *cargo) {
    const varve_chunk *chunk = varve_chunk_at(storage, cargo->from);
    const varve_column_layout *column = varve_detail_column(chunk, cargo->table->columns[cargo->column].id);
    const uint32_t row = varve_row_at(cargo->from);
    char *values = varve_detail_cell(chunk, column, row);
    if (cargo->are_copies) {
        varve_type_destroy(&storage->host, cargo->table->types[cargo->column], values, cargo->count);
    } else {
        varve_copy_value(cargo->values, values, (size_t)cargo->count * column->size);
    }
    for (uint32_t i = 0; i < cargo->count; i++) {
        cargo->ticks[i] = *varve_detail_row_ticks(chunk, column, row + i);
    }
}

static void unload_cargo(varve_storage *storage, const varve_cargo *cargo) {
    const varve_column_layout *column = &cargo->table->columns[cargo->column];
    const varve_tick now = storage->head.tick;
    for (uint32_t done = 0; done < cargo->count;) {
        const varve_row_run run = varve_table_run_at(storage, cargo->table, cargo->row + done);
        const uint32_t count = VARVE_MIN(run.end - run.first, cargo->count - done);
        if (cargo->values) {
            varve_type_relocate(cargo->table->types[cargo->column],
                                varve_detail_cell(run.chunk, column, run.first),
                                cargo->values + (size_t)done * column->size, count);
        }
        for (uint32_t i = 0; i < count; i++) {
            *varve_detail_row_ticks(run.chunk, column, run.first + i) =
                cargo->ticks ? cargo->ticks[done + i] : varve_row_ticks_of(now, now);
        }
        varve_detail_stamp_bands(run.chunk, column, run.first, run.first + count, now);
        done += count;
    }
}

/* Until the chunk is painted, this `written` tick says that some row has gained the component. The `added`
 * tick cannot say so yet, since other rows still have to take theirs from it. */
#define GAINED UINT64_MAX

static bool mark_arrival(const varve_arrival *arrival) {
    varve_storage *storage = &arrival->restore->world->storage;
    varve_table *table = arrival->table;
    const uint32_t number = table->rows.chunks[arrival->layer->ordinal].number;
    const varve_chunk *chunk = &storage->head.chunks[number],
                      *source = varve_chunk_at(storage, arrival->from);
    varve_dirty_set_touch_alone(&storage->dirty.chunks, number);
    varve_mark_rows_added(&storage->head, number, chunk->stamps,
                          varve_detail_pages(arrival->first, arrival->end, chunk->page_shift));
    varve_dirty_add_vacated(chunk, arrival->first, arrival->end);
    table->restoring.loses_entities |= arrival->first < varve_table_chunk_rows(table, chunk->ordinal);
    /* An entity that changes its table, or takes a slot over, may lack a component that children inherited
     * from. */
    for (uint32_t i = 0;
         storage->index.links_tick && source->lookup != chunk->lookup && i < arrival->end - arrival->first;
         i++) {
        varve_index_stamp_loss(&storage->index, varve_slot(arrival->entities[i]));
    }
    for (uint32_t i = 1; source != chunk && i < table->column_count; i++) {
        const varve_column_layout *had = varve_detail_column(source, table->columns[i].id);
        if (had->id == 0) {
            chunk->stamps[i].written = GAINED;
        } else {
            chunk->stamps[i].added = VARVE_MAX(chunk->stamps[i].added, source->stamps[had->index].added);
        }
    }
    return true;
}

static bool mark_arrivals(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    return !varve_restore_table(restore, layer)->restoring.is_listed ||
           varve_each_arrival(restore, number, layer, mark_arrival);
}

/* Every column counts as written, since the stamps of a chunk cannot say which row changed. */
static void stamp_arrivals(varve_world_head *head, const varve_chunk *chunk) {
    const varve_table *table = varve_table_of(chunk);
    for (uint32_t i = 1; i < table->column_count; i++) {
        varve_component_ticks *ticks = &head->ticks[table->columns[i].id];
        if (chunk->stamps[i].written == GAINED) {
            chunk->stamps[i].added = ticks->added = head->tick;
        }
        chunk->stamps[i].written = ticks->run_written = head->tick;
    }
}

static void resize_table(varve_storage *storage, varve_table *table) {
    const uint32_t count = table->restoring.count;
    table->restoring.is_listed = false;
    if (table->restoring.loses_entities || count < table->rows.count) {
        varve_table_stamp_removed(storage, table);
    }
    if (count == 0) {
        varve_table_empty(storage, table);
    } else if (count != table->rows.count) {
        varve_table_resize(storage, table, count);
        varve_detail_touch(&storage->head, table->rows.tail);
    }
}

static bool renumber_chunk(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    varve_chunk_renumber(&restore->world->storage, varve_restore_table(restore, layer), layer->ordinal,
                         number);
    return true;
}

/* ---- Values ---- */

typedef struct painter {
    varve_storage *storage;
    const varve_chunk *chunk;
    const varve_column_layout *column;
    bool streams;
    uint64_t pages; /* that it has changed */
} painter;

static void paint(uint32_t first, uint32_t end, const char *values, void *user) {
    painter *work = user;
    varve_copy_rows(varve_detail_cell(work->chunk, work->column, first), values,
                    (size_t)(end - first) * work->column->size, work->streams);
    work->pages |= varve_detail_pages(first, end, work->chunk->page_shift);
}

static void paint_if_different(uint32_t first, uint32_t end, const char *values, void *user) {
    painter *work = user;
    if (memcmp(varve_detail_cell(work->chunk, work->column, first), values,
               (size_t)(end - first) * work->column->size) != 0) {
        paint(first, end, values, user);
    }
}

/* A row that has just gained the component has the present tick already, and no value yet. */
static void paint_row_by_row(uint32_t first, uint32_t end, const char *values, void *user) {
    painter *work = user;
    const varve_tick now = work->storage->head.tick;
    const size_t size = work->column->size;
    for (uint32_t row = first; row < end; row++, values += size) {
        if (varve_detail_row_ticks(work->chunk, work->column, row)->written == now ||
            memcmp(varve_detail_cell(work->chunk, work->column, row), values, size) != 0) {
            paint(row, row + 1, values, user);
            varve_detail_stamp_rows(work->chunk, work->column, row, row + 1, now);
        }
    }
}

static void paint_column(painter *work, const varve_layer *layer, varve_row_set *rows, bool has_arrivals) {
    varve_world_head *head = &work->storage->head;
    const varve_column_layout *column = work->column;
    varve_stamp *stamp = &work->chunk->stamps[column->index];
    varve_layer_read(layer, column->index, rows,
                     column->tracks_rows ? paint_row_by_row
                     : has_arrivals      ? paint
                                         : paint_if_different,
                     work);
    if (work->pages) {
        varve_detail_mark(&stamp->dirty, work->pages);
    }
    if (work->pages && !has_arrivals) {
        varve_dirty_set_touch_alone(&work->storage->dirty.chunks, (uint32_t)(work->chunk - head->chunks));
        varve_detail_stamp(head, work->chunk, stamp, column->id);
        head->ticks[column->id].run_written = head->tick;
    }
}

/* Whether a column differs in the moved rows alone, and needs no ticks. */
static bool only_moved(const varve_chunk *chunk, const varve_layer *layer, uint32_t column) {
    return !varve_layer_has_patched(layer, column) && chunk->stamps[column].dirty.snapshot == 0 &&
           !varve_table_of(chunk)->columns[column].tracks_rows;
}

/* A row that has moved, as a layer has it. */
typedef struct saved_row {
    const char *rows;
    size_t stride;
    size_t index;
    size_t row; /* of the chunk */
} saved_row;

/* The pieces of a chunk's moved rows. Most are a row or two, and are listed row by row. */
typedef struct moved_pieces {
    size_t row_count;
    size_t long_count;
    saved_row rows[3 * 32];
    varve_layer_piece pieces[32]; /* the long ones come first */
} moved_pieces;

static bool take_pieces(const varve_chunk *chunk, const varve_layer *layer, varve_row_set *rows,
                        moved_pieces *moved) {
    const size_t count =
        varve_layer_take_pieces(layer, rows, moved->pieces, sizeof moved->pieces / sizeof *moved->pieces);
    moved->row_count = moved->long_count = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_layer_piece piece = moved->pieces[i];
        chunk->stamps[0].dirty.checksum |= varve_detail_pages(piece.first, piece.end, chunk->page_shift);
        if (piece.end - piece.first > 3) {
            moved->pieces[moved->long_count++] = piece;
            continue;
        }
        for (size_t row = piece.first; row < piece.end; row++) {
            moved->rows[moved->row_count++] =
                (saved_row){piece.rows, piece.stride, piece.index + row - piece.first, row};
        }
    }
    return count > 0;
}

/* Copies `head` bytes from the start of each value and `tail` from its end, or with 0 all of it. */
VARVE_ALWAYS_INLINE void paint_cells(char *values, varve_saved_column saved, const moved_pieces *moved,
                                     size_t head, size_t tail) {
    for (const saved_row *each = moved->rows, *end = each + moved->row_count; each < end; each++) {
        const char *from = each->rows + each->stride * saved.offset + each->index * saved.size;
        char *to = values + each->row * saved.size;
        memcpy(to, from, head > 0 ? head : saved.size);
        memcpy(to + saved.size - tail, from + saved.size - tail, tail);
    }
}

static void paint_pieces(char *values, varve_saved_column saved, const moved_pieces *moved, bool streams) {
    if (saved.size >= 8 && saved.size <= 16) {
        paint_cells(values, saved, moved, 8, 8);
    } else if (saved.size == 4) {
        paint_cells(values, saved, moved, 4, 0);
    } else if (saved.size > 16 && saved.size <= 32) {
        paint_cells(values, saved, moved, 16, 16);
    } else {
        paint_cells(values, saved, moved, 0, 0);
    }
    for (const varve_layer_piece *piece = moved->pieces; piece < moved->pieces + moved->long_count; piece++) {
        varve_copy_bytes(values + (size_t)piece->first * saved.size, varve_piece_values(piece, saved),
                         (size_t)(piece->end - piece->first) * saved.size, streams);
    }
}

/* Each cell of a row is a cache miss of its own, in the layer and in the chunk. */
static void prefetch_cells(const varve_chunk *chunk, const varve_row_layout *layout,
                           const moved_pieces *moved) {
    const varve_chunk copy = *chunk;
    const varve_column_layout *live = varve_table_of(chunk)->columns;
    for (const saved_row *each = moved->rows, *end = each + moved->row_count; each < end; each++) {
        for (uint32_t i = 1; i < layout->column_count; i++) {
            const varve_saved_column saved = layout->columns[i];
            varve_prefetch(each->rows + each->stride * saved.offset + each->index * saved.size);
            varve_prefetch(varve_detail_cell(&copy, &live[i], (uint32_t)each->row));
        }
    }
}

/* Most columns of a chunk with arrivals are of that kind, and share one search through the layers. */
static void paint_moved(const varve_restore *restore, const varve_chunk *chunk, const varve_layer *layer,
                        const moved_pieces *moved) {
    const varve_table *table = varve_table_of(chunk);
    for (uint32_t column = 1; column < table->column_count; column++) {
        const varve_saved_column saved = layer->layout->columns[column];
        if (saved.size > 0 && only_moved(chunk, layer, column)) {
            paint_pieces(varve_detail_cell(chunk, &table->columns[column], 0), saved, moved,
                         restore->streams);
        }
    }
}

/* The masks are read afresh, so this also reverts what observers have written since the plan. */
static bool paint_chunk(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    varve_storage *storage = &restore->world->storage;
    const varve_chunk *chunk = &storage->head.chunks[number];
    const varve_table *table = varve_table_of(chunk);
    assert(varve_live_row_count(storage, number) == layer->row_count && chunk->ordinal == layer->ordinal);
    const bool has_arrivals = chunk->stamps[0].written == storage->head.tick;
    varve_row_set moved, rows;
    varve_find_moved_rows(storage, number, layer, layer->row_count, &moved);
    const bool has_moved = !varve_row_set_is_empty(&moved);
    const bool streams = restore->streams && has_moved; /* what the game has just written is in the cache */
    varve_row_set left;
    moved_pieces pieces; /* not zeroed: its lists are long */
    if (has_arrivals) {
        varve_row_set_copy(&left, &moved);
        take_pieces(chunk, layer, &left, &pieces);
        prefetch_cells(chunk, layer->layout, &pieces);
    }
    for (uint32_t i = has_arrivals ? 0 : 1; i < table->column_count; i++) {
        const bool is_due = has_arrivals ? i == 0 || !only_moved(chunk, layer, i)
                                         : has_moved || chunk->stamps[i].dirty.snapshot;
        if (is_due && layer->layout->columns[i].size > 0) {
            varve_find_dirty_rows(chunk, i, &moved, &rows);
            paint_column(&(painter){storage, chunk, &table->columns[i], streams, 0}, layer, &rows,
                         has_arrivals);
        }
    }
    if (has_arrivals) {
        do {
            paint_moved(restore, chunk, layer, &pieces);
        } while (take_pieces(chunk, layer, &left, &pieces));
        stamp_arrivals(&storage->head, chunk);
    }
    return true;
}

/* ---- A foreign snapshot, whose chunks may be of another size ---- */

typedef struct importer {
    const varve_restore *restore;
    const varve_table *table;
    const varve_column_layout *column;
    uint32_t first_row; /* of the saved chunk, in the table */
} importer;

static void import_piece(uint32_t first, uint32_t end, const char *values, void *user) {
    const importer *work = user;
    for (uint32_t count; first < end; first += count, values += (size_t)count * work->column->size) {
        const varve_row_run run =
            varve_table_run_at(&work->restore->world->storage, work->table, work->first_row + first);
        count = VARVE_MIN(run.end - run.first, end - first);
        varve_copy_rows(varve_detail_cell(run.chunk, work->column, run.first), values,
                        (size_t)count * work->column->size, work->restore->streams);
    }
}

static bool import_chunk(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    varve_table *table = varve_restore_table(restore, layer);
    const uint32_t first_row = layer->ordinal * varve_layer_archetype(layer)->chunk_rows;
    (void)number;
    for (uint32_t i = 0; i < table->column_count; i++) {
        if (layer->layout->columns[i].size > 0) {
            varve_row_set rows;
            varve_row_set_init(&rows, layer->row_count);
            varve_row_set_add(&rows, 0, layer->row_count);
            varve_layer_read(layer, i, &rows, import_piece,
                             &(importer){restore, table, &table->columns[i], first_row});
        }
    }
    if (layer->ordinal == 0) {
        varve_table_stamp_arrived(&restore->world->storage, table);
    }
    return true;
}

void varve_chunks_commit(varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    const bool moves_rows = restore->base && restore->tables;
    for (const varve_cargo *cargo = restore->cargo; cargo; cargo = cargo->next) {
        if (cargo->from) {
            load_cargo(storage, cargo);
        }
    }
    /* No hook that may call the library runs from here on, so the tick stays as it is. */
    if (moves_rows) {
        varve_each_dirty_layer(restore, mark_arrivals, VARVE_READS_HANDLES);
    }
    for (varve_table *table = restore->tables; table; table = table->restoring.next) {
        table->restoring.loses_entities |= !restore->base && table->rows.count > 0;
        resize_table(storage, table);
    }
    for (const varve_cargo *cargo = restore->cargo; cargo; cargo = cargo->next) {
        unload_cargo(storage, cargo);
    }
    if (moves_rows) {
        varve_each_dirty_layer(restore, renumber_chunk, VARVE_READS_TABLES);
    }
    varve_each_dirty_layer(restore, restore->base ? paint_chunk : import_chunk, VARVE_READS_VALUES);
}
