#include "serialize/snapshot/view.h"

#include "core/links/hierarchy.h"
#include "serialize/snapshot/part.h"
#include "serialize/snapshot/site.h"

#include <stdlib.h>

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

/* The layer may be NULL. */
static const void *saved_group(const varve_layer *layer, uint32_t first, size_t size, char *buffer) {
    const uint32_t row = first % VARVE_PAGE_SLOTS, rows = varve_layer_rows(layer);
    uint32_t done = 0;
    for (uint32_t count; done < VARVE_SLOT_GROUP_SIZE && row + done < rows; done += count) {
        count = VARVE_SLOT_GROUP_SIZE - done;
        const char *slots = varve_layer_span(layer, 0, row + done, &count);
        if (count == VARVE_SLOT_GROUP_SIZE) {
            return slots;
        }
        memcpy(buffer + done * size, slots, count * size);
    }
    memset(buffer + done * size, 0, (VARVE_SLOT_GROUP_SIZE - done) * size);
    return buffer;
}

const varve_record *varve_view_record_group(const varve_view *view, uint32_t first,
                                            varve_record buffer[VARVE_SLOT_GROUP_SIZE]) {
    assert(first % VARVE_SLOT_GROUP_SIZE == 0);
    if (live_page(view, first >> VARVE_PAGE_SLOT_BITS)) {
        return varve_index_record(&view->world->storage.head, first);
    }
    return saved_group(saved_page(view, first >> VARVE_PAGE_SLOT_BITS)->records, first, sizeof *buffer,
                       (char *)buffer);
}

const varve_links *varve_view_link_group(const varve_view *view, uint32_t first,
                                         varve_links buffer[VARVE_SLOT_GROUP_SIZE]) {
    assert(first % VARVE_SLOT_GROUP_SIZE == 0);
    const varve_index_page *page = live_page(view, first >> VARVE_PAGE_SLOT_BITS);
    if (page && page->links) {
        return page->links + first % VARVE_PAGE_SLOTS;
    }
    return saved_group(page ? NULL : saved_page(view, first >> VARVE_PAGE_SLOT_BITS)->links, first,
                       sizeof *buffer, (char *)buffer);
}

varve_view_groups varve_views_unshared_groups(const varve_view *view, const varve_view *other,
                                              uint32_t page_number) {
    const varve_saved_page *saved = saved_page(view, page_number);
    const varve_saved_page *other_saved = saved_page(other, page_number);
    varve_view_groups groups = {varve_layers_unshared_pages(saved->records, other_saved->records),
                                varve_layers_unshared_pages(saved->links, other_saved->links)};
    const varve_index_page *page = live_page(view->world ? view : other, page_number);
    groups.records |= page ? page->records_dirty.snapshot : 0;
    groups.links |= page ? page->links_dirty.snapshot : 0;
    return groups;
}

/* ---- Chunks ---- */

varve_view_chunk varve_view_chunk_at(const varve_view *view, uint32_t number) {
    const varve_layer *saved = varve_snapshot_chunk(view->saved, number);
    varve_view_chunk chunk = {.snapshot = view->saved, .saved = saved, .number = number};
    chunk.count = view->world ? varve_live_row_count(&view->world->storage, number) : varve_layer_rows(saved);
    if (chunk.count == 0) {
        return (varve_view_chunk){0};
    }
    chunk.live = view->world ? &view->world->storage.head.chunks[number] : NULL;
    chunk.archetype = chunk.live ? varve_table_of(chunk.live)->archetype : varve_layer_archetype(saved);
    chunk.ordinal = chunk.live ? chunk.live->ordinal : saved->ordinal;
    chunk.column_count = chunk.archetype->layout.column_count;
    return chunk;
}

varve_view_row varve_view_locate(const varve_view *view, varve_entity entity) {
    const uint32_t location =
        view->world ? varve_world_locate(view->world, entity) : varve_snapshot_locate(view->saved, entity);
    return (varve_view_row){varve_view_chunk_at(view, location >> VARVE_ROW_BITS), varve_row_at(location)};
}

const char *varve_view_span(const varve_view_chunk *chunk, uint32_t column, uint32_t row, uint32_t *count) {
    if (!chunk->live) {
        return varve_snapshot_span(chunk->snapshot, chunk->saved, column, row, count);
    }
    *count = VARVE_MIN(*count, chunk->count - row);
    return varve_detail_cell(chunk->live, &varve_table_of(chunk->live)->columns[column], row);
}

void varve_chunks_unshared_rows(const varve_view_chunk *chunk, const varve_view_chunk *other, uint32_t column,
                                uint32_t limit, varve_row_set *rows) {
    varve_row_set_init(rows, limit);
    if (chunk->number != other->number || chunk->archetype != other->archetype ||
        !varve_layers_are_related(chunk->saved, other->saved)) {
        varve_row_set_add(rows, 0, limit);
        return;
    }
    varve_row_set_add(rows, VARVE_MIN(chunk->count, other->count), limit);
    varve_layers_add_unshared(chunk->saved, other->saved, column, rows);
    const varve_view_chunk *world = chunk->live ? chunk : other;
    if (world->live) {
        varve_row_set_add(rows, world->saved->row_count, limit);
        varve_dirty_vacated_rows(world->live, rows);
    }
    if (world->live && column > 0 && world->archetype->layout.columns[column].size > 0) {
        varve_row_set_add_pages(rows, world->live->stamps[column].dirty.snapshot, world->live->page_shift);
    }
}

/* ---- Numbers that two views may not share ---- */

typedef struct number_walk {
    const varve_dirty_set *dirty; /* of the view that is a world, or NULL */
    varve_number_visitor *visit;
    void *user;
} number_walk;

static bool visit_unless_dirty(uint64_t number, const varve_node *leaf, const varve_node *other, void *user) {
    const number_walk *walk = user;
    (void)leaf, (void)other;
    return (walk->dirty && varve_dirty_set_has(walk->dirty, VARVE_FOR_SNAPSHOT, (uint32_t)number)) ||
           walk->visit((uint32_t)number, walk->user);
}

bool varve_views_each_unshared(const varve_view *view, const varve_view *other, varve_part_id part,
                               varve_number_visitor *visit, void *user) {
    const varve_world *world = view->world ? view->world : other->world;
    number_walk walk = {NULL, visit, user};
    assert(part != VARVE_PART_BOXES && !(view->world && other->world));
    if (world) {
        walk.dirty = part == VARVE_PART_CHUNKS ? &world->storage.dirty.chunks : &world->storage.dirty.pages;
        VARVE_FOR_EACH_DIRTY(number, walk.dirty, VARVE_FOR_SNAPSHOT) {
            if (!visit(number, user)) {
                return false;
            }
        }
    }
    return varve_trees_compare(varve_snapshot_tree(view->saved, part),
                               varve_snapshot_tree(other->saved, part), visit_unless_dirty, &walk);
}

/* ---- Tables ---- */

typedef struct listing {
    const varve_view *view;
    varve_view_chunk *chunks; /* NULL while they are only counted */
    size_t count;
} listing;

static bool list_chunk(uint32_t number, void *user) {
    listing *list = user;
    if (list->chunks) {
        list->chunks[list->count] = varve_view_chunk_at(list->view, number);
    }
    list->count += !list->chunks || list->chunks[list->count].count > 0;
    return true;
}

static int compare_chunks(const void *left, const void *right) {
    const varve_view_chunk *a = left, *b = right;
    const int order = varve_archetype_order(a->archetype, b->archetype);
    return order != 0 ? order : (a->ordinal > b->ordinal) - (a->ordinal < b->ordinal);
}

bool varve_view_list_unshared(const varve_view *view, const varve_view *other, varve_memory *memory,
                              varve_arena *arena, varve_view_tables *tables) {
    static const char purpose[] = "a list of chunks";
    listing list = {.view = view};
    varve_views_each_unshared(view, other, VARVE_PART_CHUNKS, list_chunk, &list);
    *tables = (varve_view_tables){
        varve_arena_array(memory, arena, list.count, sizeof *tables->items, VARVE_PLAIN_ALIGN, purpose), 0};
    if (!tables->items || !(list.chunks = varve_arena_array(memory, arena, list.count, sizeof *list.chunks,
                                                            VARVE_PLAIN_ALIGN, purpose))) {
        return false;
    }
    list.count = 0;
    varve_views_each_unshared(view, other, VARVE_PART_CHUNKS, list_chunk, &list);
    qsort(list.chunks, list.count, sizeof *list.chunks, compare_chunks);
    for (const varve_view_chunk *chunk = list.chunks; chunk < list.chunks + list.count; chunk++) {
        if (chunk == list.chunks || varve_archetype_order(chunk[-1].archetype, chunk->archetype) != 0) {
            tables->items[tables->count++] =
                (varve_view_table){.archetype = chunk->archetype, .chunks = chunk};
        }
        tables->items[tables->count - 1].chunk_count++;
        tables->items[tables->count - 1].count += chunk->count;
    }
    return true;
}

bool varve_view_list_tables(const varve_view *view, varve_memory *memory, varve_arena *arena,
                            varve_view_tables *tables) {
    return varve_view_list_unshared(view, &(varve_view){0}, memory, arena, tables);
}
