/* Reading the tables of a delta, whose rows are the same whatever the size of this world's chunks. */
#include "serialize/content/expansion.h"
#include "serialize/net/delta/reader.h"
#include "storage/rows.h"

enum {
    MOST_PREFETCHED = 512 /* bytes of a column */
};

/* A chunk that changes. It poses as one of the world's, for varve_layer_save. */
typedef struct chunk_edit {
    varve_chunk chunk;
    varve_column_layout *columns;
    varve_row_set moved;
    const varve_chunk *old; /* NULL if the base has no such chunk */
    uint32_t number;
} chunk_edit;

typedef struct arrival {
    chunk_edit *edit;
    uint32_t row;    /* of the chunk */
    uint32_t origin; /* the entity's location in the base, or 0 if it is new */
} arrival;

typedef struct table_reader {
    varve_delta_reader *work;
    varve_storage *storage;
    size_t unused_taken; /* how many of the directory's unused numbers have gone to new chunks */

    /* Of the table at hand. */
    varve_table *table;
    const varve_archetype *archetype;
    uint32_t old_count;
    uint32_t count;
    varve_arena arena;  /* for its chunks; each table uses the same memory, which stays in the cache */
    chunk_edit **edits; /* by ordinal */
    VARVE_VECTOR(arrival) arrivals;
} table_reader;

static uint32_t chunks_for(const table_reader *table, uint32_t rows) {
    return (rows + table->archetype->chunk_rows - 1) / table->archetype->chunk_rows;
}

/* ---- Chunks ---- */

/* A number that no chunk of the base has. A restore then moves the world's chunks to the draft's numbers. */
static uint32_t new_chunk_number(table_reader *table, uint32_t ordinal) {
    const varve_directory *directory = &table->storage->directory;
    varve_snapshot *snapshot = table->work->draft.snapshot;
    if (ordinal < table->table->rows.chunk_count) {
        return table->table->rows.chunks[ordinal].number;
    }
    if (table->unused_taken < directory->unused.count) {
        return directory->unused.items[directory->unused.count - ++table->unused_taken];
    }
    snapshot->chunk_limit = VARVE_MAX(snapshot->chunk_limit, 1);
    if (snapshot->chunk_limit > VARVE_MAX_CHUNKS) {
        varve_wire_accept(&table->work->in,
                          VARVE_FAIL(table->work->in.memory->host, VARVE_ERR_LIMIT,
                                     "it is past the limit of %d chunks", VARVE_MAX_CHUNKS));
    }
    return snapshot->chunk_limit++;
}

static void copy_chunk(const table_reader *table, chunk_edit *edit) {
    const varve_row_layout *layout = &table->archetype->layout;
    const uint32_t count = edit->moved.limit;
    const uint32_t kept = VARVE_MIN(
        count, varve_rows_in_chunk(table->old_count, table->archetype->chunk_rows, edit->chunk.ordinal));
    /* Short columns would each wait for memory in turn. */
    for (uint32_t i = 0; edit->old && i < layout->column_count; i++) {
        varve_prefetch_bytes(varve_detail_cell(edit->old, &table->table->columns[i], 0),
                             VARVE_MIN((size_t)kept * layout->columns[i].size, MOST_PREFETCHED));
    }
    for (uint32_t i = 0; i < layout->column_count; i++) {
        const varve_saved_column saved = layout->columns[i];
        edit->columns[i] = (varve_column_layout){.offset = saved.offset * count, .size = saved.size};
        if (edit->old && saved.size > 0) {
            memcpy(edit->chunk.block + edit->columns[i].offset,
                   varve_detail_cell(edit->old, &table->table->columns[i], 0), (size_t)kept * saved.size);
        }
    }
}

/* NULL after a failure, as with the next. */
static void *take(table_reader *table, size_t size, size_t align) {
    varve_wire_reader *in = &table->work->in;
    void *block =
        varve_wire_is_good(in) ? varve_arena_take(in->memory, &table->arena, size, align, "a delta") : NULL;
    varve_wire_accept(in, block ? VARVE_OK : VARVE_ERR_MEMORY);
    return block;
}

static chunk_edit *open_chunk(table_reader *table, uint32_t ordinal) {
    if (table->edits[ordinal]) {
        return table->edits[ordinal];
    }
    varve_wire_reader *in = &table->work->in;
    const varve_row_layout *layout = &table->archetype->layout;
    const uint32_t count = varve_rows_in_chunk(table->count, table->archetype->chunk_rows, ordinal);
    chunk_edit *edit = take(table, sizeof *edit, VARVE_PLAIN_ALIGN);
    varve_stamp *stamps = take(table, layout->column_count * sizeof *stamps, VARVE_PLAIN_ALIGN);
    varve_column_layout *columns = take(table, layout->column_count * sizeof *columns, VARVE_PLAIN_ALIGN);
    char *block = take(table, (size_t)count * layout->row_bytes, layout->align);
    if (!edit || !stamps || !columns || !block) {
        return NULL;
    }
    edit->chunk = (varve_chunk){.block = block,
                                .stamps = memset(stamps, 0, layout->column_count * sizeof *stamps),
                                .ordinal = ordinal & VARVE_MAX_CHUNKS,
                                .span = 1};
    edit->columns = columns;
    edit->old = ordinal < chunks_for(table, table->old_count)
                    ? varve_table_chunk_at(table->storage, table->table, ordinal)
                    : NULL;
    edit->number = new_chunk_number(table, ordinal);
    varve_prefetch_bytes(varve_snapshot_chunk(table->work->draft.base, edit->number),
                         (size_t)2 * VARVE_CACHE_LINE);
    varve_row_set_init(&edit->moved, count);
    copy_chunk(table, edit);
    return varve_wire_is_good(in) ? table->edits[ordinal] = edit : NULL;
}

static char *cell_of(const chunk_edit *edit, uint32_t column, uint32_t row) {
    return varve_detail_cell(&edit->chunk, &edit->columns[column], row);
}

static void save_chunks(table_reader *table) {
    const varve_draft *draft = &table->work->draft;
    const uint32_t count = chunks_for(table, table->count), old_count = chunks_for(table, table->old_count);
    for (uint32_t ordinal = 0; ordinal < VARVE_MAX(count, old_count) && varve_wire_is_good(&table->work->in);
         ordinal++) {
        const chunk_edit *edit = ordinal < count ? table->edits[ordinal] : NULL;
        if (edit) {
            const varve_live_rows rows = {&table->archetype->layout, &edit->chunk, edit->columns,
                                          &edit->moved};
            varve_delta_accept(table->work, varve_draft_put_chunk(draft, edit->number, &rows));
        } else if (ordinal >= count) {
            varve_delta_accept(table->work,
                               varve_draft_put_chunk(draft, table->table->rows.chunks[ordinal].number, NULL));
        }
    }
}

/* ---- Which table, and how many rows ---- */

static varve_table *get_new_table(table_reader *table) {
    varve_delta_reader *work = table->work;
    varve_wire_reader *in = &work->in;
    const size_t count =
        (size_t)varve_get_at_most(in, VARVE_MAX_COMPONENTS_PER_ENTITY, "a count of components");
    varve_component *components =
        varve_wire_take(in, count, sizeof *components, VARVE_PLAIN_ALIGN, "a table");
    varve_visited_clear(table->storage);
    for (size_t i = 0; components && i < count && varve_wire_is_good(in); i++) {
        const uint64_t place = varve_get_number(in);
        const varve_type *type = place < work->type_count ? work->types[place] : NULL;
        if (!type || varve_type_is_sparse(type) || !varve_visited_insert(table->storage, type->id)) {
            varve_wire_refuse(in, "a table has a type that is not listed, is sparse or comes twice");
            return NULL;
        }
        components[i].id = type->id;
    }
    varve_table *found = NULL;
    if (varve_wire_claim(in, 1, varve_table_cost(count), "a table")) {
        varve_wire_accept(in, varve_world_table(work->draft.world, components, count, &found));
    }
    return varve_wire_is_good(in) ? found : NULL;
}

static bool open_table(table_reader *table, uint64_t identity) {
    varve_wire_reader *in = &table->work->in;
    const uint32_t location = varve_old_record(table->work, (uint32_t)(identity - 1)).location;
    varve_table *found = NULL;
    if (identity == VARVE_DELTA_NEW_TABLE) {
        found = get_new_table(table);
    } else if (varve_is_live(location)) {
        found = varve_table_at(table->storage, location);
    }
    if (!found || (table->table && varve_archetype_order(table->archetype, found->archetype) >= 0)) {
        varve_wire_refuse(in, "a table is that of a dead entity, or is out of order");
        return false;
    }
    table->table = found;
    table->archetype = found->archetype;
    table->old_count = table->work->draft.base ? found->rows.count : 0;
    const uint64_t count = table->old_count + (uint64_t)varve_get_signed(in);
    if (count > table->work->draft.snapshot->stats.entity_count || (count == 0 && table->old_count == 0)) {
        return varve_wire_refuse(in, "a table cannot have %" PRId64 " rows", (int64_t)count);
    }
    table->count = (uint32_t)count;
    /* As a take does, so that the restore looks at the rows that move and not at their neighbours. */
    return table->old_count == 0 ||
           varve_delta_accept(table->work, varve_dirty_reserve_rows(table->storage, found));
}

static void evict(table_reader *table, uint32_t row) {
    varve_delta_reader *work = table->work;
    if (VARVE_DELTA_RESERVE_ONE(work, &work->evicted)) {
        VARVE_APPEND(&work->evicted, varve_slot(varve_table_entity(table->table, row)));
    }
}

static bool resize(table_reader *table) {
    varve_wire_reader *in = &table->work->in;
    const uint32_t gained = table->count - VARVE_MIN(table->count, table->old_count);
    const uint32_t chunk_count = chunks_for(table, table->count);
    if (!varve_wire_claim(in, gained, table->archetype->data_bytes, "its rows") ||
        !(table->edits = varve_wire_scratch(in, chunk_count, sizeof *table->edits, VARVE_PLAIN_ALIGN))) {
        return false;
    }
    for (uint32_t ordinal = 0; ordinal < chunk_count; ordinal++) {
        table->edits[ordinal] = NULL;
    }
    for (uint32_t row = table->count; row < table->old_count; row++) {
        evict(table, row);
    }
    const bool cuts_chunk =
        table->count < table->old_count && table->count % table->archetype->chunk_rows > 0;
    return varve_wire_is_good(in) && (!cuts_chunk || open_chunk(table, chunk_count - 1));
}

/* ---- Arrivals ---- */

static void add_arrival(table_reader *table, uint32_t table_row, uint64_t slot) {
    varve_delta_reader *work = table->work;
    arrival next = {open_chunk(table, table_row / table->archetype->chunk_rows),
                    table_row % table->archetype->chunk_rows, 0};
    if (!next.edit || !VARVE_DELTA_RESERVE_ONE(work, &table->arrivals)) {
        return;
    }
    const varve_entity entity =
        varve_delta_place(work, slot, next.edit->number << VARVE_ROW_BITS | next.row, &next.origin);
    memcpy(cell_of(next.edit, 0, next.row), &entity, sizeof entity);
    varve_row_set_add(&next.edit->moved, next.row, next.row + 1);
    VARVE_APPEND(&table->arrivals, next);
    if (table_row < table->old_count) {
        evict(table, table_row);
    }
}

static void read_arrivals(table_reader *table) {
    varve_wire_reader *in = &table->work->in;
    uint32_t row = 0, filled = table->old_count;
    uint64_t slot = 0;
    table->arrivals.count = 0;
    for (uint32_t count;
         (count = (uint32_t)varve_get_at_most(in, table->count - row, "a count of arrivals"));) {
        row += (uint32_t)varve_get_at_most(in, table->count - row - count, "the step to a row");
        slot += (uint64_t)varve_get_signed(in);
        for (; count > 0 && varve_wire_is_good(in); count--) {
            filled += row >= table->old_count;
            add_arrival(table, row++, slot++);
        }
    }
    if (filled < table->count) {
        varve_wire_refuse(in, "%" PRIu32 " new rows of a table have no entity", table->count - filled);
    }
}

static void fill_column(const table_reader *table, uint32_t column) {
    const varve_type *type = table->archetype->types[column];
    for (size_t i = 0; i < table->arrivals.count && varve_wire_is_good(&table->work->in); i++) {
        const arrival *at = &table->arrivals.items[i];
        const varve_chunk *origin = varve_chunk_at(table->storage, at->origin);
        const varve_column_layout *had = at->origin ? varve_detail_column(origin, type->id) : NULL;
        if (had && had->id) {
            if (!type->is_boxed) {
                varve_copy_value(cell_of(at->edit, column, at->row),
                                 varve_detail_cell(origin, had, varve_row_at(at->origin)), type->desc.size);
            }
        } else if (type->is_boxed) {
            varve_delta_get_box(table->work, type,
                                *(const varve_entity *)(void *)cell_of(at->edit, 0, at->row));
        } else {
            varve_delta_get_flat(table->work, type, cell_of(at->edit, column, at->row));
        }
    }
}

/* ---- Edits ---- */

static void read_edits(table_reader *table) {
    varve_wire_reader *in = &table->work->in;
    const varve_row_layout *layout = &table->archetype->layout;
    uint64_t row = 0;
    for (uint32_t column; (column = (uint32_t)varve_get_at_most(in, layout->column_count - 1, "a column"));) {
        row += (uint64_t)varve_get_signed(in);
        if (row >= table->count || layout->columns[column].size == 0) {
            varve_wire_refuse(in,
                              "an edit is past a table's last row, or of a column that has no plain values");
            return;
        }
        const uint64_t end = row + varve_get_at_most(in, table->count - row, "a count of edited rows");
        for (chunk_edit *edit; row < end && varve_wire_is_good(in) &&
                               (edit = open_chunk(table, (uint32_t)row / table->archetype->chunk_rows));) {
            const uint32_t first = (uint32_t)row % table->archetype->chunk_rows;
            const uint32_t count = VARVE_MIN((uint32_t)(end - row), edit->moved.limit - first);
            varve_delta_get_differences(table->work, table->archetype->types[column],
                                        cell_of(edit, column, first), count);
            edit->chunk.stamps[column].dirty.snapshot |=
                varve_detail_pages(first, first + count, layout->page_shift);
            row += count;
        }
    }
}

/* ---- Entities that have lost their rows ---- */

static void drop_lost_values(varve_delta_reader *work, uint32_t slot) {
    const varve_storage *storage = &work->draft.world->storage;
    const varve_archetype *old = varve_table_at(storage, varve_old_record(work, slot).location)->archetype;
    const bool has_died = varve_new_entity(work, slot) != varve_entity_at(work->draft.world, slot);
    for (uint32_t column = old->boxes_first; column < old->boxes_end && varve_wire_is_good(&work->in);
         column++) {
        const varve_type *type = old->types[column];
        const bool is_dropped = type->is_boxed && !varve_draft_has(work, slot, type);
        if (is_dropped) {
            varve_delta_accept(work, varve_draft_put_box(&work->draft, type, slot, NULL));
        }
        if (is_dropped || (type->is_boxed && has_died)) {
            varve_delta_add_pending(work, type, slot, VARVE_WHOLE_VALUE);
        }
    }
    if (varve_sparse_count(storage, slot) > 0 && VARVE_DELTA_RESERVE_ONE(work, &work->suspects)) {
        VARVE_APPEND(&work->suspects, (varve_sparse_suspect){NULL, slot});
    }
}

void varve_delta_read_tables(varve_delta_reader *work) {
    varve_wire_reader *in = &work->in;
    table_reader table = {.work = work, .storage = &work->draft.world->storage};
    for (uint64_t identity;
         (identity = varve_get_at_most(in, (uint64_t)VARVE_MAX_SLOT + 1, "a table's slot")) &&
         open_table(&table, identity) && resize(&table);) {
        read_arrivals(&table);
        for (uint32_t column = 1; table.arrivals.count > 0 && column < table.archetype->layout.column_count;
             column++) {
            if (table.archetype->types[column]->desc.size > 0) {
                fill_column(&table, column);
            }
        }
        read_edits(&table);
        save_chunks(&table);
        varve_arena_reset(&table.arena);
    }
    varve_arena_discard(in->memory, &table.arena);
    varve_delta_finish_index(work);
    for (size_t i = 0; i < work->evicted.count && varve_wire_is_good(in); i++) {
        drop_lost_values(work, work->evicted.items[i]);
    }
}
