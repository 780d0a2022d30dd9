/* Creating and destroying a world. */
#include "core/world/world.h"

#include "core/world/commands.h"

static varve_status complete_desc(varve_host *host, varve_world_desc *desc) {
    if (!desc->allocator.allocate != !desc->allocator.release) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "an allocator needs both allocate and release");
    }
    if (desc->chunk_size != 0 && desc->chunk_size < VARVE_MIN_CHUNK_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "chunk_size %zu is under the least, %u bytes",
                          desc->chunk_size, VARVE_MIN_CHUNK_SIZE);
    }
    if (desc->chunk_size > VARVE_MAX_CHUNK_SIZE) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "chunk_size %zu is past the limit of %u bytes",
                          desc->chunk_size, VARVE_MAX_CHUNK_SIZE);
    }
    if (desc->max_slot > VARVE_MAX_SLOT) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "max_slot %" PRIu32 " is past the limit of %u",
                          desc->max_slot, VARVE_MAX_SLOT);
    }
    desc->allocator = desc->allocator.allocate ? desc->allocator : varve_default_allocator();
    desc->chunk_size =
        desc->chunk_size ? varve_align_up(desc->chunk_size, VARVE_CACHE_LINE) : VARVE_DEFAULT_CHUNK_SIZE;
    desc->max_slot = desc->max_slot ? desc->max_slot : VARVE_DEFAULT_MAX_SLOT;
    return VARVE_OK;
}

static void detach_all(varve_world *world, bool has_values) {
    for (varve_attachment *attachment = world->attachments; attachment;) {
        if (has_values && attachment->kind->outlasts_values) {
            attachment = attachment->next;
            continue;
        }
        varve_world_remove_attachment(world, attachment);
        attachment->kind->detach(attachment, world);
        attachment = world->attachments; /* a detach may attach or remove others */
    }
}

static void release_world(varve_world *world) {
    varve_memory memory = {.allocator = world->storage.memory.allocator};
    /* Destroy hooks run from here on, and may not change the world. A value may own a command buffer or a
     * query, so all values are destroyed before those are: components, then commands, then resources. */
    varve_host_enter_value_hook(varve_world_host(world));
    varve_storage_destroy_values(&world->storage);
    varve_commands_empty_all(world);
    varve_resources_discard(world);
    varve_commands_discard_all(world);
    detach_all(world, false); /* what outlasts values, and whatever a hook has attached */
    if (world->observers.discard) {
        world->observers.discard(world);
    }
    varve_removals_discard(world);
    VARVE_DISCARD(&world->storage.memory, &world->bookmarks);
    varve_arena_discard(&world->storage.memory, &world->scratch);
    varve_reclaim_reset(world);
    varve_query_cache_discard(&world->queries);
    varve_storage_discard(&world->storage);
    varve_release(&memory, world, 1, sizeof *world);
}

varve_world *varve_world_create(const varve_world_desc *desc) {
    varve_world_desc complete = desc ? *desc : (varve_world_desc){0};
    varve_host host = {.on_error = complete.on_error, .user = complete.user};
    if (complete_desc(&host, &complete) != VARVE_OK) {
        return NULL;
    }
    varve_memory memory = {.allocator = complete.allocator, .host = &host};
    varve_world *world = varve_allocate(&memory, 1, sizeof *world, "a world");
    if (!world) {
        return NULL;
    }
    world->queries.storage = &world->storage;
    /* So that another world's placeholders are unlikely to pass for this one's. */
    varve_atomic_store(&world->batch_count, (uint32_t)(varve_spread_key((uintptr_t)world) >> 32));
    if (!varve_storage_init(&world->storage, &complete) ||
        !varve_world_register_first_types(world, complete.like)) {
        release_world(world);
        return NULL;
    }
    return world;
}

void varve_world_destroy(varve_world *world) {
    if (varve_world_begin(world, "destroy a world") != VARVE_OK) {
        return;
    }
    if (varve_is_busy(&world->stepping) || varve_query_cache_is_held(&world->queries)) {
        varve_report(varve_world_host(world), VARVE_ERR_BUSY, "cannot destroy a world during %s",
                     varve_is_busy(&world->stepping) ? "its step" : "varve_each");
        return;
    }
    detach_all(world, true);
    release_world(world);
}

uint64_t varve_world_epoch(const varve_world *world) {
    return world ? world->epoch : 0;
}
