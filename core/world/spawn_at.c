/* Making one entity, in a slot of the caller's choice. */
#include "core/world/world.h"
#include "storage/rows.h"

static varve_status check_slot(varve_world *world, uint32_t slot) {
    varve_host *host = varve_world_host(world);
    if (slot == 0) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "slot 0 is the null entity's");
    }
    if (slot > world->storage.index.max_slot) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "slot %" PRIu32 " is past the limit (max_slot) of %" PRIu32,
                          slot, world->storage.index.max_slot);
    }
    const varve_entity occupant = varve_entity_at(world, slot);
    if (occupant) {
        return VARVE_FAIL(host, VARVE_ERR_EXISTS,
                          "slot %" PRIu32 " is taken: " VARVE_ENTITY_FORMAT " is alive", slot,
                          VARVE_ENTITY_PARTS(occupant));
    }
    return VARVE_OK;
}

static varve_status claim(varve_world *world, varve_entity entity) {
    varve_storage *storage = &world->storage;
    varve_table *table;
    varve_status status = varve_world_table(world, NULL, 0, &table);
    if (status != VARVE_OK || (status = varve_table_reserve(storage, table, 1)) != VARVE_OK) {
        return status;
    }
    if (!varve_index_open_records(&storage->contents, &storage->index,
                                  varve_slot(entity) >> VARVE_PAGE_SLOT_BITS)) {
        return VARVE_ERR_MEMORY;
    }
    const uint32_t location = varve_table_open_row(storage, table);
    varve_index_claim(&storage->index, entity, location);
    varve_table_append(storage, table, varve_chunk_at(storage, location), entity);
    varve_notify_life(world, VARVE_ON_ENTER, entity);
    return VARVE_OK;
}

varve_entity varve_create_at(varve_world *world, uint32_t slot) {
    if (varve_world_begin(world, "create an entity") != VARVE_OK || check_slot(world, slot) != VARVE_OK) {
        return 0;
    }
    const varve_storage *storage = &world->storage;
    uint64_t generation = 0;
    if (slot >> VARVE_PAGE_SLOT_BITS < storage->head.page_count) {
        generation = varve_next_generation(*varve_index_record(&storage->head, slot),
                                           varve_index_page_of(&storage->index, slot)->floor);
    }
    if (generation == VARVE_NO_GENERATION) {
        varve_report(varve_world_host(world), VARVE_ERR_LIMIT,
                     "slot %" PRIu32 " is retired: it has issued its last generation", slot);
        return 0;
    }
    const varve_entity entity = varve_handle(slot, (uint32_t)generation);
    return varve_took_effect(varve_world_end(world, claim(world, entity))) ? entity : 0;
}

varve_status varve_revive(varve_world *world, varve_entity entity) {
    varve_status status = varve_world_begin(world, "revive an entity");
    if (status != VARVE_OK || (status = check_slot(world, varve_slot(entity))) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, claim(world, entity));
}
