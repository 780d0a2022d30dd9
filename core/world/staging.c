#include "core/world/staging.h"

#include "core/world/world.h"

/* A parallel system asks this without declaring the resource, which another may be replacing. */
bool varve_world_owns(const varve_world *world, const varve_type *type, const void *value) {
    return varve_owner_of(world, value) ||
           (type->id < world->resources.count &&
            value == varve_atomic_load_pointer(&world->resources.items[type->id].value));
}

varve_status varve_check_movable(const varve_world *world, varve_host *host, const varve_type *type,
                                 const void *value) {
    if (value && varve_type_is_move_only(type) && varve_world_owns(world, type, value)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "component '%s' is move-only, and the world owns this value already: take it first",
                          type->desc.name);
    }
    return VARVE_OK;
}

static varve_status check_column(varve_world *world, const varve_type *type, varve_column column,
                                 size_t count) {
    varve_host *host = varve_world_host(world);
    if (!column.data || count <= 1) {
        return varve_check_movable(world, host, type, column.data);
    }
    if (column.stride > 0 && column.stride < type->desc.size) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "stride %zu is under the size of component '%s', %zu",
                          column.stride, type->desc.name, type->desc.size);
    }
    if (column.stride > SIZE_MAX / 2 / count) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "%zu values of component '%s' at stride %zu overflow", count,
                          type->desc.name, column.stride);
    }
    if (column.stride == 0 && varve_type_is_move_only(type)) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "component '%s' is move-only, so one value cannot go to %zu entities",
                          type->desc.name, count);
    }
    return varve_check_movable(world, host, type, column.data);
}

varve_status varve_stage(varve_world *world, varve_staged *staged, varve_column column, size_t count,
                         uint32_t flags) {
    const varve_type *type = varve_type_of(&world->storage, column.component);
    assert(type);
    const size_t size = type->desc.size;
    const bool given = column.data && size > 0;
    *staged = (varve_staged){type, given ? column.data : type->initial, given ? column.stride : 0, 0};
    if (given && (flags & (varve_type_has_hooks(type) ? VARVE_STAGE_MOVE | VARVE_STAGE_MOVE_HOOKED
                                                      : VARVE_STAGE_MOVE))) {
        return VARVE_OK;
    }
    varve_status status = check_column(world, type, column, count);
    const bool hooked = (type->owns && !varve_type_is_move_only(type)) ||
                        (!given && (type->desc.construct || type->desc.relocate));
    const bool detaches = given && (flags & VARVE_STAGE_DETACH) && !type->desc.relocate;
    if (status != VARVE_OK || !(hooked || detaches)) {
        return status;
    }

    char *copies = varve_arena_array(&world->storage.memory, &world->scratch, count, size, type->desc.align,
                                     "copies of values");
    if (!copies) {
        return VARVE_ERR_MEMORY;
    }
    if (!given && (status = varve_type_construct(varve_world_host(world), type, copies, count)) != VARVE_OK) {
        return status;
    }
    const size_t batch = staged->stride == size ? count : 1;
    for (size_t done = 0; given && done < count; done += batch) {
        if (!varve_type_copy(varve_world_host(world), type, copies + done * size,
                             staged->data + done * staged->stride, batch)) {
            varve_type_destroy(varve_world_host(world), type, copies, done);
            return VARVE_ERR_MEMORY;
        }
    }
    *staged = (varve_staged){type, copies, size, hooked ? count : 0};
    return VARVE_OK;
}

void varve_unstage(varve_world *world, const varve_staged *staged, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (staged[i].copies > 0) {
            varve_type_destroy(varve_world_host(world), staged[i].type, (char *)staged[i].data,
                               staged[i].copies);
        }
    }
}
