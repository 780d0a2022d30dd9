/* Calls on all of a world's contents at once: clear and compact. */
#include "core/world/commands.h"
#include "core/world/lifecycle.h"

static varve_status clear(varve_world *world) {
    varve_storage *storage = &world->storage;
    varve_deaths deaths = {.everything = true};
    varve_staged *resources;
    varve_status status =
        varve_deaths_collect_selection(world, &deaths, varve_select_tables(&storage->tables));
    if (status != VARVE_OK || (status = varve_resources_stage_initial(world, &resources)) != VARVE_OK) {
        return status;
    }
    varve_deaths_announce(world, &deaths);
    varve_deaths_release(world, &deaths);
    varve_resources_reset(world, resources);
    varve_world_move_epoch(world);
    return VARVE_OK;
}

varve_status varve_world_clear(varve_world *world) {
    const varve_status status = varve_world_begin(world, "clear a world");
    return status == VARVE_OK ? varve_world_end(world, clear(world)) : status;
}

/* Returning memory to the system walks the whole process's heap, so do it only after freeing this many bytes.
 */
enum {
    WORTH_COLLECTING = 1 << 20
};

static varve_status compact(varve_world *world) {
    varve_storage *storage = &world->storage;
    const size_t bytes_before = storage->memory.bytes + storage->contents.bytes;
    const varve_status status = varve_storage_compact(storage);
    if (status != VARVE_OK) {
        return status;
    }
    for (size_t i = 0; i < storage->tables.count; i++) {
        storage->tables.items[i]->doomed = storage->tables.items[i]->rows.count == 0;
    }
    varve_world_sweep_tables(world);
    varve_reclaim_reset(world);
    varve_commands_compact_all(world);
    varve_removals_compact(world);
    varve_arena_discard(&storage->memory, &world->scratch);
    for (varve_attachment *attachment = world->attachments, *next; attachment; attachment = next) {
        next = attachment->next; /* it may remove itself */
        if (attachment->kind->compact) {
            attachment->kind->compact(attachment, world);
        }
    }
    if (storage->memory.bytes + storage->contents.bytes + WORTH_COLLECTING <= bytes_before) {
        varve_memory_collect(&storage->memory);
    }
    return VARVE_OK;
}

varve_status varve_world_compact(varve_world *world) {
    const varve_status status = varve_world_begin(world, "compact a world");
    if (status != VARVE_OK) {
        return status;
    }
    world->storage.memory.is_compacting = world->storage.contents.is_compacting = true;
    const varve_status result = compact(world);
    world->storage.memory.is_compacting = world->storage.contents.is_compacting = false;
    return varve_world_end(world, result);
}
