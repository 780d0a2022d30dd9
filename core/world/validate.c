/* Validating a world: each layer checks its own invariants. */
#include "core/world/group.h"
#include "core/world/world.h"

static varve_status validate_groups(varve_world *world) {
    varve_host *host = varve_world_host(world);
    for (size_t i = 0; i < world->storage.tables.count; i++) {
        if (varve_group_check_table(host, world->storage.tables.items[i]) != VARVE_OK) {
            const varve_error cause = host->error;
            return VARVE_FAIL(host, VARVE_ERR_MISMATCH, "a table is corrupt: %s", cause.message);
        }
    }
    return VARVE_OK;
}

/* The first invariant of their dirty tracking that does not hold, or NULL. */
static const char *check_resources(const varve_world *world) {
    const char *broken = NULL;
    for (uint32_t id = 0; !broken && id < world->resources.count; id++) {
        const varve_resource_slot *slot = &world->resources.items[id];
        broken = varve_dirty_check_masks(&world->storage.dirty.resources, id, slot->dirty,
                                         slot->tick == world->storage.head.tick);
    }
    return broken;
}

/* Checks the caches that dirty tracking keeps up to date. */
static varve_status validate_caches(varve_world *world) {
    for (const varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        const varve_status status =
            attachment->kind->validate ? attachment->kind->validate(attachment, world) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    const char *broken = check_resources(world);
    if (!broken && world->check_hashes) {
        broken = world->check_hashes(world);
    }
    return broken ? VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISMATCH,
                               "a value was written but not marked dirty, or the checksum's cache is "
                               "corrupt: expected %s",
                               broken)
                  : VARVE_OK;
}

varve_status varve_world_validate(varve_world *world) {
    varve_status status = varve_world_begin(world, "validate a world");
    if (status != VARVE_OK || (status = varve_storage_validate(&world->storage)) != VARVE_OK ||
        (status = varve_query_cache_validate(&world->queries)) != VARVE_OK ||
        (status = validate_groups(world)) != VARVE_OK ||
        (status = varve_links_validate(&world->storage)) != VARVE_OK) {
        return status;
    }
    return validate_caches(world);
}
