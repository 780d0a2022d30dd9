#include "serialize/content/source.h"

static void *take(varve_memory *memory, varve_arena *arena, size_t count, size_t size) {
    return varve_arena_array(memory, arena, count, size, VARVE_PLAIN_ALIGN, "capturing content");
}

static void add_table(varve_source *source, varve_view_table table) {
    const uint32_t capacity = table.live ? table.live->full_capacity : table.saved->capacity;
    for (uint32_t ordinal = 0, count; (count = varve_rows_in_chunk(table.count, capacity, ordinal)) > 0;
         ordinal++) {
        const uint32_t number =
            table.live ? table.live->rows.chunks[ordinal].number : table.saved->numbers[ordinal];
        source->chunks[number] = (varve_source_rows){source->table_count, ordinal * capacity, count};
    }
    source->tables[source->table_count++] = table;
    source->entity_count += table.count;
}

static bool page_has_links(const varve_view *view, uint32_t number) {
    return view->world ? view->world->storage.index.pages[number].links != NULL
                       : view->saved->pages[number].links != NULL;
}

bool varve_source_open(varve_source *source, varve_memory *memory, varve_arena *arena) {
    const varve_view *view = &source->view;
    const varve_world *world = view->world;
    const size_t table_count = world ? world->storage.tables.count : view->saved->image_count;
    const size_t chunk_count = world ? world->storage.directory.count : view->saved->chunk_count;
    source->resource_count = (uint32_t)varve_view_resources(view, NULL);
    if (!(source->tables = take(memory, arena, table_count, sizeof *source->tables)) ||
        !(source->chunks = take(memory, arena, chunk_count, sizeof *source->chunks)) ||
        !(source->resources = take(memory, arena, source->resource_count, sizeof *source->resources)) ||
        (!world && !(source->page_buffer = take(memory, arena, VARVE_PAGE_SLOTS, sizeof(varve_record))))) {
        return false;
    }
    size_t cursor = 0;
    for (varve_view_table table; (table = varve_view_next_table(view, &cursor)).count > 0;) {
        add_table(source, table);
    }
    varve_view_resources(view, source->resources);
    source->page_count = varve_view_page_count(view);
    for (uint32_t number = 0; number < source->page_count; number++) {
        source->has_links |= page_has_links(view, number);
    }
    return true;
}

static const varve_record *page_records(const varve_source *source, uint32_t number) {
    if (source->view.world) {
        const varve_storage *storage = &source->view.world->storage;
        return storage->index.pages[number].taken ? storage->head.records[number] : NULL;
    }
    const varve_block *block = source->view.saved->pages[number].records;
    if (!block) {
        return NULL;
    }
    varve_block_read(block, VARVE_RECORD_PAGING, 0, block->rows, (char *)source->page_buffer, false);
    memset(source->page_buffer + block->rows, 0, (VARVE_PAGE_SLOTS - block->rows) * sizeof(varve_record));
    return source->page_buffer;
}

varve_source_page varve_source_page_at(const varve_source *source, uint32_t number) {
    return (varve_source_page){page_records(source, number), page_has_links(&source->view, number),
                               varve_view_floor(&source->view, number)};
}
