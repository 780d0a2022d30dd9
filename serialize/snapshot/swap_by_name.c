/* Swapping two worlds that have registered types independently.
 *
 * Each first gets the other's types. If their ids then agree, the swap is the ordinary one. Otherwise a
 * restore, which matches types by name, copies each world into a twin of the other, and the twins are swapped
 * in. */
#include "core/world/world.h"

#include <varve/binding.h>

static const varve_type *type_at(const varve_world *world, size_t id) {
    return varve_type_of(&world->storage, (varve_component){(uint32_t)id});
}

/* Fails a call on `world` with the reason from another. */
static varve_status fail_like(varve_world *world, const varve_world *other) {
    const varve_error *cause = varve_last_error(other);
    return world == other
               ? cause->status
               : VARVE_FAIL(varve_world_host(world), cause->status, "cannot swap worlds: %s", cause->message);
}

static bool share_types(varve_world *to, const varve_world *from) {
    for (size_t id = 1; id < from->storage.registry.count; id++) {
        const varve_type *type = type_at(from, id);
        const bool is_needed =
            type ? !varve_lookup(to, type->desc.name).id : id == to->storage.registry.count;
        if (is_needed && !varve_world_copy_type(to, from, (uint32_t)id)) {
            return false;
        }
    }
    return true;
}

static bool ids_agree(const varve_world *world, const varve_world *other) {
    for (size_t id = 1; id < world->storage.registry.count; id++) {
        const varve_type *type = type_at(world, id);
        if (type && varve_lookup(other, type->desc.name).id != id) {
            return false;
        }
    }
    return true;
}

/* A world `like` the model, with all that a snapshot holds of `source`. NULL after reporting to `caller`. */
static varve_world *copy_like(varve_world *caller, const varve_world *model, varve_world *source) {
    const varve_storage *storage = &model->storage;
    varve_world *twin =
        varve_world_create(&(varve_world_desc){.allocator = storage->memory.allocator,
                                               .chunk_size = varve_chunk_size(storage),
                                               .like = model,
                                               .max_slot = storage->index.max_slot,
                                               .no_huge_pages = !storage->chunk_pools[0].huge_pages});
    if (!twin) {
        varve_report(varve_world_host(caller), VARVE_ERR_MEMORY, "out of memory for swapping worlds");
        return NULL;
    }
    varve_snapshot *snapshot = varve_snapshot_take(source, 0);
    const bool is_copied = snapshot && varve_snapshot_restore(twin, snapshot, 0) == VARVE_OK;
    if (!is_copied) {
        fail_like(caller, snapshot ? twin : source);
        varve_world_destroy(twin);
    }
    varve_snapshot_destroy(snapshot);
    return is_copied ? twin : NULL;
}

/* Moves a local value of an entity, or with 0 the resource, through `room`. */
static bool move_value(varve_world *to, varve_world *from, const varve_type *type, varve_entity entity,
                       void *room) {
    const varve_component here = varve_lookup(to, type->desc.name), there = {type->id};
    if ((entity ? varve_take(from, entity, there, room) : varve_resource_remove(from, there, room)) !=
        VARVE_OK) {
        return false;
    }
    const bool is_moved = varve_took_effect(entity ? varve_set_moved(to, entity, here, room)
                                                   : varve_resource_set_moved(to, here, room));
    if (!is_moved || !varve_type_has_hooks(type)) {
        varve_destroy_values(from, there, room, 1);
    }
    return is_moved;
}

/* No snapshot holds local values, so they follow their entities one by one. False if any was lost. */
static bool move_locals(varve_world *to, varve_world *from) {
    bool is_whole = true;
    for (size_t id = 1; id < from->storage.registry.count; id++) {
        const varve_type *type = type_at(from, id);
        const varve_component component = {(uint32_t)id};
        if (!type || !varve_type_is_local(type) ||
            (!varve_count(from, component) && !varve_resource(from, component))) {
            continue;
        }
        const size_t size = VARVE_MAX(type->desc.size, 1),
                     align = VARVE_MAX(type->desc.align, VARVE_PLAIN_ALIGN);
        void *room = varve_allocate_aligned(&from->storage.memory, size, align, "a local value");
        for (varve_entity entity = 0; room && (entity = varve_next_entity(from, entity));) {
            is_whole &= !varve_has(from, entity, component) || move_value(to, from, type, entity, room);
        }
        is_whole &= room && (!varve_resource(from, component) || move_value(to, from, type, 0, room));
        varve_release_aligned(&from->storage.memory, room, size, align);
    }
    return is_whole;
}

/* Afterwards each twin has what its world had. */
static varve_status swap_twins_in(varve_world *world, varve_world *twin, varve_world *other,
                                  varve_world *others_twin) {
    const varve_status others = varve_world_swap(other, others_twin);
    if (!varve_took_effect(others)) {
        return fail_like(world, other);
    }
    const varve_status status = varve_world_swap(world, twin);
    if (!varve_took_effect(status)) {
        return varve_took_effect(varve_world_swap(other, others_twin))
                   ? status
                   : VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                                "out of memory: the other world has a copy of this one, which is unchanged");
    }
    const bool has_locals = move_locals(world, others_twin);
    if (!move_locals(other, twin) || !has_locals) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                          "the worlds were swapped, but there was no memory for all their local values");
    }
    return status == VARVE_OK && others != VARVE_OK ? fail_like(world, other) : status;
}

varve_status varve_world_swap_by_name(varve_world *world, varve_world *other) {
    /* The ordinary call names what is wrong with these. */
    if (!world || !other || world == other || varve_host_is_busy(varve_world_host(world)) ||
        varve_host_is_busy(varve_world_host(other))) {
        return varve_world_swap(world, other);
    }
    if (!share_types(world, other)) {
        return fail_like(world, world);
    }
    if (!share_types(other, world)) {
        return fail_like(world, other);
    }
    if (ids_agree(world, other)) {
        return varve_world_swap(world, other);
    }
    varve_world *twin = copy_like(world, world, other);
    varve_world *others_twin = twin ? copy_like(world, other, world) : NULL;
    const varve_status status =
        others_twin ? swap_twins_in(world, twin, other, others_twin) : fail_like(world, world);
    varve_world_destroy(others_twin);
    varve_world_destroy(twin);
    return status;
}
