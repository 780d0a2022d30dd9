#include "serialize/snapshot/restore.h"

#include "storage/rows.h"

static void stamp_pages(varve_storage *storage, const varve_chunk *chunk, const varve_column_layout *column,
                        uint32_t rows, uint64_t written, uint64_t moved) {
    varve_stamp *stamp = &chunk->stamps[column->index];
    stamp->written = storage->head.ticks[column->id].run_written = storage->head.tick;
    for (uint32_t first, end;
         column->tracks_rows && varve_take_page_run(&written, chunk->page_shift, rows, &first, &end);) {
        varve_detail_stamp_rows(chunk, column, first, end, storage->head.tick);
    }
    for (uint32_t first, end; varve_take_page_run(&moved, chunk->page_shift, rows, &first, &end);) {
        varve_stamp_added(storage, chunk, column, first, end);
    }
}

static void copy_pages(const varve_restore *restore, const varve_restore_job *job, const varve_chunk *chunk,
                       uint32_t column, uint32_t rows, uint64_t pages) {
    const varve_column_layout *layout = &job->table->columns[column];
    for (uint32_t first, end; varve_take_page_run(&pages, chunk->page_shift, rows, &first, &end);) {
        if (!restore->is_foreign) {
            varve_block_read(varve_image_block(job->image, chunk->ordinal, column),
                             varve_image_paging(job->image, column), first, end,
                             varve_detail_cell(chunk, layout, first), restore->streams);
            continue;
        }
        for (uint32_t count; first < end; first += count) {
            count = end - first;
            const char *from = varve_image_span(job->image, column,
                                                chunk->ordinal * job->table->full_capacity + first, &count);
            varve_copy_bytes(varve_detail_cell(chunk, layout, first), from, (size_t)count * layout->size,
                             restore->streams);
        }
    }
}

VARVE_ALWAYS_INLINE void prefetch_column(const varve_restore *restore, const varve_restore_job *job,
                                         uint32_t ordinal, uint32_t column) {
    if (!restore->is_foreign && ordinal < job->image->chunk_count) {
        varve_block_prefetch_read(varve_image_block(job->image, ordinal, column),
                                  varve_image_paging(job->image, column),
                                  varve_restore_pages(restore, job->table, ordinal, column));
    }
}

static void commit_column(const varve_restore *restore, const varve_restore_job *job, uint32_t ordinal,
                          uint32_t column) {
    varve_storage *storage = &restore->world->storage;
    const varve_table *table = job->table;
    varve_stamp *stamp = &table->rows.stamps[(size_t)ordinal * table->column_count + column];
    const uint64_t moved = varve_restore_pages(restore, table, ordinal, 0);
    const uint64_t pages = moved | stamp->unsaved;
    if (pages == 0) {
        return;
    }
    const varve_chunk *chunk = varve_table_chunk_at(storage, table, ordinal);
    const uint32_t rows = varve_table_chunk_rows(table, ordinal);
    if (column == 0 || (table->columns[column].size > 0 && !table->types[column]->owns)) {
        copy_pages(restore, job, chunk, column, rows, pages);
    }
    if (column == 0) {
        varve_table_stamp_removed(storage, table);
    } else if (pages & varve_pages_of(rows, table->page_shift)) {
        stamp_pages(storage, chunk, &table->columns[column], rows, pages, moved);
    }
    stamp->unhashed |= pages;
    stamp->unsaved = restore->is_foreign ? UINT64_MAX : 0;
}

/* Returns whether the table's chunks have the numbers that the saved index knows them by. */
static bool commit_table(const varve_restore *restore, const varve_restore_job *job) {
    varve_storage *storage = &restore->world->storage;
    varve_table *table = job->table;
    if (!job->image) {
        varve_table_empty(storage, table);
        return true;
    }
    if (job->count < table->rows.count) {
        varve_table_stamp_removed(storage, table);
    }
    varve_table_resize(storage, table, job->count);
    for (uint32_t first = 0, end; first < table->rows.chunk_count; first = end) {
        end = varve_table_block_end(table, first, table->rows.chunk_count);
        /* Backwards, since the mask of column 0 counts for all. */
        for (uint32_t column = table->column_count; column-- > 0;) {
            for (uint32_t ordinal = first; ordinal < end; ordinal++) {
                prefetch_column(restore, job, ordinal + 1, column);
                commit_column(restore, job, ordinal, column);
            }
        }
    }
    bool numbered = true;
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        numbered &= restore->is_foreign || table->rows.chunks[ordinal].number == job->image->numbers[ordinal];
    }
    return numbered;
}

static void renumber_chunks(varve_storage *storage) {
    varve_directory_wipe(storage);
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
            table->rows.chunks[ordinal].number = table->saved ? table->saved->numbers[ordinal] : 0;
        }
        varve_table_bind(storage, table);
    }
    varve_directory_finish(storage);
}

/* Returns the groups that it wrote. */
static uint64_t commit_slots(const varve_restore *restore, char *slots, varve_dirt *dirt,
                             const varve_block *block, varve_paging paging) {
    const uint64_t groups = restore->is_foreign ? UINT64_MAX : dirt->unsaved;
    uint64_t left = slots ? groups : 0;
    for (uint32_t first, end; varve_take_page_run(&left, paging.shift, VARVE_PAGE_SLOTS, &first, &end);) {
        const uint32_t saved_end = VARVE_MAX(first, VARVE_MIN(end, block ? block->rows : 0));
        varve_block_read(block, paging, first, saved_end, slots + first * paging.size, restore->streams);
        if (saved_end < end) {
            memset(slots + saved_end * paging.size, 0, (end - saved_end) * paging.size);
        }
    }
    dirt->unhashed |= groups;
    dirt->unsaved = restore->is_foreign && block ? varve_pages_of(block->rows, paging.shift) : 0;
    return groups;
}

static void commit_index(const varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    varve_index *index = &storage->index;
    for (uint32_t number = 0; number < storage->head.page_count; number++) {
        const varve_saved_page *saved = varve_snapshot_page(restore->snapshot, number);
        varve_index_page *page = &index->pages[number];
        if (number + 1 < storage->head.page_count) {
            varve_block_prefetch_read(varve_snapshot_page(restore->snapshot, number + 1)->records,
                                      VARVE_RECORD_PAGING, page[1].records_dirt.unsaved);
        }
        const uint64_t groups =
            commit_slots(restore, page->taken ? (char *)storage->head.records[number] : NULL,
                         &page->records_dirt, saved->records, VARVE_RECORD_PAGING);
        const uint64_t link_groups =
            commit_slots(restore, (char *)page->links, &page->links_dirt, saved->links, VARVE_LINK_PAGING);
        varve_index_stamp_links(index, number, link_groups, groups);
        page->issued = VARVE_MAX(page->issued, saved->issued);
        varve_index_set_floor(index, number, saved->floor);
        if (groups) {
            varve_index_recount(index, number, groups, saved->full);
        }
    }
    index->count = (uint32_t)restore->snapshot->stats.entity_count;
}

static void point_records_at_rows(varve_storage *storage, const varve_table *table) {
    for (uint32_t ordinal = 0; ordinal < table->rows.chunk_count; ordinal++) {
        const varve_entity *entities = varve_chunk_entities(varve_table_chunk_at(storage, table, ordinal));
        const uint32_t location = table->rows.chunks[ordinal].number << VARVE_ROW_BITS;
        for (uint32_t row = 0, count = varve_table_chunk_rows(table, ordinal); row < count; row++) {
            varve_index_place(&storage->head, &storage->index, varve_slot(entities[row]), location + row);
        }
    }
}

static void commit_resources(const varve_restore *restore) {
    for (size_t i = 0; i < restore->resource_count; i++) {
        const varve_restore_resource *resource = &restore->resources[i];
        if (resource->block || !resource->saved) {
            varve_resources_install(restore->world, resource->type, resource->block);
        }
        if (resource->block && resource->saved) {
            memcpy(resource->block, resource->saved->values, resource->type->desc.size);
        } else if (resource->saved) {
            varve_resources_overwrite(restore->world, resource->type, resource->saved->values);
        }
        restore->world->resources.items[resource->type->id].dirt.unsaved =
            restore->is_foreign ? UINT64_MAX : 0;
    }
}

void varve_restore_commit(const varve_restore *restore) {
    varve_world *world = restore->world;
    varve_storage *storage = &world->storage;
    varve_restore_record_departures(restore);
    varve_restore_destroy_owned(restore);
    commit_resources(restore);
    bool numbered = true;
    for (size_t i = 0; i < restore->job_count; i++) {
        numbered &= commit_table(restore, &restore->jobs[i]);
    }
    varve_restore_place_copies(restore);
    if (!numbered) {
        renumber_chunks(storage);
    }
    commit_index(restore);
    for (size_t i = 0; restore->is_foreign && i < restore->job_count; i++) {
        point_records_at_rows(storage, restore->jobs[i].table);
    }
    varve_stream_finish();
    varve_world_move_epoch(world);
}
