#include "serialize/snapshot/chunks_restore.h"
#include "storage/rows.h"

/* ---- Walks ---- */

typedef struct layer_walk {
    varve_restore *restore;
    varve_saved_chunk_visitor *visit;
} layer_walk;

static bool visit_leaf(uint64_t number, const varve_node *leaf, const varve_node *none, void *user) {
    const layer_walk *walk = user;
    (void)none;
    return walk->visit(walk->restore, (uint32_t)number, (const varve_layer *)leaf);
}

enum {
    LARGE_CHUNK = 512 /* rows; in a smaller one, those that are dirty lie close enough together */
};

/* Asks for the first dirty rows of a large chunk, as the world has them and as they were saved. */
static void prefetch_both_sides(const varve_storage *storage, varve_walked_chunk at,
                                varve_chunk_reading reads) {
    const varve_chunk *chunk = varve_chunk_numbered(storage, at.number);
    if (!chunk->block || at.layer->layout != &varve_table_of(chunk)->archetype->layout) {
        return;
    }
    varve_row_set moved;
    varve_find_moved_rows(storage, at.number, at.layer, at.layer->row_count, &moved);
    for (uint32_t i = 0; i < (reads == VARVE_READS_VALUES ? at.layer->layout->column_count : 1); i++) {
        if (at.layer->layout->columns[i].size == 0) {
            continue;
        }
        varve_prefetch_pages(chunk, i, i > 0 ? chunk->stamps[i].dirty.snapshot : 0, at.layer);
        for (uint32_t row = varve_row_set_seek(&moved, 0), left = 8; row < moved.limit && left > 0;
             row = varve_row_set_seek(&moved, row + 1), left--) {
            varve_prefetch(varve_detail_cell(chunk, &varve_table_of(chunk)->columns[i], row));
            varve_prefetch(varve_layer_value(at.layer, i, row));
        }
    }
}

bool varve_each_dirty_layer(varve_restore *restore, varve_saved_chunk_visitor *visit,
                            varve_chunk_reading reads) {
    if (!restore->base) {
        return varve_trees_compare(restore->snapshot->trees[VARVE_PART_CHUNKS], NULL, visit_leaf,
                                   &(layer_walk){restore, visit});
    }
    varve_chunk_walk walk;
    varve_walk_chunks(&walk, &restore->world->storage, VARVE_FOR_SNAPSHOT, restore->base);
    walk.reads_stacks = reads == VARVE_READS_VALUES;
    for (const varve_walked_chunk *at; (at = varve_chunk_walk_next(&walk));) {
        const varve_layer *layer = at->layer;
        if (reads != VARVE_READS_TABLES && varve_layer_rows(at[1].layer) > LARGE_CHUNK) {
            prefetch_both_sides(walk.storage, at[1], reads);
        }
        if (layer && !visit(restore, at->number, layer)) {
            return false;
        }
    }
    return true;
}

typedef struct arrival_walk {
    varve_arrival next;
    const varve_entity *present; /* the handles in the same rows of the same table now */
    uint32_t present_count;
    bool (*visit)(const varve_arrival *arrival);
    bool has_stopped;
} arrival_walk;

static bool stays(const arrival_walk *walk, uint32_t row, varve_entity entity) {
    return row < walk->present_count && walk->present[row] == entity;
}

static uint32_t origin_of(const varve_restore *restore, varve_entity entity) {
    const uint32_t location = restore->base ? varve_world_locate(restore->world, entity) : 0;
    return varve_is_live(location) ? location : 0;
}

/* Goes through the saved handles of rows that may have moved. */
static void find_arrivals(uint32_t first, uint32_t end, const char *handles, void *user) {
    arrival_walk *walk = user;
    varve_arrival *arrival = &walk->next;
    const varve_entity *entities = (const varve_entity *)(const void *)handles;
    if (end - first > 8 && end <= walk->present_count &&
        memcmp(walk->present + first, entities, (end - first) * sizeof *entities) == 0) {
        return;
    }
    for (uint32_t row = first; !walk->has_stopped && row < end;) {
        if (stays(walk, row, entities[row - first])) {
            row++;
            continue;
        }
        arrival->entities = entities + (row - first);
        arrival->first = row;
        arrival->from = origin_of(arrival->restore, *arrival->entities);
        /* It goes on while they come from one chunk in this order. */
        for (uint32_t next = arrival->from + 1; ++row < end && !stays(walk, row, entities[row - first]);
             next++) {
            const uint32_t from = origin_of(arrival->restore, entities[row - first]);
            if (arrival->from ? from != next || varve_row_at(from) == 0 : from != 0) {
                break;
            }
        }
        arrival->end = row;
        walk->has_stopped = !walk->visit(arrival);
    }
}

bool varve_each_arrival(varve_restore *restore, uint32_t number, const varve_layer *layer,
                        bool (*visit)(const varve_arrival *arrival)) {
    const varve_storage *storage = &restore->world->storage;
    varve_table *table = varve_restore_table(restore, layer);
    arrival_walk walk = {.next = {.restore = restore, .layer = layer, .table = table}, .visit = visit};
    if (restore->base && (walk.present_count = varve_table_chunk_rows(table, layer->ordinal)) > 0) {
        walk.present = varve_table_entities(table, layer->ordinal);
    }
    varve_row_set rows;
    varve_find_moved_rows(storage, number, restore->base ? layer : NULL, layer->row_count, &rows);
    varve_layer_read(layer, 0, &rows, find_arrivals, &walk);
    return !walk.has_stopped;
}

/* ---- Matching ---- */

static bool match_layer(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    const varve_archetype *archetype = varve_layer_archetype(layer);
    const bool has_table = restore->base && archetype->table;
    (void)number;
    for (uint32_t i = 1; !has_table && i < archetype->layout.column_count; i++) {
        if (!varve_restore_match(restore, archetype->types[i])) {
            return false;
        }
    }
    return true;
}

bool varve_chunks_match(varve_restore *restore) {
    return varve_each_dirty_layer(restore, match_layer, VARVE_READS_TABLES);
}

/* ---- Cargo ---- */

static bool copy_boxes(const varve_arrival *arrival, varve_cargo *cargo) {
    const varve_type *type = arrival->table->types[cargo->column];
    const varve_type *saved = varve_layer_archetype(arrival->layer)->types[cargo->column];
    for (cargo->count = 0; cargo->count < arrival->end - arrival->first; cargo->count++) {
        const uint32_t slot = varve_slot(arrival->entities[cargo->count]);
        if (!varve_restore_copy_box(arrival->restore, type,
                                    varve_snapshot_box(arrival->restore->snapshot, saved, slot),
                                    cargo->values + cargo->count * type->desc.size)) {
            return false;
        }
    }
    return true;
}

/* Cargo that is only a count of new rows joins that of the rows before, if that is from the last arrival. */
static bool join_cargo(const varve_cargo *cargo) {
    varve_cargo *last = cargo->next;
    for (uint32_t i = 1; last && last->column != cargo->column && i < cargo->table->column_count; i++) {
        last = last->next;
    }
    const bool joins = last && !last->values && last->table == cargo->table &&
                       last->column == cargo->column && last->row + last->count == cargo->row;
    if (joins) {
        last->count += cargo->count;
    }
    return joins;
}

/* Values that entities have already go with them. A type with hooks is copied for each row that is rewritten.
 */
static bool add_cargo(const varve_arrival *arrival, uint32_t column) {
    varve_restore *restore = arrival->restore;
    const varve_type *type = arrival->table->types[column];
    const bool is_kept =
        varve_detail_column(varve_chunk_at(&restore->world->storage, arrival->from), type->id)->id != 0;
    varve_cargo cargo = {.next = restore->cargo,
                         .table = arrival->table,
                         .column = column,
                         .row = arrival->layer->ordinal * varve_layer_archetype(arrival->layer)->chunk_rows +
                                arrival->first,
                         .count = arrival->end - arrival->first,
                         .from = is_kept ? arrival->from : 0,
                         .are_copies = is_kept ? varve_type_has_hooks(type) : type->is_boxed};
    if (!is_kept && !cargo.are_copies && join_cargo(&cargo)) {
        return true;
    }
    varve_cargo *listed = varve_world_scratch(restore->world, 1, sizeof *listed);
    if (!listed ||
        (is_kept && !(cargo.ticks = varve_world_scratch(restore->world, cargo.count, sizeof *cargo.ticks))) ||
        ((is_kept || cargo.are_copies) &&
         !(cargo.values = varve_restore_take(restore, cargo.count * type->desc.size, type->desc.align)))) {
        return false;
    }
    *listed = cargo;
    restore->cargo = listed;
    return !cargo.are_copies || copy_boxes(arrival, listed);
}

static bool plan_arrival(const varve_arrival *arrival) {
    bool planned = true;
    for (uint32_t i = 1; planned && i < arrival->table->column_count; i++) {
        planned = !arrival->table->columns[i].tracks_rows || add_cargo(arrival, i);
    }
    return planned;
}

/* ---- Tables ---- */

static bool make_table(const varve_restore *restore, const varve_archetype *archetype, varve_table **table) {
    const uint32_t count = archetype->layout.column_count - 1;
    varve_component *components = varve_world_scratch(restore->world, count, sizeof *components);
    for (uint32_t i = 0; components && i < count; i++) {
        components[i].id = varve_restore_type(restore, archetype->types[i + 1])->id;
    }
    return components && varve_world_table(restore->world, components, count, table) == VARVE_OK;
}

/* Adds to the rows that a table is to have. `rows` wraps round to take some away. */
static void count_rows(varve_restore *restore, varve_table *table, uint32_t rows) {
    if (!table->restoring.is_listed) {
        table->restoring =
            (varve_table_resizing){.next = restore->tables, .count = table->rows.count, .is_listed = true};
        restore->tables = table;
    }
    table->restoring.count += rows;
}

static bool plan_layer(varve_restore *restore, uint32_t number, const varve_layer *layer) {
    if (restore->base && varve_has_same_rows(&restore->world->storage, number, layer)) {
        return true;
    }
    varve_table *table = varve_restore_table(restore, layer);
    if (!table && !make_table(restore, varve_layer_archetype(layer), &table)) {
        return false;
    }
    count_rows(restore, table, layer->row_count);
    return !table->tracks_rows || varve_each_arrival(restore, number, layer, plan_arrival);
}

bool varve_chunks_reserve(varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    VARVE_FOR_EACH_DIRTY(number, &storage->dirty.chunks, VARVE_FOR_SNAPSHOT) {
        const uint32_t count = varve_live_row_count(storage, number);
        if (count > 0 && !varve_has_same_rows(storage, number, varve_snapshot_chunk(restore->base, number))) {
            count_rows(restore, varve_table_of(&storage->head.chunks[number]), 0 - count);
        }
    }
    bool reserved =
        varve_each_dirty_layer(restore, plan_layer, VARVE_READS_TABLES) &&
        (!restore->base || !restore->tables || varve_directory_reserve(storage, restore->base->chunk_limit));
    for (varve_table *table = restore->tables; reserved && table; table = table->restoring.next) {
        reserved =
            table->restoring.count <= table->rows.count ||
            varve_table_reserve(storage, table, table->restoring.count - table->rows.count) == VARVE_OK;
    }
    return reserved;
}

void varve_chunks_cancel(varve_restore *restore) {
    for (varve_table *table = restore->tables; table; table = table->restoring.next) {
        table->restoring.is_listed = false;
    }
    for (const varve_cargo *cargo = restore->cargo; cargo; cargo = cargo->next) {
        if (cargo->are_copies) {
            varve_type_destroy(varve_world_host(restore->world), cargo->table->types[cargo->column],
                               cargo->values, cargo->count);
        }
    }
}
