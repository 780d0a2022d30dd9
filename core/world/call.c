/* What every structural call shares: its beginning, the checks of its arguments, and its end. */
#include "core/world/commands.h"

static varve_status begin(varve_world *world) {
    varve_spawn_cache_clear(&world->spawn_cache);
    varve_reclaim_begin(&world->reclaim, &world->storage);
    return VARVE_OK;
}

varve_status varve_world_begin(varve_world *world, const char *action) {
    return varve_world_begin_advising(world, action, "use a command buffer if there is a varve_defer_ call");
}

varve_status varve_world_begin_advising(varve_world *world, const char *action, const char *advice) {
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_host *host = varve_world_host(world);
    if (varve_host_is_busy(host)) {
        /* The advice is for callbacks, and does not help in a module's set-up. */
        return varve_busy_check(&host->busy, host, action, world->setup ? NULL : advice);
    }
    return begin(world);
}

varve_status varve_world_begin_local(varve_world *world, const char *action, varve_component component) {
    if (!world || !varve_host_is_in_local_system(varve_world_host(world))) {
        return varve_world_begin(world, action);
    }
    const varve_status status = varve_world_check_local(world, component);
    return status == VARVE_OK ? begin(world) : status;
}

const char *varve_why_not_local(const varve_type *type) {
    if (!varve_type_is_local(type)) {
        return "is not VARVE_LOCAL";
    }
    /* Such a value decides whether its entity lives. */
    return type->shape.policies & VARVE_POLICY_BIT(VARVE_CLEANUP_DESTROY) ? "has VARVE_CLEANUP_DESTROY"
                                                                          : NULL;
}

varve_status varve_world_check_local(varve_world *world, varve_component component) {
    const varve_type *type = world->is_local_step ? varve_type_of(&world->storage, component) : NULL;
    const char *reason = type ? varve_why_not_local(type) : NULL;
    if (reason) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          "a local system cannot change '%s', which %s", type->desc.name, reason);
    }
    return VARVE_OK;
}

varve_status varve_world_end(varve_world *world, varve_status status) {
    if (VARVE_UNLIKELY(world->scene_hooks) && world->scene_hooks->keeps_reservations) {
        return status;
    }
    if (VARVE_UNLIKELY(world->observers.old_values)) {
        world->observers.transitions->release_old_values(world);
    }
    varve_storage_release_reserved(&world->storage);
    varve_removals_release_reserved(&world->removals);
    varve_arena_reset(&world->scratch);
    if (VARVE_UNLIKELY(!varve_took_effect(status))) {
        varve_reclaim_reserved(world);
    } else if (VARVE_UNLIKELY(world->reclaim.is_due) &&
               !(world->scene_hooks && world->scene_hooks->is_held)) {
        varve_reclaim_tables(world);
    }
    if (VARVE_UNLIKELY(world->external) && varve_took_effect(status) &&
        world->external->restore(world, false) != VARVE_OK) {
        status = VARVE_ERR_PARTIAL;
    }
    if (VARVE_UNLIKELY(world->scene_hooks)) {
        if (world->scene_hooks->is_held) {
            return status;
        }
        const varve_status synced = world->scene_hooks->sync(world, !varve_took_effect(status));
        status = status == VARVE_OK ? synced : status;
    }
    const varve_status reacted = world->react ? world->react(world) : VARVE_OK;
    return status == VARVE_OK ? reacted : status;
}

/* ---- Checking arguments ---- */

varve_status varve_world_check_entity(varve_world *world, varve_entity entity) {
    varve_host *host = varve_world_host(world);
    if (varve_is_alive(world, entity)) {
        return VARVE_OK;
    }
    if (entity == 0) {
        return VARVE_FAIL(host, VARVE_ERR_STALE, "the null entity is not alive");
    }
    if (varve_is_placeholder(entity)) {
        return VARVE_FAIL(host, VARVE_ERR_STALE,
                          VARVE_ENTITY_FORMAT
                          " is not alive: it is a placeholder, good only in its own command buffer",
                          VARVE_ENTITY_PARTS(entity));
    }
    return VARVE_FAIL(host, VARVE_ERR_STALE, VARVE_ENTITY_FORMAT " is not alive: its handle is stale",
                      VARVE_ENTITY_PARTS(entity));
}

varve_status varve_check_component(const varve_world *world, varve_host *host, varve_component component) {
    const varve_type *type = varve_type_of(&world->storage, component);
    if (type && type->is_switch) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "'%s' is a switch, not a component: use varve_toggle",
                          type->desc.name);
    }
    if (type) {
        return VARVE_OK;
    }
    const char *cause = component.id == 0                              ? "it is the null component"
                        : component.id < world->storage.registry.count ? "it was unregistered"
                                                                       : "it is not registered in this world";
    return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "unknown component %" PRIu32 ": %s", component.id, cause);
}

varve_status varve_world_check_flags(varve_world *world, uint32_t flags, uint32_t allowed, const char *call) {
    if (flags & ~allowed) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "flags 0x%" PRIx32 " are not for %s",
                          flags & ~allowed, call);
    }
    return VARVE_OK;
}

varve_status varve_check_list(varve_host *host, const void *items, size_t count, const char *name) {
    if (!items && count > 0) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "the list of %zu %s is NULL", count, name);
    }
    return VARVE_OK;
}

varve_status varve_check_once(varve_world *world, varve_component component) {
    const varve_status status = varve_world_check_component(world, component);
    if (status == VARVE_OK && !varve_visited_insert(&world->storage, component.id)) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "component '%s' is named twice",
                          varve_type_of(&world->storage, component)->desc.name);
    }
    return status == VARVE_OK && VARVE_UNLIKELY(world->is_local_step)
               ? varve_world_check_local(world, component)
               : status;
}

varve_status varve_world_report_missing(varve_world *world, varve_entity entity, varve_component component) {
    return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MISSING,
                      VARVE_ENTITY_FORMAT " has no component '%s'", VARVE_ENTITY_PARTS(entity),
                      varve_type_of(&world->storage, component)->desc.name);
}

const varve_error *varve_last_error(const varve_world *world) {
    static const varve_error no_world = {VARVE_ERR_ARGUMENT, "the world is NULL"};
    return world ? &world->storage.host.error : &no_world;
}
