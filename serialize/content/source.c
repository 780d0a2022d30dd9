#include "serialize/content/source.h"

static void *take(varve_memory *memory, varve_arena *arena, size_t count, size_t size) {
    return varve_arena_array(memory, arena, count, size, VARVE_PLAIN_ALIGN, "capturing content");
}

static void add_table(varve_source *source, const varve_view_table *table) {
    for (const varve_view_chunk *chunk = table->chunks; chunk < table->chunks + table->chunk_count; chunk++) {
        source->chunks[chunk->number] =
            (varve_source_rows){source->table_count, varve_view_first_row(chunk), chunk->count};
    }
    source->table_count++;
    source->entity_count += table->count;
}

static bool page_has_links(const varve_view *view, uint32_t number) {
    return view->world ? view->world->storage.index.pages[number].links != NULL
                       : varve_snapshot_page(view->saved, number)->links != NULL;
}

bool varve_source_open(varve_source *source, varve_memory *memory, varve_arena *arena) {
    const varve_view *view = &source->view;
    const varve_world *world = view->world;
    varve_view_tables tables;
    const size_t chunk_count = world ? world->storage.directory.count : view->saved->chunk_limit;
    source->resource_count = (uint32_t)varve_view_resources(view, NULL);
    if (!varve_view_list_tables(view, memory, arena, &tables) ||
        !varve_view_list_sets(view, memory, arena, &source->sets) ||
        !(source->chunks = take(memory, arena, chunk_count, sizeof *source->chunks)) ||
        !(source->resources = take(memory, arena, source->resource_count, sizeof *source->resources)) ||
        (!world && !(source->page_buffer = take(memory, arena, VARVE_PAGE_SLOTS, sizeof(varve_record))))) {
        return false;
    }
    source->tables = tables.items;
    for (size_t i = 0; i < tables.count; i++) {
        add_table(source, &tables.items[i]);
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
    const varve_layer *records = varve_snapshot_page(source->view.saved, number)->records;
    if (!records) {
        return NULL;
    }
    varve_saved_slots_read(records, sizeof(varve_record), UINT64_MAX, source->page_buffer);
    return source->page_buffer;
}

varve_source_page varve_source_page_at(const varve_source *source, uint32_t number) {
    return (varve_source_page){page_records(source, number), page_has_links(&source->view, number),
                               varve_view_floor(&source->view, number)};
}
