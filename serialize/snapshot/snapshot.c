/* Reading snapshots, ending them, and changing which one the world is compared with. */
#include "serialize/snapshot/snapshot.h"

#include <string.h>

/* ---- Reading ---- */

const varve_saved_page *varve_snapshot_page(const varve_snapshot *snapshot, uint32_t page_number) {
    static const varve_saved_page unused;
    return snapshot && page_number < snapshot->page_count ? &snapshot->pages[page_number] : &unused;
}

static void read_slot(const varve_block *block, varve_paging paging, uint32_t slot, void *out) {
    if (block && slot % VARVE_PAGE_SLOTS < block->rows) {
        memcpy(out, varve_block_row(block, paging, slot % VARVE_PAGE_SLOTS), paging.size);
    }
}

varve_record varve_snapshot_record(const varve_snapshot *snapshot, uint32_t slot) {
    varve_record record = {0};
    read_slot(varve_snapshot_page(snapshot, slot >> VARVE_PAGE_SLOT_BITS)->records, VARVE_RECORD_PAGING, slot,
              &record);
    return record;
}

varve_links varve_snapshot_links(const varve_snapshot *snapshot, uint32_t slot) {
    varve_links links = {0};
    read_slot(varve_snapshot_page(snapshot, slot >> VARVE_PAGE_SLOT_BITS)->links, VARVE_LINK_PAGING, slot,
              &links);
    return links;
}

varve_entity varve_snapshot_entity_at(const varve_snapshot *snapshot, uint32_t slot) {
    const varve_record record = varve_snapshot_record(snapshot, slot);
    return varve_is_live(record.location) ? varve_handle(slot, record.generation) : 0;
}

varve_saved_row varve_snapshot_locate(const varve_snapshot *snapshot, varve_entity entity) {
    const varve_record record = varve_snapshot_record(snapshot, varve_slot(entity));
    if (!snapshot || !varve_is_live(record.location) || record.generation != varve_generation(entity)) {
        return (varve_saved_row){0};
    }
    const varve_saved_row first = snapshot->chunks[record.location >> VARVE_ROW_BITS];
    return (varve_saved_row){first.image, first.row + varve_row_at(record.location)};
}

varve_block *varve_snapshot_resource_block(const varve_snapshot *snapshot, const varve_type *type) {
    for (uint32_t low = 0, high = snapshot ? snapshot->resource_count : 0; low < high;) {
        const uint32_t middle = (low + high) / 2;
        if (snapshot->resources[middle].type == type) {
            return snapshot->resources[middle].block;
        }
        if (snapshot->resources[middle].type->id < type->id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return NULL;
}

bool varve_snapshot_is_alive(const varve_snapshot *snapshot, varve_entity entity) {
    return varve_snapshot_locate(snapshot, entity).image != NULL;
}

varve_entity varve_snapshot_next_entity(const varve_snapshot *snapshot, varve_entity previous) {
    for (uint64_t slot = (uint64_t)varve_slot(previous) + 1;
         snapshot && slot >> VARVE_PAGE_SLOT_BITS < snapshot->page_count; slot++) {
        const varve_block *records = snapshot->pages[slot >> VARVE_PAGE_SLOT_BITS].records;
        const varve_entity entity = varve_snapshot_entity_at(snapshot, (uint32_t)slot);
        if (entity) {
            return entity;
        }
        if (!records || slot % VARVE_PAGE_SLOTS >= records->rows) {
            slot |= VARVE_PAGE_SLOTS - 1;
        }
    }
    return 0;
}

varve_entity varve_snapshot_parent(const varve_snapshot *snapshot, varve_entity entity) {
    if (!varve_snapshot_is_alive(snapshot, entity)) {
        return 0;
    }
    return varve_snapshot_entity_at(snapshot, varve_snapshot_links(snapshot, varve_slot(entity)).parent);
}

const void *varve_snapshot_get(const varve_snapshot *snapshot, varve_entity entity,
                               const char *component_name) {
    const varve_saved_row saved = varve_snapshot_locate(snapshot, entity);
    const uint32_t column =
        saved.image && component_name ? varve_image_column(saved.image, component_name) : 0;
    return column ? varve_image_value(saved.image, column, saved.row) : NULL;
}

const void *varve_snapshot_resource(const varve_snapshot *snapshot, const char *component_name) {
    for (uint32_t i = 0; snapshot && component_name && i < snapshot->resource_count; i++) {
        if (strcmp(snapshot->resources[i].type->desc.name, component_name) == 0) {
            return snapshot->resources[i].block->values;
        }
    }
    return NULL;
}

varve_snapshot_stats varve_snapshot_measure(const varve_snapshot *snapshot) {
    return snapshot ? snapshot->stats : (varve_snapshot_stats){0};
}

/* ---- Changing the base ---- */

static void rebase_table(varve_table *table, varve_image *image) {
    const varve_image *either = image ? image : table->saved;
    for (uint32_t ordinal = 0; image != table->saved && ordinal < table->rows.held_count; ordinal++) {
        varve_stamp *stamps = table->rows.stamps + (size_t)ordinal * table->column_count;
        for (uint32_t column = 0; column < table->column_count; column++) {
            const varve_block *old = varve_image_block(table->saved, ordinal, column);
            const varve_block *block = varve_image_block(image, ordinal, column);
            if (old != block) {
                stamps[column].unsaved |=
                    varve_block_difference(old, block, varve_image_paging(either, column));
            }
        }
    }
    table->saved = image;
}

static void rebase_tables(varve_storage *storage, const varve_snapshot *snapshot) {
    varve_storage_forget_sightings(storage);
    for (uint32_t i = 0; snapshot && i < snapshot->image_count; i++) {
        varve_table *table = varve_image_table(snapshot->images[i], storage);
        if (table) {
            rebase_table(table, snapshot->images[i]);
            table->seen = storage->sighting;
        }
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        if (storage->tables.items[i]->seen != storage->sighting) {
            rebase_table(storage->tables.items[i], NULL);
        }
    }
}

static void leave_list(varve_snapshot *snapshot) {
    if (snapshot->newer) {
        snapshot->newer->older = snapshot->older;
    } else if (snapshot->store->recent == snapshot) {
        snapshot->store->recent = snapshot->older;
    }
    if (snapshot->older) {
        snapshot->older->newer = snapshot->newer;
    }
}

void varve_store_adopt_base(varve_store *store, varve_snapshot *snapshot) {
    leave_list(snapshot);
    snapshot->newer = NULL;
    snapshot->older = store->recent;
    if (store->recent) {
        store->recent->newer = snapshot;
    }
    store->base = store->recent = snapshot;
}

void varve_store_rebase(varve_store *store, varve_snapshot *snapshot) {
    varve_world *world = store->world;
    varve_storage *storage = &world->storage;
    const varve_snapshot *base = store->base;
    rebase_tables(storage, snapshot);
    for (uint32_t number = 0; snapshot != base && number < storage->head.page_count; number++) {
        const varve_saved_page *old = varve_snapshot_page(base, number);
        const varve_saved_page *saved = varve_snapshot_page(snapshot, number);
        varve_index_page *page = &storage->index.pages[number];
        page->records_dirt.unsaved |=
            varve_block_difference(old->records, saved->records, VARVE_RECORD_PAGING);
        page->links_dirt.unsaved |= varve_block_difference(old->links, saved->links, VARVE_LINK_PAGING);
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if (type &&
            varve_snapshot_resource_block(base, type) != varve_snapshot_resource_block(snapshot, type)) {
            world->resources.items[id].dirt.unsaved = UINT64_MAX;
        }
    }
    store->base = NULL;
    if (snapshot) {
        varve_store_adopt_base(store, snapshot);
    }
}

/* ---- Ending ---- */

void varve_snapshot_release(varve_snapshot *snapshot) {
    varve_store *store = snapshot->store;
    for (uint32_t i = 0; i < snapshot->image_count; i++) {
        varve_image_release(store, snapshot->images[i]);
    }
    for (uint32_t i = 0; i < snapshot->page_count; i++) {
        varve_block_release(store, snapshot->pages[i].records, NULL);
        varve_block_release(store, snapshot->pages[i].links, NULL);
    }
    for (uint32_t i = 0; i < snapshot->resource_count; i++) {
        varve_block_release(store, snapshot->resources[i].block, snapshot->resources[i].type);
        varve_store_release_type(store, snapshot->resources[i].type);
    }
    varve_store_release(store, snapshot);
    store->snapshot_count--;
}

void varve_snapshot_destroy(varve_snapshot *snapshot) {
    if (!snapshot) {
        return;
    }
    varve_store *store = snapshot->store;
    if (store->is_in_use || varve_is_held(&snapshot->holds)) {
        varve_report(store->memory.host, VARVE_ERR_BUSY,
                     "cannot destroy a snapshot from inside a call that takes, restores or reads one");
        return;
    }
    leave_list(snapshot);
    if (store->base == snapshot) {
        varve_store_rebase(store, store->recent);
    }
    varve_snapshot_release(snapshot);
    varve_store_collect(store);
}
