#include "core/world/spawn.h"

#include "core/world/world.h"
#include "storage/rows.h"

/* ---- The general path: any number of entities, of any types ---- */

typedef struct batch {
    const varve_column *columns;
    size_t column_count;
    size_t entity_count;
    varve_table *table;
    varve_staged *staged; /* per column */
    bool has_sparse;
} batch;

static varve_status find_table(varve_world *world, batch *spawn) {
    varve_visited_clear(&world->storage);
    for (size_t i = 0; i < spawn->column_count; i++) {
        const varve_status status = varve_check_once(world, spawn->columns[i].component);
        if (status != VARVE_OK) {
            return status;
        }
    }
    varve_row_change change = {.set = spawn->columns, .set_count = spawn->column_count};
    const varve_status status = varve_row_change_plan(world, NULL, &change, &spawn->table);
    spawn->columns = change.set;
    spawn->column_count = change.set_count;
    /* The table has a column for the handles, and one for each component that is not sparse. */
    spawn->has_sparse = status == VARVE_OK && change.set_count >= spawn->table->column_count;
    return status;
}

/* Reserves in a sparse set for the next `count` slots that the index will issue. */
static bool reserve_sparse(varve_storage *storage, varve_sparse_set *sparse, size_t count) {
    return varve_sparse_set_reserve_free_pages(storage, sparse, count) &&
           varve_sparse_set_reserve(storage, sparse, count);
}

static varve_status reserve(varve_storage *storage, const batch *spawn) {
    varve_status status = varve_index_reserve(&storage->contents, &storage->index, spawn->entity_count);
    status = status == VARVE_OK ? varve_table_reserve(storage, spawn->table, spawn->entity_count) : status;
    for (size_t i = 0; status == VARVE_OK && spawn->has_sparse && i < spawn->column_count; i++) {
        varve_sparse_set *sparse = varve_sparse_set_of(storage, spawn->columns[i].component);
        status =
            !sparse || reserve_sparse(storage, sparse, spawn->entity_count) ? VARVE_OK : VARVE_ERR_MEMORY;
    }
    return status;
}

static void commit(varve_world *world, const batch *spawn, varve_entity *out) {
    varve_storage *storage = &world->storage;
    varve_table *table = spawn->table;
    const uint32_t first = table->rows.count;
    varve_table_spawn(storage, table, (uint32_t)spawn->entity_count);
    for (size_t i = 0; i < spawn->column_count; i++) {
        const varve_staged *staged = &spawn->staged[i];
        varve_sparse_set *sparse = varve_sparse_set_of(storage, spawn->columns[i].component);
        if (!sparse) {
            varve_table_fill(storage, table, staged->type->id, first, staged->data, staged->stride);
        }
        for (uint32_t n = 0; sparse && n < spawn->entity_count; n++) {
            varve_sparse_set_insert(storage, sparse, varve_table_entity(table, first + n),
                                    staged->data + n * staged->stride);
        }
    }
    if (out) {
        varve_table_copy_entities(storage, table, first, out);
    }
    bool is_watched = varve_observers_want(&world->observers, VARVE_MATCHES_LIFE, 0);
    for (size_t i = 0; i < spawn->column_count; i++) {
        is_watched |= varve_observers_want(&world->observers, VARVE_BIRTH_EVENTS, spawn->staged[i].type->id);
    }
    for (uint32_t row = first; is_watched && row < table->rows.count; row++) {
        for (size_t i = 0; i < spawn->column_count; i++) {
            varve_notify(world, VARVE_ON_ADD, varve_table_entity(table, row), spawn->staged[i].type->id);
        }
        varve_notify_life(world, VARVE_ON_ENTER, varve_table_entity(table, row));
    }
}

static varve_status spawn_batch(varve_world *world, batch *spawn, uint32_t stage_flags, varve_entity *out) {
    varve_status status = find_table(world, spawn);
    if (status != VARVE_OK || spawn->entity_count == 0 ||
        (status = reserve(&world->storage, spawn)) != VARVE_OK) {
        return status;
    }
    if (!(spawn->staged = varve_world_scratch(world, spawn->column_count, sizeof *spawn->staged))) {
        return VARVE_ERR_MEMORY;
    }
    for (size_t i = 0; i < spawn->column_count; i++) {
        status = varve_stage(world, &spawn->staged[i], spawn->columns[i], spawn->entity_count, stage_flags);
        if (status != VARVE_OK) {
            varve_unstage(world, spawn->staged, i);
            return status;
        }
    }
    commit(world, spawn, out);
    return VARVE_OK;
}

varve_status varve_spawn_many(varve_world *world, const varve_column *columns, size_t column_count,
                              size_t entity_count, varve_entity *out_or_null) {
    varve_status status = varve_world_begin(world, "spawn entities");
    if (status != VARVE_OK ||
        (status = varve_check_list(varve_world_host(world), columns, column_count, "columns")) != VARVE_OK) {
        return status;
    }
    batch spawn = {.columns = columns, .column_count = column_count, .entity_count = entity_count};
    return varve_world_end(world, spawn_batch(world, &spawn, 0, out_or_null));
}

static VARVE_NEVER_INLINE varve_status spawn_general(varve_world *world, const varve_value *values,
                                                     size_t count, uint32_t stage_flags,
                                                     varve_entity *entity) {
    varve_status status = varve_world_begin(world, "create an entity");
    if (status != VARVE_OK ||
        (status = varve_check_list(varve_world_host(world), values, count, "values")) != VARVE_OK) {
        return status;
    }
    const varve_column *columns = varve_columns_of(world, values, count);
    batch spawn = {.columns = columns, .column_count = count, .entity_count = 1};
    return varve_world_end(world,
                           columns ? spawn_batch(world, &spawn, stage_flags, entity) : VARVE_ERR_MEMORY);
}

/* ---- The short path: one entity, into a table with room, of types that run no hook ---- */

/* Whether a type is plain but for its declared strings and lists, as VARVE_NAME is. */
static bool is_plain_but_for_shape(const varve_type *type) {
    return type && type->shape.owns && !type->base && !varve_type_is_sparse(type) && !type->desc.construct &&
           !type->desc.relocate;
}

/* The table that the short path may spawn into, or NULL. */
VARVE_ALWAYS_INLINE varve_table *find_open_table(varve_world *world, const varve_value *values,
                                                 size_t count) {
    if (VARVE_UNLIKELY(!world || (!values && count > 0) || varve_host_is_busy(varve_world_host(world)) ||
                       !world->storage.index.lowest_ready)) {
        return NULL;
    }
    const varve_storage *storage = &world->storage;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const varve_component component = values[i].component;
        uint64_t name_hash = varve_plain_hash(storage, component.id);
        if (VARVE_UNLIKELY(name_hash == 0)) {
            const varve_type *type = varve_type_of(storage, component);
            if (!is_plain_but_for_shape(type) || !values[i].data) {
                return NULL;
            }
            name_hash = type->name_hash;
        }
        if (VARVE_UNLIKELY(varve_observers_want(&world->observers, VARVE_BIRTH_EVENTS, component.id))) {
            return NULL;
        }
        hash += name_hash;
    }
    size_t probe = 0;
    varve_table *table = varve_map_next(&storage->table_map, hash, &probe);
    if (VARVE_UNLIKELY(!table || table->column_count != count + 1 || !varve_table_has_room(table) ||
                       (count == 0 && varve_observers_want(&world->observers, VARVE_MATCHES_LIFE, 0)))) {
        return NULL;
    }
    for (size_t i = 0; i < count; i++) {
        if (VARVE_UNLIKELY(!varve_table_has(table, values[i].component.id))) {
            return NULL;
        }
    }
    return table;
}

static VARVE_NEVER_INLINE char *next_cell(const varve_storage *storage, const varve_table *table,
                                          uint32_t id) {
    return varve_detail_cell(&storage->head.chunks[table->rows.tail], varve_table_column(table, id),
                             table->rows.tail_rows);
}

/* Copies the values that own something into the next row, where nothing can see them yet, so they need no
 * staging. False after reporting. */
static VARVE_NEVER_INLINE bool copy_owners(varve_storage *storage, const varve_table *table,
                                           const varve_value *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const varve_type *type = storage->registry.items[values[i].component.id].type;
        if (!type->owns ||
            varve_type_copy(&storage->host, type, next_cell(storage, table, type->id), values[i].data, 1)) {
            continue;
        }
        while (i-- > 0) {
            type = storage->registry.items[values[i].component.id].type;
            varve_type_destroy(&storage->host, type, next_cell(storage, table, type->id), 1);
        }
        return false;
    }
    return true;
}

/* With `has_copies`, the values that own something are in the row already. */
VARVE_ALWAYS_INLINE varve_entity fill_next_row(varve_storage *storage, varve_table *table,
                                               const varve_value *values, size_t count, bool has_copies) {
    const varve_chunk chunk = storage->head.chunks[table->rows.tail];
    const uint32_t row = table->rows.tail_rows;
    for (const varve_value *value = values; count-- > 0; value++) {
        const varve_column_layout *column = varve_detail_column(&chunk, value->component.id);
        const void *data = VARVE_LIKELY(value->data) ? value->data : table->types[column->index]->initial;
        if (VARVE_UNLIKELY(column->tracks_rows) && has_copies && table->types[column->index]->owns) {
            data = varve_detail_cell(&chunk, column, row);
        }
        varve_cell_fill(storage, &chunk, column, row, data);
    }
    const varve_entity entity =
        varve_index_issue(&storage->head, &storage->index, varve_table_next_location(table));
    varve_table_append(storage, table, &chunk, entity);
    return entity;
}

/* Gets the spawn cache ready for more entities like the one that its table has just gained, if it can. */
static VARVE_NEVER_INLINE void prime(varve_storage *storage, varve_spawn_cache *cache,
                                     const varve_value *values, size_t count) {
    const varve_table *table = cache->table;
    if (count > VARVE_SPAWN_CACHE_CELLS || table->tracks_rows || !varve_table_has_room(table)) {
        return;
    }
    const varve_chunk *chunk = &storage->head.chunks[table->rows.tail];
    const uint32_t row = table->rows.tail_rows;
    for (size_t i = 0; i < count; i++) {
        const varve_column_layout *column = varve_table_column(table, values[i].component.id);
        if (column->size > VARVE_SMALL_VALUE) {
            return;
        }
        cache->cells[i] =
            (varve_spawn_cache_cell){varve_detail_cell(chunk, column, row),
                                     table->types[column->index]->initial, column->id, column->size};
    }
    const uint32_t slots = varve_index_begin_slot_run(&storage->index, &cache->slots);
    cache->done = 0;
    cache->length = VARVE_MIN(slots, table->rows.capacity - row);
    cache->location = varve_table_next_location(table);
    cache->count = count;
    cache->entities = varve_chunk_entities(chunk) + row;
    varve_detail_mark(&chunk->stamps[0].dirty,
                      varve_detail_pages(row - 1, row + cache->length, chunk->page_shift));
}

varve_status varve_world_spawn(varve_world *world, const varve_value *values, size_t count,
                               uint32_t stage_flags, varve_entity *entity) {
    *entity = 0;
    varve_table *table = find_open_table(world, values, count);
    if (VARVE_UNLIKELY(!table)) {
        return spawn_general(world, values, count, stage_flags, entity);
    }
    varve_storage *storage = &world->storage;
    const bool copies = table->owns && !(stage_flags & VARVE_STAGE_MOVE);
    if (copies && !copy_owners(storage, table, values, count)) {
        return VARVE_ERR_MEMORY;
    }
    /* A scattered spawn does not pay to prime the cache, nor does one whose caller cannot use it. */
    varve_spawn_cache *cache = &world->spawn_cache;
    const bool repeats = cache->table == table && cache->structure == storage->head.structure && !stage_flags;
    *entity = fill_next_row(storage, table, values, count, copies);
    varve_spawn_cache_clear(cache);
    cache->table = table;
    cache->structure = storage->head.structure;
    if (repeats) {
        prime(storage, cache, values, count);
    }
    return VARVE_OK;
}

static VARVE_NEVER_INLINE varve_entity spawn_anew(varve_world *world, const varve_value *values,
                                                  size_t count) {
    varve_entity entity;
    varve_world_spawn(world, values, count, 0, &entity);
    return entity;
}

/* ---- The cached path: one entity with the same components as the last ---- */

VARVE_NEVER_INLINE varve_entity varve_spawn(varve_world *world, const varve_value *values,
                                            size_t value_count) {
    if (VARVE_UNLIKELY(!world || (!values && value_count > 0))) {
        return spawn_anew(world, values, value_count);
    }
    varve_storage *storage = &world->storage;
    varve_spawn_cache *cache = &world->spawn_cache;
    if (VARVE_UNLIKELY(cache->done >= cache->length || cache->structure != storage->head.structure ||
                       cache->count != value_count || varve_host_is_busy(&storage->host) ||
                       !varve_slot_run_continues(&cache->slots, cache->done))) {
        return spawn_anew(world, values, value_count);
    }
    const varve_spawn_cache_cell *cell = cache->cells;
    for (const varve_value *value = values; cell != cache->cells + value_count; value++, cell++) {
        if (VARVE_UNLIKELY(cell->id != value->component.id)) {
            return spawn_anew(world, values, cache->count);
        }
        varve_copy_fresh_value(cell->values + (size_t)cache->done * cell->size,
                               VARVE_LIKELY(value->data) ? value->data : cell->initial, cell->size);
    }
    const uint32_t done = cache->done;
    assert(cache->location + done == varve_table_next_location(cache->table));
    cache->done = done + 1;
    cache->structure = ++storage->head.structure;
    cache->table->rows.tail_rows++;
    cache->table->rows.count++;
    return cache->entities[done] =
               varve_slot_run_issue(&storage->index, &cache->slots, done, cache->location + done);
}

varve_entity varve_create(varve_world *world) {
    return varve_spawn(world, NULL, 0);
}
