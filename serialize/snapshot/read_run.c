/* Reading a snapshot's values for the run that an iterator stands on.
 *
 * Most entities lie where they lay, so their values come straight from the saved chunk with the same number,
 * without a copy if they are in one piece there. Only rows that may have moved are looked up by handle. */
#include "query/iterator.h"
#include "serialize/snapshot/part.h"
#include "serialize/snapshot/sparse_part.h"
#include "storage/links.h"
#include "storage/rows.h"

_Static_assert(VARVE_MAX_RUN == VARVE_CHUNK_ROWS, "a run lies in one chunk");

typedef struct run_reader {
    const varve_snapshot *snapshot;
    const varve_chunk *chunk;
    const varve_column_layout *column;
    uint32_t first; /* the run's rows, in its chunk */
    uint32_t end;
    char *buffer;
} run_reader;

/* ---- Which rows moved ---- */

typedef struct handle_check {
    const varve_entity *present;
    varve_row_set *moved;
} handle_check;

static void compare_handles(uint32_t first, uint32_t end, const char *handles, void *user) {
    const handle_check *check = user;
    const varve_entity *saved = (const void *)handles;
    if (memcmp(check->present + first, saved, (end - first) * sizeof *saved) == 0) {
        return;
    }
    for (uint32_t row = first; row < end; row++) {
        if (check->present[row] != saved[row - first]) {
            varve_row_set_add(check->moved, row, row + 1);
        }
    }
}

/* Makes `moved` the rows below the run's end that may have another entity in `layer`, which is of the chunk's
 * archetype. Dirty tracking knows, if that and the base's layer have one root. If not, handles are compared.
 */
static void find_moved(const run_reader *run, const varve_world *world, uint32_t number,
                       const varve_layer *base, const varve_layer *layer, varve_row_set *moved) {
    if (varve_layers_are_related(base, layer)) {
        varve_find_moved_rows(&world->storage, number, base, run->end, moved);
        varve_layers_add_moved(base, layer, moved);
        return;
    }
    varve_row_set rows;
    varve_row_set_init(&rows, VARVE_MIN(run->end, layer->row_count));
    varve_row_set_add(&rows, run->first, run->end);
    varve_row_set_init(moved, run->end);
    varve_row_set_add(moved, layer->row_count, run->end);
    varve_layer_read(layer, 0, &rows, compare_handles,
                     &(handle_check){varve_chunk_entities(run->chunk), moved});
}

/* ---- Copying ---- */

static void copy_piece(uint32_t first, uint32_t end, const char *values, void *user) {
    const run_reader *run = user;
    const size_t size = run->column->size;
    varve_copy_value(run->buffer + (first - run->first) * size, values, (end - first) * size);
}

/* Whether a saved type is this one, or the same but for its world. */
static bool is_alike(const varve_type *type, const varve_type *saved) {
    return saved == type || varve_type_match(NULL, type, saved, 0) == VARVE_OK;
}

/* The column of a saved chunk that holds a type, or 0. */
static uint32_t column_like(const varve_layer *layer, const varve_type *type) {
    const varve_archetype *archetype = varve_layer_archetype(layer);
    const uint32_t found = varve_archetype_column(archetype, type->desc.name);
    return found && is_alike(type, archetype->types[found]) ? found : 0;
}

/* The column of a saved chunk that holds the run's type, or 0. */
static uint32_t find_column(const run_reader *run, const varve_layer *layer) {
    const varve_table *table = varve_table_of(run->chunk);
    return varve_layer_archetype(layer) == table->archetype
               ? run->column->index
               : column_like(layer, table->types[run->column->index]);
}

/* How many of these entities lie in one piece from a row of a saved chunk on. The first does. */
static uint32_t count_adjacent(const varve_layer *layer, uint32_t row, const varve_entity *entities,
                               uint32_t count) {
    const varve_entity *saved = (const void *)varve_layer_span(layer, 0, row, &count);
    uint32_t same = 1;
    while (same < count && saved[same] == entities[same]) {
        same++;
    }
    return same;
}

/* Copies the values of rows [row, end) from wherever their entities lay. False if there is no memory. */
static bool copy_by_handle(run_reader *run, uint32_t row, uint32_t end) {
    const varve_entity *entities = varve_chunk_entities(run->chunk);
    for (uint32_t count; row < end; row += count) {
        const uint32_t location = varve_snapshot_locate(run->snapshot, entities[row]);
        const varve_layer *layer = varve_snapshot_chunk(run->snapshot, location >> VARVE_ROW_BITS);
        const uint32_t column = layer ? find_column(run, layer) : 0, saved_row = varve_row_at(location);
        count = column ? end - row : 1;
        const char *values = column ? varve_snapshot_span(run->snapshot, layer, column, saved_row, &count)
                                    : varve_detail_cell(run->chunk, run->column, row);
        if (!values) {
            return false;
        }
        count = count > 1 ? count_adjacent(layer, saved_row, entities + row, count) : 1;
        copy_piece(row, row + count, values, run);
    }
    return true;
}

/* For a column that has its bytes in `layer`, which is of the chunk's archetype. */
static VARVE_NEVER_INLINE const void *gather(run_reader *run, const varve_world *world, uint32_t number,
                                             const varve_layer *base, const varve_layer *layer) {
    varve_row_set rows;
    varve_row_set_init(&rows, VARVE_MIN(run->end, layer->row_count));
    varve_row_set_add(&rows, run->first, run->end);
    varve_layer_read(layer, run->column->index, &rows, copy_piece, run);
    find_moved(run, world, number, base, layer, &rows);
    for (uint32_t first, end = run->first; varve_row_set_next(&rows, &first, &end);) {
        if (!copy_by_handle(run, first, end)) {
            return NULL;
        }
    }
    return run->buffer;
}

static const void *read_run(run_reader *run, const varve_world *world, uint32_t number) {
    const varve_layer *layer = varve_snapshot_chunk(run->snapshot, number);
    if (!layer || varve_layer_archetype(layer) != varve_table_of(run->chunk)->archetype ||
        layer->layout->columns[run->column->index].size == 0) {
        return copy_by_handle(run, run->first, run->end) ? run->buffer : NULL;
    }
    const varve_store *store = varve_store_of(world);
    const varve_layer *base =
        store == run->snapshot->store ? varve_snapshot_chunk(store->base, number) : NULL;
    if (base && base->last_move == layer->last_move && run->chunk->stamps[0].dirty.snapshot == 0 &&
        run->end <= layer->row_count) {
        uint32_t count = run->end - run->first;
        const char *values = varve_layer_span(layer, run->column->index, run->first, &count);
        if (count == run->end - run->first) {
            return values;
        }
    }
    return gather(run, world, number, base, layer);
}

/* For a run of one row, whose value is sparse or another entity's. NULL if there is no memory. */
static const void *read_holder(const varve_snapshot *snapshot, const varve_type *type, varve_entity holder,
                               const void *present) {
    const uint32_t location = varve_snapshot_locate(snapshot, holder);
    const varve_layer *layer = varve_snapshot_chunk(snapshot, location >> VARVE_ROW_BITS);
    if (!layer) {
        return present;
    }
    const uint32_t column = column_like(layer, type), slot = varve_slot(holder);
    if (column) {
        return varve_snapshot_span(snapshot, layer, column, varve_row_at(location), &(uint32_t){1});
    }
    const varve_node *saved = varve_snapshot_sparse_named(snapshot, type->desc.name);
    const bool had_it = saved && is_alike(type, varve_saved_type(saved)) &&
                        (varve_saved_present(varve_saved_word_at(saved, slot / 64)) >> slot % 64 & 1);
    return had_it ? varve_saved_sparse_value(snapshot, saved, holder) : present;
}

const void *varve_read_snapshot(const varve_iter *it, size_t term, const varve_snapshot *snapshot,
                                void *buffer, size_t buffer_size) {
    const void *present = it ? varve_read(it, term) : NULL;
    if (!present) {
        return NULL;
    }
    const varve_cursor *cursor = &it->cursor;
    varve_world *world = (varve_world *)cursor->query->world;
    const varve_type *type = varve_term_registration(varve_cursor_query(cursor), (uint32_t)term)->type;
    const char *name = type->desc.name;
    const size_t needed = (size_t)(cursor->end_row - cursor->first_row) * type->desc.size;
    if (needed > (buffer ? buffer_size : 0)) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT,
                     "a run of %zu values of '%s' needs a buffer of %zu bytes, and was given %zu", it->count,
                     name, needed, buffer ? buffer_size : 0);
        return NULL;
    }
    if (!snapshot || needed == 0) {
        return present;
    }
    if (type->desc.relocate) {
        varve_report(varve_world_host(world), VARVE_ERR_ARGUMENT,
                     "values of '%s' have a relocate hook, so they cannot be gathered: read each with "
                     "varve_snapshot_get",
                     name);
        return NULL;
    }
    const void *values;
    if (cursor->columns >> term & 1) {
        const varve_chunk *chunk = varve_detail_chunk(cursor);
        run_reader run = {snapshot,          chunk,           varve_detail_column(chunk, type->id),
                          cursor->first_row, cursor->end_row, buffer};
        values = read_run(&run, world, cursor->chunk);
    } else {
        const varve_entity holder =
            varve_handle_at(&world->storage.index, varve_iter_holder(it, (uint32_t)term));
        values = read_holder(snapshot, type, holder, present);
    }
    if (!values) {
        varve_report(varve_world_host(world), VARVE_ERR_MEMORY,
                     "out of memory: could not put a saved value of '%s' together", name);
    }
    return values;
}
