#include "serialize/content/source.h"

#include "core/world/hierarchy.h"
#include "storage/rows.h"

static bool allocate_lists(varve_source *source, varve_memory *memory, varve_arena *arena, size_t table_count,
                           size_t chunk_count, size_t resource_count) {
    static const char purpose[] = "capturing content";
    return (source->tables = varve_arena_array(memory, arena, table_count, sizeof *source->tables,
                                               VARVE_PLAIN_ALIGN, purpose)) &&
           (source->chunks = varve_arena_array(memory, arena, chunk_count, sizeof *source->chunks,
                                               VARVE_PLAIN_ALIGN, purpose)) &&
           (source->resources = varve_arena_array(memory, arena, resource_count, sizeof *source->resources,
                                                  VARVE_PLAIN_ALIGN, purpose));
}

static void add_table(varve_source *source, varve_source_table table, uint32_t capacity) {
    for (uint32_t ordinal = 0, count; (count = varve_rows_in_chunk(table.count, capacity, ordinal)) > 0;
         ordinal++) {
        const uint32_t number =
            table.table ? table.table->rows.chunks[ordinal].number : table.image->numbers[ordinal];
        source->chunks[number] = (varve_source_rows){source->table_count, ordinal * capacity, count};
    }
    source->tables[source->table_count++] = table;
    source->entity_count += table.count;
}

static bool open_world(varve_source *source, varve_memory *memory, varve_arena *arena) {
    const varve_world *world = source->world;
    const varve_storage *storage = &world->storage;
    if (!allocate_lists(source, memory, arena, storage->tables.count, storage->directory.count,
                        world->resources.count)) {
        return false;
    }
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    for (size_t i = 0; i < storage->tables.count; i++) {
        const varve_table *table = tables[i];
        if (table->rows.count > 0) {
            add_table(source,
                      (varve_source_table){table, NULL, table->types, table->column_count, table->rows.count},
                      table->full_capacity);
        }
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_source_resource resource = {storage->registry.items[id].type,
                                                world->resources.items[id].value};
        if (resource.value && !varve_type_is_local(resource.type)) {
            source->resources[source->resource_count++] = resource;
        }
    }
    source->page_count = storage->head.page_count;
    for (uint32_t number = 0; number < source->page_count; number++) {
        source->has_links |= storage->index.pages[number].links != NULL;
    }
    return true;
}

static bool open_snapshot(varve_source *source, varve_memory *memory, varve_arena *arena) {
    const varve_snapshot *snapshot = source->snapshot;
    if (!allocate_lists(source, memory, arena, snapshot->image_count, snapshot->chunk_count,
                        snapshot->resource_count) ||
        !(source->page_buffer = varve_arena_array(memory, arena, VARVE_PAGE_SLOTS, sizeof(varve_record),
                                                  VARVE_PLAIN_ALIGN, "capturing content"))) {
        return false;
    }
    for (uint32_t i = 0; i < snapshot->image_count; i++) {
        const varve_image *image = snapshot->images[i];
        add_table(source, (varve_source_table){NULL, image, image->types, image->column_count, image->count},
                  image->capacity);
    }
    for (uint32_t i = 0; i < snapshot->resource_count; i++) {
        const varve_saved_resource *saved = &snapshot->resources[i];
        source->resources[source->resource_count++] =
            (varve_source_resource){saved->type, saved->block->values};
    }
    source->page_count = snapshot->page_count;
    for (uint32_t number = 0; number < source->page_count; number++) {
        source->has_links |= snapshot->pages[number].links != NULL;
    }
    return true;
}

bool varve_source_open(varve_source *source, varve_memory *memory, varve_arena *arena) {
    return source->world ? open_world(source, memory, arena) : open_snapshot(source, memory, arena);
}

varve_source_page varve_source_page_at(const varve_source *source, uint32_t number) {
    if (source->world) {
        const varve_storage *storage = &source->world->storage;
        const varve_index_page *page = &storage->index.pages[number];
        return (varve_source_page){page->taken ? storage->head.records[number] : NULL, page->links != NULL,
                                   page->floor};
    }
    const varve_saved_page *page = &source->snapshot->pages[number];
    if (page->records) {
        const uint32_t rows = page->records->rows;
        varve_block_read(page->records, VARVE_RECORD_PAGING, 0, rows, (char *)source->page_buffer, false);
        memset(source->page_buffer + rows, 0, (VARVE_PAGE_SLOTS - rows) * sizeof(varve_record));
    }
    return (varve_source_page){page->records ? source->page_buffer : NULL, page->links != NULL, page->floor};
}

varve_record varve_source_record(const varve_source *source, uint32_t slot) {
    return source->world ? *varve_index_record(&source->world->storage.head, slot)
                         : varve_snapshot_record(source->snapshot, slot);
}

varve_links varve_source_links(const varve_source *source, uint32_t slot) {
    return source->world ? *varve_links_of(&source->world->storage.index, slot)
                         : varve_snapshot_links(source->snapshot, slot);
}

bool varve_source_is_alive(const varve_source *source, varve_entity entity) {
    return source->world ? varve_is_alive(source->world, entity)
                         : varve_snapshot_is_alive(source->snapshot, entity);
}

const char *varve_source_span(const varve_source *source, uint32_t column, varve_source_rows *rows) {
    const varve_source_table *from = &source->tables[rows->table];
    if (from->image) {
        return varve_image_span(from->image, column, rows->first, &rows->count);
    }
    const varve_row_run run = varve_table_run_at(&source->world->storage, from->table, rows->first);
    rows->count = VARVE_MIN(rows->count, run.end - run.first);
    return varve_detail_cell(run.chunk, &from->table->columns[column], run.first);
}
