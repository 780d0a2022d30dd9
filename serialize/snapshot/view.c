#include "serialize/snapshot/view.h"

#include "core/world/hierarchy.h"

varve_view varve_view_of_world(const varve_world *world) {
    const varve_store *store = varve_store_of(world);
    return (varve_view){store ? store->base : NULL, world};
}

/* ---- The index ---- */

uint32_t varve_view_page_count(const varve_view *view) {
    if (view->world) {
        return view->world->storage.head.page_count;
    }
    return view->saved ? view->saved->page_count : 0;
}

/* NULL for a snapshot, and past the end. */
static const varve_index_page *live_page(const varve_view *view, uint32_t page_number) {
    return view->world && page_number < view->world->storage.head.page_count
               ? &view->world->storage.index.pages[page_number]
               : NULL;
}

static const varve_saved_page *saved_page(const varve_view *view, uint32_t page_number) {
    return varve_snapshot_page(page_number < varve_view_page_count(view) ? view->saved : NULL, page_number);
}

uint64_t varve_view_floor(const varve_view *view, uint32_t page_number) {
    const varve_index_page *page = live_page(view, page_number);
    return page ? page->floor : saved_page(view, page_number)->floor;
}

varve_record varve_view_record(const varve_view *view, uint32_t slot) {
    if (live_page(view, slot >> VARVE_PAGE_SLOT_BITS)) {
        return *varve_index_record(&view->world->storage.head, slot);
    }
    return varve_snapshot_record(view->world ? NULL : view->saved, slot);
}

varve_links varve_view_links(const varve_view *view, uint32_t slot) {
    if (live_page(view, slot >> VARVE_PAGE_SLOT_BITS)) {
        return *varve_links_of(&view->world->storage.index, slot);
    }
    return varve_snapshot_links(view->world ? NULL : view->saved, slot);
}

varve_entity varve_view_entity_at(const varve_view *view, uint32_t slot) {
    return view->world ? varve_entity_at(view->world, slot) : varve_snapshot_entity_at(view->saved, slot);
}

varve_entity varve_view_parent(const varve_view *view, uint32_t slot) {
    const uint32_t parent = varve_view_links(view, slot).parent;
    return parent ? varve_view_entity_at(view, parent) : 0;
}

varve_entity varve_view_previous_sibling(const varve_view *view, uint32_t slot) {
    const uint32_t previous = varve_view_links(view, slot).previous;
    return varve_view_links(view, previous).next ? varve_view_entity_at(view, previous) : 0;
}

varve_view_groups varve_views_unshared_groups(const varve_view *view, const varve_view *other,
                                              uint32_t page_number) {
    const varve_saved_page *saved = saved_page(view, page_number);
    const varve_saved_page *other_saved = saved_page(other, page_number);
    varve_view_groups groups = {
        varve_block_difference(saved->records, other_saved->records, VARVE_RECORD_PAGING),
        varve_block_difference(saved->links, other_saved->links, VARVE_LINK_PAGING)};
    for (int i = 0; i < 2; i++) {
        const varve_index_page *page = live_page(i ? other : view, page_number);
        groups.records |= page ? page->records_dirt.unsaved : 0;
        groups.links |= page ? page->links_dirt.unsaved : 0;
    }
    return groups;
}

/* ---- Tables ---- */

static varve_view_table view_image(const varve_image *image) {
    return (varve_view_table){image, NULL, image->types, image->hash, image->column_count, image->count};
}

static varve_view_table view_table(const varve_table *table) {
    return (varve_view_table){table->saved,     table, table->types, table->hash, table->column_count,
                              table->rows.count};
}

varve_view_row varve_view_locate(const varve_view *view, varve_entity entity) {
    if (!view->world) {
        const varve_saved_row saved = varve_snapshot_locate(view->saved, entity);
        return saved.image ? (varve_view_row){view_image(saved.image), saved.row} : (varve_view_row){0};
    }
    const uint32_t location = varve_world_locate(view->world, entity);
    if (!varve_is_live(location)) {
        return (varve_view_row){0};
    }
    const varve_chunk *chunk = varve_chunk_at(&view->world->storage, location);
    const varve_table *table = varve_table_of(chunk);
    const uint32_t ordinal = (uint32_t)((size_t)(chunk->stamps - table->rows.stamps) / table->column_count);
    return (varve_view_row){view_table(table), ordinal * table->full_capacity + varve_row_at(location)};
}

varve_view_table varve_view_next_table(const varve_view *view, size_t *cursor) {
    if (!view->world) {
        return view->saved && *cursor < view->saved->image_count
                   ? view_image(view->saved->images[(*cursor)++])
                   : (varve_view_table){0};
    }
    const varve_table_list *list = &view->world->storage.tables;
    varve_table *const *tables = varve_table_list_read(list);
    while (*cursor < list->count) {
        const varve_table *table = tables[(*cursor)++];
        if (table->rows.count > 0) {
            return view_table(table);
        }
    }
    return (varve_view_table){0};
}

const char *varve_view_span(const varve_view_table *table, uint32_t column, uint32_t row, uint32_t *count) {
    const varve_table *live = table->live;
    if (!live) {
        return varve_image_span(table->saved, column, row, count);
    }
    *count = VARVE_MIN(*count, live->full_capacity - row % live->full_capacity);
    return varve_table_cell(live, &live->columns[column], row);
}

static uint64_t unsaved_pages(const varve_table *live, uint32_t ordinal, uint32_t column) {
    const varve_stamp *stamps = live ? live->rows.stamps + (size_t)ordinal * live->column_count : NULL;
    return stamps ? stamps[0].unsaved | stamps[column].unsaved : 0;
}

bool varve_unshared_next(varve_unshared_runs *runs) {
    const varve_image *image = runs->table->saved, *other = runs->other->saved;
    const uint32_t count = VARVE_MIN(runs->table->count, runs->other->count);
    if (!image || !other || image->capacity != other->capacity || image->page_shift != other->page_shift) {
        runs->end = count;
        return runs->next_ordinal++ == 0;
    }
    for (;;) {
        const uint32_t current = runs->next_ordinal - 1;
        if (runs->pages && varve_take_page_run(&runs->pages, image->page_shift,
                                               varve_rows_in_chunk(count, image->capacity, current),
                                               &runs->first, &runs->end)) {
            runs->first += current * image->capacity;
            runs->end += current * image->capacity;
            return true;
        }
        const uint32_t ordinal = runs->next_ordinal++;
        if (varve_rows_in_chunk(count, image->capacity, ordinal) == 0) {
            return false;
        }
        runs->pages = varve_block_difference(varve_image_block(image, ordinal, runs->column),
                                             varve_image_block(other, ordinal, runs->column),
                                             varve_image_paging(image, runs->column)) |
                      unsaved_pages(runs->table->live, ordinal, runs->column) |
                      unsaved_pages(runs->other->live, ordinal, runs->column);
    }
}

/* ---- Resources ---- */

size_t varve_view_resources(const varve_view *view, varve_view_resource *out) {
    size_t count = 0;
    for (; !view->world && view->saved && count < view->saved->resource_count; count++) {
        const varve_saved_resource saved = view->saved->resources[count];
        if (out) {
            out[count] = (varve_view_resource){saved.type, saved.block->values, saved.block};
        }
    }
    for (size_t id = 0; view->world && id < view->world->resources.count; id++) {
        const varve_resource_slot *slot = &view->world->resources.items[id];
        const varve_type *type = view->world->storage.registry.items[id].type;
        if (!slot->value || varve_type_is_local(type)) {
            continue;
        }
        if (out) {
            out[count] = (varve_view_resource){
                type, slot->value,
                slot->dirt.unsaved ? NULL : varve_snapshot_resource_block(view->saved, type)};
        }
        count++;
    }
    return count;
}
