/* What a storage does to all of its tables, sparse sets and index at once. Each store does its own share. */
#include "storage/storage.h"

#include "storage/rows.h"

bool varve_storage_init(varve_storage *storage, const varve_world_desc *desc) {
    storage->host = (varve_host){.on_error = desc->on_error, .user = desc->user};
    storage->memory = (varve_memory){.allocator = desc->allocator, .host = &storage->host};
    storage->contents = storage->memory;
    storage->head.tick = 1;
    varve_move_plan_end(&storage->move_plan);
    storage->visit = 1;
    varve_chunk_pools_init(storage, desc->chunk_size, !desc->no_huge_pages);
    varve_index_init(storage, desc->max_slot, !desc->no_huge_pages);
    varve_directory_reset(storage);
    return varve_storage_skip_id(storage);
}

bool varve_storage_has_local_values(const varve_storage *storage) {
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        const varve_sparse_set *sparse = storage->sparse_sets.items[i];
        if (sparse->count > 0 && varve_type_is_local(sparse->type)) {
            return true;
        }
    }
    return false;
}

void varve_storage_clear_sparse(varve_storage *storage) {
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set_clear(storage, storage->sparse_sets.items[i]);
    }
}

void varve_storage_destroy_values(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table_destroy_values(storage, varve_table_list_read(&storage->tables)[i], 0);
    }
    varve_storage_clear_sparse(storage);
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table_empty(storage, storage->tables.items[i]);
    }
    varve_index_clear(&storage->index);
}

void varve_storage_discard(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        storage->tables.items[i]->doomed = true;
    }
    varve_tables_sweep(storage);
    varve_index_discard(&storage->contents, &storage->index);
    storage->head.page_count = 0;
    for (uint32_t id = (uint32_t)storage->registry.count; id-- > 0;) { /* members before their bases */
        if (storage->registry.items[id].type) {
            varve_storage_unregister(storage, id);
        }
    }
    varve_directory_reset(storage);
    for (size_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        varve_pool_discard(&storage->contents, &storage->chunk_pools[i]);
    }
    varve_dirty_discard(&storage->memory, &storage->dirty);
    varve_map_discard(&storage->memory, &storage->names);
    varve_release(&storage->memory, storage->head.ticks, storage->ticks_capacity,
                  sizeof *storage->head.ticks);
    VARVE_DISCARD(&storage->memory, &storage->sparse_sets);
    VARVE_DISCARD(&storage->memory, &storage->registry);
}

void varve_storage_release_reserved(varve_storage *storage) {
    while (storage->reserved_tables) {
        varve_table *table = storage->reserved_tables;
        storage->reserved_tables = table->next_reserved;
        varve_table_release_reserved(storage, table);
    }
    if (storage->has_parked_sparse) {
        storage->has_parked_sparse = false;
        for (size_t i = 0; i < storage->sparse_sets.count; i++) {
            varve_sparse_set_release_reserved(storage, storage->sparse_sets.items[i]);
        }
    }
}

void varve_storage_trim(varve_storage *storage, varve_storage_extent before) {
    assert(!storage->reserved_tables && !storage->has_parked_sparse);
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table_trim(storage, storage->tables.items[i]);
    }
    for (size_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        varve_pool_trim(&storage->contents, &storage->chunk_pools[i]);
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set_compact(storage,
                                 storage->sparse_sets.items[i]); /* with none parked, it moves none */
    }
    varve_slot_numbers_compact(&storage->contents, &storage->sparse_counts);
    varve_index_trim(&storage->contents, &storage->index, before.index_pages,
                     storage->index.link_pool.block_count > before.link_pages);
    varve_directory_trim(storage, before.chunk_numbers);
}

varve_status varve_storage_compact(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        if (!varve_table_reserve_shrink(storage, storage->tables.items[i])) {
            return VARVE_ERR_MEMORY;
        }
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        if (!varve_sparse_set_reserve_shrink(storage, storage->sparse_sets.items[i])) {
            return VARVE_ERR_MEMORY;
        }
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set_compact(storage, storage->sparse_sets.items[i]);
    }
    varve_slot_numbers_compact(&storage->contents, &storage->sparse_counts);
    varve_chunks_compact(storage);
    varve_index_compact(&storage->contents, &storage->index);
    storage->head.structure++;
    return VARVE_OK;
}

size_t varve_storage_count(const varve_storage *storage, varve_component component) {
    if (!varve_type_of(storage, component)) {
        return 0;
    }
    const varve_registration *registration = &storage->registry.items[component.id];
    return registration->sparse ? registration->sparse->count : varve_table_list_rows(&registration->tables);
}

varve_entity varve_storage_owner(const varve_storage *storage, const void *address) {
    varve_entity owner = varve_chunks_owner(storage, address);
    for (size_t i = 0; !owner && i < storage->sparse_sets.count; i++) {
        owner = varve_sparse_set_owner(storage->sparse_sets.items[i], address);
    }
    return owner;
}
