#include "serialize/snapshot/checksum.h"

#include "core/frame/events.h"
#include "storage/base/require.h"

/* Keys for the parts that have no name. */
enum {
    KEY_LINKS = 1,
    KEY_FUTURE,
    KEY_RESOURCE,
    KEY_FLOOR
};

uint64_t varve_checksum_of(uint64_t sum) {
    const uint64_t hash = varve_hash_pair(sum, 0);
    return hash ? hash : 1;
}

/* ---- Resources ---- */

/* Whether it is an event queue that has never had an event, or whose events are not hashed. That such a queue
 * is open says nothing about the simulation. */
static bool is_blank_queue(const varve_type *type, uint64_t digest) {
    static const varve_queue unused;
    return type->desc.size == sizeof unused &&
           strncmp(type->desc.name, VARVE_QUEUE_PREFIX, sizeof VARVE_QUEUE_PREFIX - 1) == 0 &&
           (!varve_is_hashed(type) ||
            digest == varve_value_digest(type, (const char *)&unused, NULL, VARVE_WHOLE_VALUE));
}

uint64_t varve_resource_hash(const varve_type *type, uint64_t digest) {
    if (is_blank_queue(type, digest)) {
        return 0;
    }
    return varve_hash_pair(type->name_hash,
                           varve_is_hashed(type) ? varve_hash_pair(KEY_RESOURCE, digest) : KEY_RESOURCE);
}

/* NULL unless there is such a resource, and it counts. */
static const varve_type *resource_type(const varve_world *world, uint32_t id) {
    const varve_type *type = varve_type_of(&world->storage, (varve_component){id});
    return world->resources.items[id].value && !varve_type_is_local(type) ? type : NULL;
}

static void refresh_resource(varve_world *world, uint32_t id, varve_ranges written) {
    varve_resource_slot *slot = &world->resources.items[id];
    const varve_type *type = resource_type(world, id);
    const uint64_t digest = type && varve_is_hashed(type)
                                ? varve_cached_value_digest(world, type, 0, slot->value, slot->tick, written)
                                : 0;
    world->storage.hashes.resources -= slot->hash;
    slot->hash = type ? varve_resource_hash(type, digest) : 0;
    world->storage.hashes.resources += slot->hash;
    slot->dirty.checksum = 0;
}

/* ---- The index ---- */

uint64_t varve_links_hash(const varve_links *links, uint32_t page_number) {
    const size_t size = VARVE_PAGE_SLOTS * sizeof *links;
    if (!links || varve_is_all_zero(links, size)) {
        return 0;
    }
    return varve_hash_pair(varve_handle(page_number, KEY_LINKS), varve_hash(links, size));
}

/* A dead slot counts only where its own record is above the floor. */
uint64_t varve_future_hash(const varve_record *records, uint64_t floor, uint64_t groups,
                           uint32_t page_number) {
    uint64_t sum = floor ? varve_hash_pair(varve_handle(page_number, KEY_FLOOR), floor) : 0;
    for (; records && groups; groups &= groups - 1) {
        const uint32_t first = varve_lowest_bit(groups) << VARVE_SLOT_GROUP_BITS;
        if (varve_is_all_zero(records + first, VARVE_SLOT_GROUP_SIZE * sizeof *records)) {
            continue;
        }
        for (uint32_t at = first; at < first + VARVE_SLOT_GROUP_SIZE; at++) {
            if (!varve_is_live(records[at].location) && varve_next_generation(records[at], floor) != floor) {
                sum += varve_hash_pair(varve_handle(page_number << VARVE_PAGE_SLOT_BITS | at, KEY_FUTURE),
                                       varve_next_generation(records[at], floor));
            }
        }
    }
    return sum;
}

/* A group that is full has no dead slot, unless one has retired. */
static uint64_t hash_future(const varve_storage *storage, uint32_t number) {
    const varve_index_page *page = &storage->index.pages[number];
    return varve_future_hash(page->taken ? storage->head.records[number] : NULL, page->floor,
                             page->issued == VARVE_NO_GENERATION ? UINT64_MAX : ~page->full, number);
}

static void refresh_page(varve_storage *storage, uint32_t number) {
    varve_index_page *page = &storage->index.pages[number];
    if (page->links_dirty.checksum) {
        storage->hashes.links -= page->links_hash;
        storage->hashes.links += page->links_hash = varve_links_hash(page->links, number);
    }
    if (page->records_dirty.checksum) {
        storage->hashes.future -= page->future_hash;
        storage->hashes.future += page->future_hash = hash_future(storage, number);
    }
    page->links_dirty.checksum = page->records_dirty.checksum = 0;
}

/* ---- Validating ---- */

static const char *check(const varve_world *world) {
    const varve_storage *storage = &world->storage;
    uint64_t links = 0, future = 0, resources = 0;
    for (uint32_t number = 0; number < storage->head.page_count; number++) {
        const varve_index_page *page = &storage->index.pages[number];
        VARVE_REQUIRE(page->links_dirty.checksum ||
                      page->links_hash == varve_links_hash(page->links, number));
        VARVE_REQUIRE(page->records_dirty.checksum || page->future_hash == hash_future(storage, number));
        links += page->links_hash;
        future += page->future_hash;
    }
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_resource_slot *slot = &world->resources.items[id];
        const varve_type *type = resource_type(world, id);
        if (!slot->dirty.checksum && !varve_range_log_has(&storage->dirty.checksum_ranges, id, 0)) {
            const bool has_digest = type && varve_is_hashed(type);
            const uint64_t digest =
                has_digest ? varve_value_digest(type, slot->value, NULL, VARVE_WHOLE_VALUE) : 0;
            VARVE_REQUIRE(slot->hash == (type ? varve_resource_hash(type, digest) : 0));
        }
        resources += slot->hash;
    }
    VARVE_REQUIRE(links == storage->hashes.links && future == storage->hashes.future &&
                  resources == storage->hashes.resources);
    const char *broken = varve_table_hashes_check(storage);
    return broken ? broken : varve_sparse_hashes_check(storage);
}

/* ---- The calls ---- */

static void refresh_ranges(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_range_log *log = &storage->dirty.checksum_ranges;
    varve_range_log_sort(log);
    for (varve_ranges written = {0}; varve_range_log_next(log, &written);) {
        const varve_range *range = written.items;
        const varve_sparse_set *sparse = varve_sparse_set_of(storage, (varve_component){range->id});
        if (range->slot > 0 && sparse) {
            varve_sparse_hashes_mend(world, sparse, range->slot, written);
        } else if (range->slot > 0) {
            varve_table_hashes_mend(world, varve_world_locate(world, varve_entity_at(world, range->slot)),
                                    range->id, written);
        } else if (range->id < world->resources.count) {
            refresh_resource(world, range->id, written);
        }
    }
    varve_range_log_clear(&storage->memory, log, varve_has_value_hashes(world));
}

static void refresh(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_dirty *dirty = &storage->dirty;
    const varve_tick tick = varve_dirty_collect(storage);
    varve_table_hashes_refresh(world);
    VARVE_FOR_EACH_DIRTY(number, &dirty->pages, VARVE_FOR_CHECKSUM) {
        refresh_page(storage, number);
    }
    VARVE_FOR_EACH_DIRTY(id, &dirty->resources, VARVE_FOR_CHECKSUM) {
        if (id < world->resources.count && world->resources.items[id].dirty.checksum) {
            refresh_resource(world, id, VARVE_WHOLE_VALUE);
        }
    }
    refresh_ranges(world);
    varve_sparse_hashes_refresh(world);
    varve_dirty_set_clear(&dirty->pages, VARVE_FOR_CHECKSUM);
    varve_dirty_set_clear(&dirty->resources, VARVE_FOR_CHECKSUM);
    dirty->checksum_tick = tick;
    varve_hashes_share(storage);
    world->check_hashes = check;
}

uint64_t varve_checksum_as_saved(varve_world *world, uint32_t flags) {
    refresh(world);
    return varve_checksum_of(varve_hashes_sum(&world->storage.hashes, !(flags & VARVE_CHECKSUM_PRESENT)));
}

uint64_t varve_checksum(varve_world *world, uint32_t flags) {
    if (varve_world_begin_local(world, "take a checksum", (varve_component){0}) != VARVE_OK ||
        varve_world_check_flags(world, flags, VARVE_CHECKSUM_PRESENT, "a checksum") != VARVE_OK ||
        varve_world_save_external(world, VARVE_TO_READ) != VARVE_OK) {
        return 0;
    }
    return varve_checksum_as_saved(world, flags);
}

uint64_t varve_component_checksum(varve_world *world, varve_component component) {
    if (varve_world_begin_local(world, "take a checksum", (varve_component){0}) != VARVE_OK ||
        varve_world_check_component(world, component) != VARVE_OK ||
        varve_world_save_external(world, VARVE_TO_READ) != VARVE_OK) {
        return 0;
    }
    refresh(world);
    const varve_storage *storage = &world->storage;
    const varve_table_list *tables = &storage->registry.items[component.id].tables;
    uint64_t sum = component.id < world->resources.count ? world->resources.items[component.id].hash : 0;
    sum += varve_sparse_set_hash(varve_sparse_set_of(storage, component)) +
           varve_sparse_set_hash(varve_off_set_of(storage, component));
    for (size_t i = 0; i < tables->count; i++) {
        const varve_table *table = tables->items[i];
        if (table->rows.count > 0) {
            sum += varve_hash_pair(
                varve_table_column_hash(storage, table, 0),
                varve_table_column_hash(storage, table, varve_table_column(table, component.id)->index));
        }
    }
    return varve_checksum_of(sum);
}
