/* Validating a world: each layer checks its own invariants. */
#include "core/world/group.h"
#include "core/world/world.h"

/* Checks the caches that dirty tracking keeps up to date. */
static varve_status validate_caches(varve_world *world) {
    for (const varve_attachment *attachment = world->attachments; attachment; attachment = attachment->next) {
        const varve_status status =
            attachment->kind->validate ? attachment->kind->validate(attachment, world) : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    const char *broken = varve_resources_check(world);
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
        (status = varve_group_validate(world)) != VARVE_OK ||
        (status = varve_links_validate(&world->storage)) != VARVE_OK) {
        return status;
    }
    return validate_caches(world);
}
