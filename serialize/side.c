#include "serialize/side.h"

#include "core/world/hierarchy.h"

varve_side varve_side_of_world(const varve_world *world) {
    const varve_store *store = varve_store_of(world);
    return (varve_side){store ? store->base : NULL, world};
}

/* ---- The index ---- */

uint32_t varve_side_page_count(const varve_side *side) {
    if (side->world) {
        return side->world->storage.head.page_count;
    }
    return side->saved ? side->saved->page_count : 0;
}

/* NULL for a snapshot, and past the end. */
static const varve_index_page *live_page(const varve_side *side, uint32_t page_number) {
    return side->world && page_number < side->world->storage.head.page_count
               ? &side->world->storage.index.pages[page_number]
               : NULL;
}

static const varve_saved_page *saved_page(const varve_side *side, uint32_t page_number) {
    return varve_snapshot_page(page_number < varve_side_page_count(side) ? side->saved : NULL, page_number);
}

uint64_t varve_side_floor(const varve_side *side, uint32_t page_number) {
    const varve_index_page *page = live_page(side, page_number);
    return page ? page->floor : saved_page(side, page_number)->floor;
}

varve_record varve_side_record(const varve_side *side, uint32_t slot) {
    if (live_page(side, slot >> VARVE_PAGE_SLOT_BITS)) {
        return *varve_index_record(&side->world->storage.head, slot);
    }
    return varve_snapshot_record(side->world ? NULL : side->saved, slot);
}

varve_links varve_side_links(const varve_side *side, uint32_t slot) {
    if (live_page(side, slot >> VARVE_PAGE_SLOT_BITS)) {
        return *varve_links_of(&side->world->storage.index, slot);
    }
    return varve_snapshot_links(side->world ? NULL : side->saved, slot);
}

varve_entity varve_side_entity_at(const varve_side *side, uint32_t slot) {
    return side->world ? varve_entity_at(side->world, slot) : varve_snapshot_entity_at(side->saved, slot);
}

varve_entity varve_side_parent(const varve_side *side, uint32_t slot) {
    const uint32_t parent = varve_side_links(side, slot).parent;
    return parent ? varve_side_entity_at(side, parent) : 0;
}

varve_entity varve_side_previous_sibling(const varve_side *side, uint32_t slot) {
    const uint32_t previous = varve_side_links(side, slot).previous;
    return varve_side_links(side, previous).next ? varve_side_entity_at(side, previous) : 0;
}

varve_side_groups varve_sides_unshared_groups(const varve_side *side, const varve_side *other,
                                              uint32_t page_number) {
    const varve_saved_page *saved = saved_page(side, page_number);
    const varve_saved_page *other_saved = saved_page(other, page_number);
    varve_side_groups groups = {
        varve_block_difference(saved->records, other_saved->records, VARVE_RECORD_PAGING),
        varve_block_difference(saved->links, other_saved->links, VARVE_LINK_PAGING)};
    for (int i = 0; i < 2; i++) {
        const varve_index_page *page = live_page(i ? other : side, page_number);
        groups.records |= page ? page->records_dirt.unsaved : 0;
        groups.links |= page ? page->links_dirt.unsaved : 0;
    }
    return groups;
}

/* ---- Tables ---- */

static varve_side_table view_image(const varve_image *image) {
    return (varve_side_table){image, NULL, image->types, image->hash, image->column_count, image->count};
}

static varve_side_table view_table(const varve_table *table) {
    return (varve_side_table){table->saved,     table, table->types, table->hash, table->column_count,
                              table->rows.count};
}

varve_side_row varve_side_locate(const varve_side *side, varve_entity entity) {
    if (!side->world) {
        const varve_saved_row saved = varve_snapshot_locate(side->saved, entity);
        return saved.image ? (varve_side_row){view_image(saved.image), saved.row} : (varve_side_row){0};
    }
    const uint32_t location = varve_world_locate(side->world, entity);
    if (!varve_is_live(location)) {
        return (varve_side_row){0};
    }
    const varve_chunk *chunk = varve_chunk_at(&side->world->storage, location);
    const varve_table *table = varve_table_of(chunk);
    const uint32_t ordinal = (uint32_t)((size_t)(chunk->stamps - table->rows.stamps) / table->column_count);
    return (varve_side_row){view_table(table), ordinal * table->full_capacity + varve_row_at(location)};
}

varve_side_table varve_side_next_table(const varve_side *side, size_t *cursor) {
    if (!side->world) {
        return side->saved && *cursor < side->saved->image_count
                   ? view_image(side->saved->images[(*cursor)++])
                   : (varve_side_table){0};
    }
    const varve_table_list *list = &side->world->storage.tables;
    varve_table *const *tables = varve_table_list_read(list);
    while (*cursor < list->count) {
        const varve_table *table = tables[(*cursor)++];
        if (table->rows.count > 0) {
            return view_table(table);
        }
    }
    return (varve_side_table){0};
}

const char *varve_side_span(const varve_side_table *table, uint32_t column, uint32_t row, uint32_t *count) {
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

size_t varve_side_resources(const varve_side *side, varve_side_resource *out) {
    size_t count = 0;
    for (; !side->world && side->saved && count < side->saved->resource_count; count++) {
        const varve_saved_resource saved = side->saved->resources[count];
        if (out) {
            out[count] = (varve_side_resource){saved.type, saved.block->values, saved.block};
        }
    }
    for (size_t id = 0; side->world && id < side->world->resources.count; id++) {
        const varve_resource_slot *slot = &side->world->resources.items[id];
        const varve_type *type = side->world->storage.registry.items[id].type;
        if (!slot->value || varve_type_is_local(type)) {
            continue;
        }
        if (out) {
            out[count] = (varve_side_resource){
                type, slot->value,
                slot->dirt.unsaved ? NULL : varve_snapshot_resource_block(side->saved, type)};
        }
        count++;
    }
    return count;
}
