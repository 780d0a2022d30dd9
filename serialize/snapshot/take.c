/* Taking a snapshot. It is built aside, and only then becomes the base that the world's masks start again
 * from. */
#include "serialize/snapshot/snapshot.h"

#include <string.h>

static bool is_saved(const varve_world *world, uint32_t id) {
    return world->resources.items[id].value && !varve_type_is_local(world->storage.registry.items[id].type);
}

/* ---- Checks ---- */

static varve_status check_copyable(varve_world *world, const varve_type *type) {
    if (varve_type_is_move_only(type)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "cannot take a snapshot: component '%s' has a destroy hook and no copy hook",
                          type->desc.name);
    }
    return VARVE_OK;
}

static varve_status verify_block(varve_world *world, const varve_block *block, varve_paging paging,
                                 const char *values, uint64_t clean) {
    for (uint32_t first, end;
         block && varve_take_page_run(&clean, paging.shift, block->rows, &first, &end);) {
        for (uint32_t row = first, piece_end; row < end; row = piece_end) {
            piece_end = varve_block_piece_end(block, paging, row, end);
            if (!varve_values_agree(paging.type, values + row * paging.size,
                                    varve_block_row(block, paging, row), piece_end - row, true)) {
                return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                                  "component '%s' was written without a stamp, through a const pointer or "
                                  "one kept past a mark, snapshot or checksum",
                                  paging.type->desc.name);
            }
        }
    }
    return VARVE_OK;
}

static varve_status check_table(varve_world *world, const varve_table *table, bool verify) {
    varve_status status = VARVE_OK;
    for (uint32_t column = 1; status == VARVE_OK && column < table->column_count; column++) {
        status = check_copyable(world, table->types[column]);
        for (uint32_t ordinal = 0;
             status == VARVE_OK && verify && table->saved && ordinal < table->rows.chunk_count; ordinal++) {
            const varve_chunk *chunk = varve_table_chunk_at(&world->storage, table, ordinal);
            status = verify_block(world, varve_image_block(table->saved, ordinal, column),
                                  varve_image_paging(table->saved, column),
                                  varve_detail_cell(chunk, &table->columns[column], 0),
                                  ~(chunk->stamps[0].unsaved | chunk->stamps[column].unsaved));
        }
    }
    return status;
}

/* ---- Building ---- */

typedef struct builder {
    varve_world *world;
    varve_store *store;
    varve_snapshot *snapshot;
    const varve_snapshot *base; /* NULL to share nothing */
    bool verify;
} builder;

static varve_snapshot *allocate_snapshot(varve_store *store) {
    const varve_world *world = store->world;
    const varve_storage *storage = &world->storage;
    size_t images = 0, resources = 0;
    for (size_t i = 0; i < storage->tables.count; i++) {
        images += storage->tables.items[i]->rows.count > 0;
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        resources += is_saved(world, id);
    }
    const size_t pages = storage->head.page_count, chunks = storage->directory.count;
    varve_snapshot *snapshot = varve_store_allocate(
        store,
        sizeof *snapshot + pages * sizeof(varve_saved_page) + images * sizeof(varve_image *) +
            resources * sizeof(varve_saved_resource) + chunks * sizeof(varve_saved_row),
        VARVE_PLAIN_ALIGN);
    if (snapshot) {
        *snapshot = (varve_snapshot){.store = store,
                                     .chunk_count = (uint32_t)chunks,
                                     .pages = (varve_saved_page *)(void *)(snapshot + 1)};
        snapshot->images = (varve_image **)(void *)(snapshot->pages + pages);
        snapshot->resources = (varve_saved_resource *)(void *)(snapshot->images + images);
        snapshot->chunks = (varve_saved_row *)(void *)(snapshot->resources + resources);
        store->snapshot_count++;
    }
    return snapshot;
}

static bool save_table(const builder *build, const varve_table *table) {
    varve_snapshot *snapshot = build->snapshot;
    if ((table->owns || build->verify) && check_table(build->world, table, build->verify) != VARVE_OK) {
        return false;
    }
    varve_image *image = varve_image_save(build->store, table, build->base ? table->saved : NULL,
                                          &snapshot->stats.copied_bytes);
    if (!image) {
        return false;
    }
    snapshot->images[snapshot->image_count++] = image;
    for (uint32_t ordinal = 0; ordinal < image->chunk_count; ordinal++) {
        snapshot->chunks[image->numbers[ordinal]] = (varve_saved_row){image, ordinal * image->capacity};
    }
    for (uint32_t column = 0; column < table->column_count; column++) {
        snapshot->stats.data_bytes += (size_t)table->rows.count * table->columns[column].size;
    }
    return true;
}

/* Saves records or links as far as they have ever been written: the rest is zero. */
static bool save_slots(const builder *build, varve_paging paging, const void *slots, uint64_t dirty,
                       varve_block *old, varve_block **block) {
    const uint32_t rows =
        VARVE_MAX(old ? old->rows : 0, dirty ? (varve_highest_bit(dirty) + 1) << VARVE_GROUP_SHIFT : 0);
    if (!slots || rows == 0) {
        return true;
    }
    varve_snapshot_stats *stats = &build->snapshot->stats;
    stats->data_bytes += rows * paging.size;
    *block = varve_block_save(build->store, paging, slots, rows, build->base ? old : NULL, dirty,
                              &stats->copied_bytes);
    return *block != NULL;
}

static bool save_page(const builder *build, uint32_t number) {
    const varve_storage *storage = &build->world->storage;
    const varve_index_page *page = &storage->index.pages[number];
    const varve_saved_page *old = varve_snapshot_page(build->store->base, number);
    varve_saved_page *saved = &build->snapshot->pages[build->snapshot->page_count++];
    *saved = (varve_saved_page){.floor = page->floor, .issued = page->issued, .full = page->full};
    return save_slots(build, VARVE_RECORD_PAGING, page->taken ? storage->head.records[number] : NULL,
                      page->records_dirt.unsaved, old->records, &saved->records) &&
           save_slots(build, VARVE_LINK_PAGING, page->links, page->links_dirt.unsaved, old->links,
                      &saved->links);
}

static bool save_resource(const builder *build, uint32_t id) {
    varve_snapshot *snapshot = build->snapshot;
    varve_type *type = build->world->storage.registry.items[id].type;
    const varve_resource_slot *slot = &build->world->resources.items[id];
    const varve_paging paging = {type, type->desc.size, 0};
    varve_block *old = varve_snapshot_resource_block(build->store->base, type);
    if (check_copyable(build->world, type) != VARVE_OK ||
        (build->verify &&
         verify_block(build->world, old, paging, slot->value, ~slot->dirt.unsaved) != VARVE_OK)) {
        return false;
    }
    varve_block *block = varve_block_save(build->store, paging, slot->value, 1, build->base ? old : NULL,
                                          slot->dirt.unsaved, &snapshot->stats.copied_bytes);
    if (block) {
        type->references++;
        snapshot->resources[snapshot->resource_count++] = (varve_saved_resource){type, block};
        snapshot->stats.data_bytes += paging.size;
    }
    return block != NULL;
}

static bool save_world(const builder *build) {
    const varve_storage *storage = &build->world->storage;
    varve_table *const *tables = varve_table_list_read(&storage->tables);
    bool saved = true;
    for (size_t i = 0; saved && i < storage->tables.count; i++) {
        saved = tables[i]->rows.count == 0 || save_table(build, tables[i]);
    }
    for (uint32_t number = 0; saved && number < storage->head.page_count; number++) {
        saved = save_page(build, number);
    }
    for (uint32_t id = 0; saved && id < build->world->resources.count; id++) {
        saved = !is_saved(build->world, id) || save_resource(build, id);
    }
    return saved;
}

static void become_base(varve_world *world, varve_snapshot *snapshot) {
    varve_storage *storage = &world->storage;
    varve_image **next = snapshot->images;
    for (size_t i = 0; i < storage->tables.count; i++) {
        varve_table *table = storage->tables.items[i];
        varve_image *image = table->rows.count > 0 ? *next++ : NULL;
        for (size_t at = 0;
             image && image != table->saved && at < (size_t)image->chunk_count * image->column_count; at++) {
            table->rows.stamps[at].unsaved = 0;
        }
        table->saved = image;
    }
    for (uint32_t number = 0; number < storage->head.page_count; number++) {
        storage->index.pages[number].records_dirt.unsaved = storage->index.pages[number].links_dirt.unsaved =
            0;
    }
    for (size_t id = 0; id < world->resources.count; id++) {
        world->resources.items[id].dirt.unsaved = 0;
    }
    varve_store_adopt_base(snapshot->store, snapshot);
}

varve_snapshot *varve_snapshot_take(varve_world *world, uint32_t flags) {
    varve_store *store = NULL;
    if (varve_world_begin(world, "take a snapshot") != VARVE_OK ||
        varve_world_check_flags(world, flags, VARVE_SNAPSHOT_FULL | VARVE_SNAPSHOT_VERIFY,
                                "taking a snapshot") != VARVE_OK ||
        !(store = varve_store_open(world))) {
        return NULL;
    }
    const size_t used_before = store->snapshot_count + store->keepers > 0 ? store->used_bytes : 0;
    store->is_in_use = true;
    varve_store_weigh_world(store);
    varve_snapshot *snapshot = allocate_snapshot(store);
    const builder build = {world, store, snapshot, flags & VARVE_SNAPSHOT_FULL ? NULL : store->base,
                           flags & VARVE_SNAPSHOT_VERIFY};
    if (snapshot && save_world(&build)) {
        snapshot->stats.entity_count = varve_entity_count(world);
        snapshot->stats.table_count = snapshot->image_count;
        snapshot->stats.allocated_bytes = store->used_bytes - used_before;
        become_base(world, snapshot);
    } else if (snapshot) {
        varve_snapshot_release(snapshot);
        snapshot = NULL;
    }
    varve_stream_finish();
    store->is_in_use = false;
    varve_store_collect(store);
    return snapshot;
}
