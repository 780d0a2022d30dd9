/* The entity index, as a part of a snapshot: for each page, a stack of layers for its records and one for its
 * links. Either reaches only as far as slots have ever been written. */
#include "serialize/snapshot/restore.h"
#include "storage/base/require.h"
#include "storage/link_ticks.h"

_Static_assert(offsetof(varve_saved_page, records) == sizeof(varve_node), "a page's layers are its children");

static const varve_saved_column record_column = {.size = sizeof(varve_record)};
static const varve_saved_column link_column = {.size = sizeof(varve_links)};
static const varve_row_layout record_layout = {&record_column,        1,    sizeof(varve_record), 8,
                                               VARVE_SLOT_GROUP_BITS, false};
static const varve_row_layout link_layout = {&link_column,          1,    sizeof(varve_links), 8,
                                             VARVE_SLOT_GROUP_BITS, false};

/* NULL if the page has none of its own. */
static varve_record *records_of(const varve_storage *storage, uint32_t number) {
    return storage->index.pages[number].taken ? storage->head.records[number] : NULL;
}

/* ---- Saving ---- */

static bool save_slots(const varve_draft *draft, const varve_row_layout *layout, void *slots, uint64_t groups,
                       uint32_t number, varve_layer **layer) {
    varve_snapshot_stats *stats = &draft->snapshot->stats;
    const uint32_t old_count = varve_layer_rows(*layer);
    const uint32_t written = groups ? (varve_highest_bit(groups) + 1) << VARVE_SLOT_GROUP_BITS : 0;
    const uint32_t count = slots ? VARVE_MAX(old_count, written) : 0;
    stats->data_bytes += (size_t)count * layout->row_bytes - (size_t)old_count * layout->row_bytes;
    if (count == 0) {
        *layer = NULL;
        return true;
    }
    varve_row_set added;
    varve_row_set_init(&added, count);
    varve_row_set_add(&added, old_count, count);
    varve_stamp stamp = {.dirty.snapshot = groups & varve_pages_of(old_count, VARVE_SLOT_GROUP_BITS)};
    const varve_live_rows live = {.layout = layout,
                                  .chunk = &(varve_chunk){.block = slots, .stamps = &stamp, .span = 1},
                                  .columns = &(varve_column_layout){.size = layout->row_bytes},
                                  .moved = &added};
    *layer = varve_layer_save(draft->store, &live, *layer, number, &stats->copied_bytes);
    return *layer != NULL;
}

bool varve_draft_put_page(const varve_draft *draft, uint32_t number, const varve_index_page *page,
                          varve_record *records) {
    const varve_saved_page *old = varve_snapshot_page(draft->base, number);
    varve_saved_page *saved = (varve_saved_page *)varve_store_allocate(draft->store, sizeof *saved);
    if (!saved) {
        return false;
    }
    *saved = (varve_saved_page){saved->node, old->records, old->links, page->floor, page->issued, page->full};
    saved->node.child_count = 2;
    return varve_tree_set(draft->store, &draft->snapshot->trees[VARVE_PART_INDEX], number, &saved->node) &&
           save_slots(draft, &record_layout, records, page->records_dirty.snapshot, number,
                      &saved->records) &&
           save_slots(draft, &link_layout, page->links, page->links_dirty.snapshot, number, &saved->links);
}

bool varve_draft_save_page(const varve_draft *draft, uint32_t number) {
    const varve_storage *storage = &draft->world->storage;
    return varve_draft_put_page(draft, number, &storage->index.pages[number], records_of(storage, number));
}

static bool save(const varve_draft *draft) {
    VARVE_FOR_EACH_DIRTY(number, &draft->world->storage.dirty.pages, VARVE_FOR_SNAPSHOT) {
        if (!varve_draft_save_page(draft, number)) {
            return false;
        }
    }
    return true;
}

static void mark_saved(varve_world *world) {
    varve_storage *storage = &world->storage;
    VARVE_FOR_EACH_DIRTY(number, &storage->dirty.pages, VARVE_FOR_SNAPSHOT) {
        varve_index_page *page = &storage->index.pages[number];
        page->records_dirty.snapshot = page->links_dirty.snapshot = 0;
    }
    varve_dirty_set_clear(&storage->dirty.pages, VARVE_FOR_SNAPSHOT);
}

/* ---- Comparing ---- */

static bool rebase_page(uint64_t number, const varve_node *leaf, const varve_node *next_leaf, void *user) {
    varve_storage *storage = user;
    const varve_saved_page *old = varve_saved_page_of(leaf), *next = varve_saved_page_of(next_leaf);
    varve_index_page *page = &storage->index.pages[number];
    page->records_dirty.snapshot |= varve_layers_unshared_pages(old->records, next->records);
    page->links_dirty.snapshot |= varve_layers_unshared_pages(old->links, next->links);
    varve_dirty_set_add(&storage->dirty.pages, VARVE_FOR_SNAPSHOT, (uint32_t)number);
    return true;
}

static void rebase(varve_world *world, const varve_node *tree, const varve_node *next) {
    varve_trees_compare(tree, next, rebase_page, &world->storage);
}

static bool are_as_saved(const char *slots, const varve_layer *layer, size_t size, uint64_t groups) {
    const size_t bytes = size * VARVE_SLOT_GROUP_SIZE;
    for (groups = slots || layer ? groups : 0; groups; groups &= groups - 1) {
        const uint32_t first = varve_lowest_bit(groups) << VARVE_SLOT_GROUP_BITS;
        const char *live = slots ? slots + first * size : NULL;
        const char *saved = first < varve_layer_rows(layer) ? varve_layer_value(layer, 0, first) : NULL;
        if (live && saved ? memcmp(live, saved, bytes) != 0
                          : (live || saved) && !varve_is_all_zero(live ? live : saved, bytes)) {
            return false;
        }
    }
    return true;
}

static VARVE_COLD const char *check(const varve_world *world, const varve_snapshot *base,
                                    const varve_type **type) {
    const varve_storage *storage = &world->storage;
    (void)type;
    for (uint32_t number = 0; number < storage->head.page_count; number++) {
        const varve_index_page *page = &storage->index.pages[number];
        const varve_saved_page *saved = varve_snapshot_page(base, number);
        VARVE_REQUIRE(page->floor == saved->floor ||
                      varve_dirty_set_has(&storage->dirty.pages, VARVE_FOR_SNAPSHOT, number));
        VARVE_REQUIRE(are_as_saved((const char *)records_of(storage, number), saved->records,
                                   sizeof(varve_record), ~page->records_dirty.snapshot));
        VARVE_REQUIRE(are_as_saved((const char *)page->links, saved->links, sizeof(varve_links),
                                   ~page->links_dirty.snapshot));
    }
    return NULL;
}

/* ---- Restoring ---- */

/* Another world's snapshot has nothing in common with the world, so every page of it is dirty. */
static void mark_foreign_pages(const varve_restore *restore) {
    rebase(restore->world, NULL, restore->snapshot->trees[VARVE_PART_INDEX]);
}

static bool reserve(varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    if (!varve_index_extend(&storage->contents, &storage->index, restore->snapshot->page_count)) {
        return false;
    }
    if (restore->is_foreign) {
        mark_foreign_pages(restore);
    }
    VARVE_FOR_EACH_DIRTY(number, &storage->dirty.pages, VARVE_FOR_SNAPSHOT) {
        const varve_saved_page *saved = varve_snapshot_page(restore->snapshot, number);
        if ((saved->records && !varve_index_open_records(&storage->contents, &storage->index, number)) ||
            (saved->links && !varve_index_open_links(&storage->contents, &storage->index, number))) {
            return false;
        }
    }
    return true;
}

static void commit_page(varve_storage *storage, uint32_t number, const varve_saved_page *saved) {
    varve_index *index = &storage->index;
    varve_index_page *page = &index->pages[number];
    const uint64_t records = page->records_dirty.snapshot, links = page->links_dirty.snapshot;
    if (records && page->taken) {
        varve_saved_slots_read(saved->records, sizeof(varve_record), records, records_of(storage, number));
        varve_index_mark_records(index, page, records);
    }
    if (links && page->links) {
        varve_saved_slots_read(saved->links, sizeof(varve_links), links, page->links);
        varve_index_mark_links(index, page, links);
        varve_index_stamp_links(index, number, links);
    }
    page->issued = VARVE_MAX(page->issued, saved->issued);
    varve_index_set_floor(index, number, saved->floor);
    if (records) {
        varve_index_rebuild_bitmap(index, number, records, saved->full);
    }
}

static void point_records_at_rows(varve_storage *storage, uint32_t number) {
    const uint32_t count = varve_live_row_count(storage, number);
    for (uint32_t row = 0; row < count; row++) {
        varve_index_place(&storage->head, &storage->index,
                          varve_slot(varve_chunk_entities(&storage->head.chunks[number])[row]),
                          number << VARVE_ROW_BITS | row);
    }
}

static void commit(varve_restore *restore) {
    varve_storage *storage = &restore->world->storage;
    VARVE_FOR_EACH_DIRTY(number, &storage->dirty.pages, VARVE_FOR_SNAPSHOT) {
        commit_page(storage, number, varve_snapshot_page(restore->snapshot, number));
    }
    storage->index.count = (uint32_t)restore->snapshot->stats.entity_count;
    for (uint32_t number = 1; restore->is_foreign && number < storage->directory.count; number++) {
        point_records_at_rows(storage, number);
    }
}

const varve_part varve_index_part = {.save = save,
                                     .mark_saved = mark_saved,
                                     .rebase = rebase,
                                     .check = check,
                                     .reserve = reserve,
                                     .commit = commit};
