/* Exchanging the entities of two storages. */
#include "storage/rows.h"
#include "storage/shortcuts.h"

static varve_table *twin_of(const varve_storage *storage, const varve_table *table) {
    return varve_table_find(storage, varve_table_components(table), table->column_count - 1);
}

bool varve_storage_reserve_swap(varve_storage *storage, const varve_storage *other) {
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        if (!varve_sparse_set_reserve_swap(storage, storage->sparse_sets.items[i],
                                           other->sparse_sets.items[i])) {
            return false;
        }
    }
    return varve_index_extend(&storage->contents, &storage->index, other->head.page_count) &&
           varve_dirty_set_reserve(&storage->memory, &storage->dirty.chunks, other->directory.count);
}

/* Frees the chunk of each empty table, which may have no twin to go to, and stamps what is leaving. */
static void prepare_swap(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        if (table->rows.count == 0) {
            varve_table_release_chunks(storage, table);
        } else {
            varve_table_stamp_removed(storage, table);
            varve_table_forget_hashes(storage, table);
        }
        for (uint32_t ordinal = 0; ordinal < table->rows.held_count; ordinal++) {
            varve_detail_touch(&storage->head, table->rows.chunks[ordinal].number);
        }
    }
}

static void finish_swap(varve_storage *storage) {
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        varve_table_lay_out(table, table->rows.capacity, NULL);
        varve_table_bind(storage, table);
        varve_table_stamp_arrived(storage, table);
    }
    storage->head.structure++;
}

static void swap_slabs(varve_pool *pool, varve_pool *other) {
    VARVE_EXCHANGE(varve_pool, *pool, *other);
    VARVE_EXCHANGE(bool, pool->huge_pages, other->huge_pages);
}

void varve_storage_swap(varve_storage *storage, varve_storage *other) {
    assert(storage->sparse_sets.count == other->sparse_sets.count &&
           storage->head.page_count == other->head.page_count);
    prepare_swap(storage);
    prepare_swap(other);
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *twin = twin_of(other, storage->tables.items[i]);
        assert(twin || storage->tables.items[i]->rows.count == 0);
        if (twin) {
            VARVE_EXCHANGE(varve_rows, storage->tables.items[i]->rows, twin->rows);
        }
    }
    for (size_t i = 0; i < storage->sparse_sets.count; i++) {
        varve_sparse_set_swap(storage, storage->sparse_sets.items[i], other, other->sparse_sets.items[i]);
    }
    VARVE_EXCHANGE(varve_slot_numbers, storage->sparse_counts, other->sparse_counts);
    VARVE_EXCHANGE(uint64_t, storage->hashes.sparse, other->hashes.sparse);
    varve_index_swap(&storage->index, &other->index);
    VARVE_EXCHANGE(varve_chunk *, storage->head.chunks, other->head.chunks);
    varve_shortcuts_swap(storage, other);
    VARVE_EXCHANGE(varve_directory, storage->directory, other->directory);
    for (size_t i = 0; i < VARVE_CHUNK_POOLS; i++) {
        swap_slabs(&storage->chunk_pools[i], &other->chunk_pools[i]);
    }
    VARVE_EXCHANGE(size_t, storage->contents.bytes, other->contents.bytes);
    finish_swap(storage);
    finish_swap(other);
}
