/* Memory statistics. They are in this layer because they cover snapshots. */
#include "core/world/commands.h"
#include "serialize/snapshot/store.h"
#include "storage/chunks.h"

static varve_table_stats measure_table(const varve_table *table) {
    const varve_rows *rows = &table->rows;
    varve_table_stats stats = {.components = varve_table_components(table),
                               .component_count = table->column_count - 1,
                               .entity_count = rows->count,
                               .chunk_count = rows->chunk_count,
                               .rows_per_chunk = rows->capacity,
                               .chunk_bytes = (size_t)varve_table_chunks_spanned(table) * rows->chunk_bytes};
    for (uint32_t column = 0; column < table->column_count; column++) {
        stats.used_bytes += (size_t)rows->count * table->columns[column].size;
    }
    return stats;
}

size_t varve_tables_measure(const varve_world *world, varve_table_stats *out, size_t capacity) {
    if (!world) {
        return 0;
    }
    const varve_table_list *list = &world->storage.tables;
    for (size_t i = 0; out && i < capacity && i < list->count; i++) {
        out[i] = measure_table(varve_table_list_read(list)[i]);
    }
    return list->count;
}

varve_world_stats varve_world_measure(const varve_world *world) {
    if (!world) {
        return (varve_world_stats){0};
    }
    const varve_storage *storage = &world->storage;
    const varve_store *store = varve_store_of(world);
    varve_world_stats stats = {.entity_count = varve_entity_count(world),
                               .component_type_count = storage->names.count,
                               .table_count = storage->tables.count,
                               .query_count = world->queries.queries.count,
                               .snapshot_count = store ? store->snapshot_count : 0,
                               .spare_bytes = varve_index_spare_bytes(&storage->index),
                               .index_bytes = varve_index_bytes(&storage->index),
                               .snapshot_bytes = store ? store->memory.bytes : 0};
    stats.total_bytes = sizeof *world + storage->memory.bytes + storage->contents.bytes +
                        varve_commands_bytes(world) + stats.snapshot_bytes;
    for (size_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        stats.spare_bytes += varve_pool_spare_bytes(&storage->chunk_pools[i]);
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        const varve_table_stats table = measure_table(varve_table_list_read(&storage->tables)[i]);
        stats.chunk_count += table.chunk_count;
        stats.chunk_bytes += table.chunk_bytes;
        stats.spare_bytes += varve_table_spare_bytes(storage->tables.items[i]);
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        stats.sparse_bytes += varve_sparse_set_bytes(storage->sparse_sets.items[i]);
        stats.component_type_count -= storage->sparse_sets.items[i]->type->is_switch;
    }
    return stats;
}
