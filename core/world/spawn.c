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

/* ---- The short path: one entity, of plain types, into a table with room ---- */

/* Returns 0 if the short path does not apply. The table is found by its hash alone, and each component is
 * confirmed as its cell in the next row is filled. Also primes the spawn cache. */
VARVE_ALWAYS_INLINE varve_entity spawn_plain(varve_world *world, const varve_value *values, size_t count) {
    if (VARVE_UNLIKELY(!world || (!values && count > 0) || varve_host_is_busy(varve_world_host(world)) ||
                       !world->storage.index.lowest_ready)) {
        return 0;
    }
    varve_storage *storage = &world->storage;
    uint64_t hash = 0;
    for (size_t i = 0; i < count; i++) {
        const uint64_t name_hash = varve_plain_hash(storage, values[i].component.id);
        if (VARVE_UNLIKELY(name_hash == 0 || varve_observers_want(&world->observers, VARVE_BIRTH_EVENTS,
                                                                  values[i].component.id))) {
            return 0;
        }
        hash += name_hash;
    }
    size_t probe = 0;
    varve_table *table = varve_map_next(&storage->table_map, hash, &probe);
    if (VARVE_UNLIKELY(!table || table->column_count != count + 1 || !varve_table_has_room(table) ||
                       (count == 0 && varve_observers_want(&world->observers, VARVE_MATCHES_LIFE, 0)))) {
        return 0;
    }
    varve_spawn_cache *cache = &world->spawn_cache;
    const varve_chunk chunk = storage->head.chunks[table->rows.tail];
    const uint32_t row = table->rows.tail_rows;
    bool repeats = count <= VARVE_SPAWN_CACHE_CELLS;
    varve_spawn_cache_clear(cache);
    for (size_t i = 0; i < count; i++) {
        const varve_column_layout *column = varve_detail_column(&chunk, values[i].component.id);
        if (VARVE_UNLIKELY(column->id == 0)) {
            varve_detail_touch(&storage->head, table->rows.tail); /* earlier cells were stamped */
            return 0;
        }
        const void *initial = table->types[column->index]->initial;
        if ((repeats &= !column->tracks_rows && column->size <= VARVE_SMALL_VALUE)) {
            cache->cells[i] = (varve_spawn_cache_cell){varve_detail_cell(&chunk, column, row + 1), initial,
                                                       column->id, column->size};
        }
        varve_cell_fill(storage, &chunk, column, row, values[i].data ? values[i].data : initial);
    }
    const varve_entity entity =
        varve_index_issue(&storage->head, &storage->index, varve_table_next_location(table));
    varve_table_append(storage, table, &chunk, entity);
    if (repeats && varve_table_has_room(table) &&
        (cache->left = varve_index_begin_slot_run(&storage->index, &cache->slots))) {
        cache->left = VARVE_MIN(cache->left, table->rows.capacity - table->rows.tail_rows);
        cache->structure = storage->head.structure;
        cache->location = varve_table_next_location(table);
        cache->count = count;
        cache->table = table;
        cache->next_handle = varve_chunk_entities(&chunk) + row + 1;
        varve_mark_rows_added(&storage->head, table->rows.tail, chunk.stamps,
                              varve_detail_pages(row, row + 1 + cache->left, chunk.page_shift));
    }
    return entity;
}

varve_status varve_world_spawn(varve_world *world, const varve_value *values, size_t count,
                               uint32_t stage_flags, varve_entity *entity) {
    *entity = spawn_plain(world, values, count);
    return *entity ? VARVE_OK : spawn_general(world, values, count, stage_flags, entity);
}

static VARVE_NEVER_INLINE varve_entity spawn_anew(varve_world *world, const varve_value *values,
                                                  size_t count) {
    varve_entity entity;
    varve_world_spawn(world, values, count, 0, &entity);
    return entity;
}

/* ---- The cached path: one entity with the same components as the last ---- */

varve_entity varve_spawn(varve_world *world, const varve_value *values, size_t value_count) {
    if (VARVE_UNLIKELY(!world || (!values && value_count > 0))) {
        return spawn_anew(world, values, value_count);
    }
    varve_storage *storage = &world->storage;
    varve_spawn_cache *cache = &world->spawn_cache;
    if (VARVE_UNLIKELY(cache->left == 0 || cache->structure != storage->head.structure ||
                       cache->count != value_count || varve_host_is_busy(&storage->host) ||
                       !varve_slot_run_continues(&cache->slots))) {
        return spawn_anew(world, values, value_count);
    }
    for (size_t i = 0; i < value_count; i++) {
        varve_spawn_cache_cell *cell = &cache->cells[i];
        if (VARVE_UNLIKELY(cell->id != values[i].component.id)) {
            varve_spawn_cache_clear(cache);
            return spawn_anew(world, values, value_count);
        }
        char *value = cell->next;
        cell->next = value + cell->size;
        varve_copy_fresh_value(value, VARVE_LIKELY(values[i].data) ? values[i].data : cell->initial,
                               cell->size);
    }
    assert(varve_table_has_room(cache->table) && cache->location == varve_table_next_location(cache->table));
    const varve_entity entity = varve_slot_run_issue(&storage->index, &cache->slots, cache->location++);
    *cache->next_handle++ = entity;
    cache->table->rows.tail_rows++;
    cache->table->rows.count++;
    cache->left--;
    cache->structure = ++storage->head.structure;
    return entity;
}

varve_entity varve_create(varve_world *world) {
    return varve_spawn(world, NULL, 0);
}

/* ---- One entity, in a slot of the caller's choice ---- */

static varve_status check_slot(varve_world *world, uint32_t slot) {
    varve_host *host = varve_world_host(world);
    if (slot == 0) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "slot 0 is the null entity's");
    }
    if (slot > world->storage.index.max_slot) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "slot %" PRIu32 " is past the limit (max_slot) of %" PRIu32,
                          slot, world->storage.index.max_slot);
    }
    const varve_entity occupant = varve_entity_at(world, slot);
    if (occupant) {
        return VARVE_FAIL(host, VARVE_ERR_EXISTS,
                          "slot %" PRIu32 " is taken: " VARVE_ENTITY_FORMAT " is alive", slot,
                          VARVE_ENTITY_PARTS(occupant));
    }
    return VARVE_OK;
}

static varve_status claim(varve_world *world, varve_entity entity) {
    varve_storage *storage = &world->storage;
    varve_table *table;
    varve_status status = varve_world_table(world, NULL, 0, &table);
    if (status != VARVE_OK || (status = varve_table_reserve(storage, table, 1)) != VARVE_OK) {
        return status;
    }
    if (!varve_index_open_records(&storage->contents, &storage->index,
                                  varve_slot(entity) >> VARVE_PAGE_SLOT_BITS)) {
        return VARVE_ERR_MEMORY;
    }
    const uint32_t location = varve_table_open_row(storage, table);
    varve_index_claim(&storage->index, entity, location);
    varve_table_append(storage, table, varve_chunk_at(storage, location), entity);
    varve_notify_life(world, VARVE_ON_ENTER, entity);
    return VARVE_OK;
}

varve_entity varve_create_at(varve_world *world, uint32_t slot) {
    if (varve_world_begin(world, "create an entity") != VARVE_OK || check_slot(world, slot) != VARVE_OK) {
        return 0;
    }
    const varve_storage *storage = &world->storage;
    uint64_t generation = 0;
    if (slot >> VARVE_PAGE_SLOT_BITS < storage->head.page_count) {
        generation = varve_next_generation(*varve_index_record(&storage->head, slot),
                                           varve_index_page_of(&storage->index, slot)->floor);
    }
    if (generation == VARVE_NO_GENERATION) {
        varve_report(varve_world_host(world), VARVE_ERR_LIMIT,
                     "slot %" PRIu32 " is retired: it has issued its last generation", slot);
        return 0;
    }
    const varve_entity entity = varve_handle(slot, (uint32_t)generation);
    return varve_took_effect(varve_world_end(world, claim(world, entity))) ? entity : 0;
}

varve_status varve_revive(varve_world *world, varve_entity entity) {
    varve_status status = varve_world_begin(world, "revive an entity");
    if (status != VARVE_OK || (status = check_slot(world, varve_slot(entity))) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, claim(world, entity));
}
