/* Exchanging the entities and resources of two worlds. */
#include "core/world/world.h"
#include "storage/base/prefix.h"

#include <string.h>

static varve_status check_types_agree(varve_storage *storage, const varve_storage *other) {
    for (uint32_t id = 1; id < VARVE_MAX(storage->registry.count, other->registry.count); id++) {
        const varve_type *here = varve_type_of(storage, (varve_component){id});
        const varve_type *there = varve_type_of(other, (varve_component){id});
        if (!here && !there) {
            continue;
        }
        if (!here || !there || strcmp(here->desc.name, there->desc.name) != 0) {
            return VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH,
                              "cannot swap worlds whose types disagree: component %" PRIu32
                              " is '%s' here and '%s' in the other",
                              id, here ? here->desc.name : "(none)", there ? there->desc.name : "(none)");
        }
        const varve_status status = varve_type_match(&storage->host, here, there, UINT32_MAX);
        if (status != VARVE_OK) {
            return status;
        }
    }
    return VARVE_OK;
}

static varve_status check_swap(varve_storage *storage, const varve_storage *other) {
    const varve_allocator *a = &storage->memory.allocator;
    const varve_allocator *b = &other->memory.allocator;
    if (a->allocate != b->allocate || a->release != b->release || a->user != b->user) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH, "cannot swap worlds with different allocators");
    }
    if (varve_chunk_size(storage) != varve_chunk_size(other)) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH,
                          "cannot swap worlds with different chunk sizes: %zu and %zu",
                          varve_chunk_size(storage), varve_chunk_size(other));
    }
    if (varve_index_next_live(&storage->index, other->index.max_slot) ||
        varve_index_next_live(&other->index, storage->index.max_slot)) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_LIMIT,
                          "cannot swap worlds when one has an entity past the other's max_slot");
    }
    return VARVE_OK;
}

/* The library registers some types on first use, such as the clock and event queues, so one world may have
 * more than the other. This registers them in `to` under the same ids. It stops at the first type of the
 * program's. */
static varve_status share_library_types(varve_world *to, const varve_world *from) {
    for (size_t id = to->storage.registry.count; id < from->storage.registry.count; id++) {
        const varve_component_desc *desc = varve_describe(from, (varve_component){(uint32_t)id});
        if (desc && (!varve_has_prefix(desc->name, "varve.") || varve_lookup(to, desc->name).id)) {
            break;
        }
        if (!varve_world_copy_next_type(to, from)) {
            return varve_last_error(to)->status;
        }
    }
    return VARVE_OK;
}

/* Reserves for the world to lose all its entities, and to receive the other's. */
static varve_status reserve_swap(varve_world *world, const varve_world *other) {
    const varve_table_list *tables = &other->storage.tables;
    for (size_t i = 0; i < tables->count; i++) {
        const varve_table *table = tables->items[i];
        varve_table *twin;
        const varve_status status =
            table->rows.count > 0
                ? varve_world_table(world, varve_table_components(table), table->column_count - 1, &twin)
                : VARVE_OK;
        if (status != VARVE_OK) {
            return status;
        }
    }
    const bool reserved =
        varve_storage_reserve_swap(&world->storage, &other->storage) &&
        varve_resources_extend(world, VARVE_MIN(other->resources.count, world->storage.registry.count)) &&
        varve_removals_expect_all(world);
    return reserved ? VARVE_OK : VARVE_ERR_MEMORY;
}

static varve_status match_types(varve_world *world, varve_world *other) {
    varve_status status = share_library_types(world, other);
    if (status == VARVE_OK && (status = share_library_types(other, world)) != VARVE_OK) {
        varve_report(varve_world_host(world), status, "%s", varve_last_error(other)->message);
    }
    return status == VARVE_OK ? check_types_agree(&world->storage, &other->storage) : status;
}

/* The status of the whole call, given one from `other`. The caller looks for the message in `world`. */
static varve_status join_status(varve_world *world, varve_status status, const varve_world *other,
                                varve_status others) {
    return status != VARVE_OK || others == VARVE_OK
               ? status
               : VARVE_FAIL(varve_world_host(world), others, "in the other world: %s",
                            varve_last_error(other)->message);
}

static varve_status prepare_swap(varve_world *world, varve_world *other) {
    varve_status status = check_swap(&world->storage, &other->storage);
    if (status != VARVE_OK || (status = match_types(world, other)) != VARVE_OK) {
        return status;
    }
    if ((status = varve_world_save_external(world, VARVE_TO_KEEP)) != VARVE_OK ||
        (status = join_status(world, status, other, varve_world_save_external(other, VARVE_TO_KEEP))) !=
            VARVE_OK ||
        (status = reserve_swap(world, other)) != VARVE_OK) {
        return status;
    }
    /* The call was made on `world`, so a failure in the other is reported there. */
    other->storage.memory.host = other->storage.contents.host = varve_world_host(world);
    status = reserve_swap(other, world);
    other->storage.memory.host = other->storage.contents.host = varve_world_host(other);
    return status;
}

/* Runs the ending hooks of one world. The other is busy meanwhile, so that they cannot spoil the plan. */
static varve_status end_scene(varve_world *world, varve_world *other) {
    if (!world->scene_hooks) {
        return VARVE_OK;
    }
    varve_host_enter(varve_world_host(other));
    varve_status status = world->scene_hooks->swapping(world);
    /* The hooks may have changed external state, such as by taking their bodies out of it. */
    if (varve_world_save_external(world, VARVE_TO_KEEP) != VARVE_OK) {
        status = VARVE_ERR_PARTIAL;
    }
    varve_host_leave(varve_world_host(other));
    return status;
}

static varve_scene_mark mark_of(const varve_world *world) {
    return world->scene_hooks ? world->scene_hooks->mark(world) : (varve_scene_mark){0};
}

static void finish_swap(varve_world *world, varve_scene_mark arrived) {
    varve_world_move_epoch(world);
    world->id_key = 0;
    if (world->scene_hooks) {
        world->scene_hooks->swapped(world, arrived);
    }
}

static varve_status swap(varve_world *world, varve_world *other) {
    const size_t type_count = world->storage.registry.count, other_type_count = other->storage.registry.count;
    varve_status status = prepare_swap(world, other);
    if (status != VARVE_OK) {
        varve_world_forget_types(world, (uint32_t)type_count);
        varve_world_forget_types(other, (uint32_t)other_type_count);
        return status;
    }
    status = end_scene(world, other);
    status = join_status(world, status, other, end_scene(other, world));
    varve_removals_record_all(world);
    varve_removals_record_all(other);
    varve_storage_swap(&world->storage, &other->storage);
    varve_resources_swap(world, other);
    const varve_scene_mark leaving = mark_of(world);
    finish_swap(world, mark_of(other));
    finish_swap(other, leaving);
    return status;
}

varve_status varve_world_swap(varve_world *world, varve_world *other) {
    varve_status status = varve_world_begin(world, "swap worlds");
    if (status != VARVE_OK) {
        return status;
    }
    if (!other || other == world) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "cannot swap a world with %s",
                          other ? "itself" : "NULL");
    }
    if (varve_busy_check(&varve_world_host(other)->busy, varve_world_host(world), "swap with a world",
                         NULL) != VARVE_OK) {
        return VARVE_ERR_BUSY;
    }
    varve_reclaim_begin(&other->reclaim, &other->storage);
    status = swap(world, other);
    if (!varve_took_effect(status)) {
        varve_reclaim_reserved(other);
    }
    return varve_world_end(world, join_status(world, status, other, varve_world_end(other, VARVE_OK)));
}
