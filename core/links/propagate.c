/* varve_propagate: checks its arguments, and chooses what to gather. */
#include "core/links/propagate.h"

static varve_status check_desc(varve_world *world, const varve_propagate_desc *desc) {
    varve_host *host = varve_world_host(world);
    if (!desc || !desc->combine) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "propagation needs a combine callback");
    }
    const varve_component both[] = {desc->local, desc->global};
    for (size_t i = 0; i < 2; i++) {
        const varve_status status = varve_world_check_component(world, both[i]);
        if (status != VARVE_OK) {
            return status;
        }
        if (varve_type_is_local(varve_type_of(&world->storage, both[i]))) {
            return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                              "cannot propagate component '%s': it has the flag VARVE_LOCAL",
                              varve_describe(world, both[i])->name);
        }
    }
    return desc->root ? varve_world_check_entity(world, desc->root) : VARVE_OK;
}

static void gather_everything(varve_propagator *work, varve_world *world) {
    const uint32_t root = varve_slot(work->desc.root);
    if (root) {
        varve_gather_subtree(work, root,
                             varve_nearest_global(work, varve_parent_slot(&work->storage->index, root)));
    } else {
        varve_gather_world(work, world);
    }
}

static void propagate_rows(varve_world *world, const varve_propagate_desc *desc) {
    varve_propagator work;
    work.storage = &world->storage;
    work.desc = *desc;
    work.table = NULL;
    work.chunk = NULL;
    work.kept = NULL;
    work.has_marks = false;
    work.end = work.runs;
    if (!desc->since || !varve_gather_changes(&work, world)) {
        gather_everything(&work, world);
    }
    varve_gather_flush(&work);
}

varve_status varve_propagate(varve_world *world, const varve_propagate_desc *desc) {
    const varve_status status = world ? check_desc(world, desc) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    VARVE_AUDIT(&world->storage.head, NULL, desc->local.id, false);
    VARVE_AUDIT(&world->storage.head, NULL, desc->global.id, true);
    varve_host_enter(varve_world_host(world));
    if (varve_sparse_set_of(&world->storage, desc->local) ||
        varve_sparse_set_of(&world->storage, desc->global)) {
        varve_propagate_sparse(world, desc);
    } else {
        propagate_rows(world, desc);
    }
    varve_host_leave(varve_world_host(world));
    return VARVE_OK;
}
