/* Propagation when either component is sparse. Such values have no rows to take in order, so this walks down
 * from each root, and every run is one entity. */
#include "core/links/propagate.h"

typedef struct walker {
    varve_world *world;
    varve_propagate_desc desc; /* a copy, which `combine` cannot change */
    size_t count;
    varve_entity entities[VARVE_PROPAGATION_BATCH];
    varve_propagation runs[VARVE_PROPAGATION_BATCH];
} walker;

static const void *global_at(const walker *work, uint32_t slot) {
    return varve_get(work->world, varve_handle_at(&work->world->storage.index, slot), work->desc.global);
}

/* If the callback moves the tick, as a mark does, its batch counts as written after that. */
static void flush(walker *work) {
    const varve_tick before = work->world->storage.head.tick;
    if (work->count > 0) {
        work->desc.combine(work->runs, work->count, work->desc.user);
    }
    for (size_t i = 0; work->world->storage.head.tick != before && i < work->count; i++) {
        varve_get_mut(work->world, work->entities[i], work->desc.global);
    }
    work->count = 0;
}

/* Gathers a slot if it has both values, and returns whether it has a global one. */
static bool gather(walker *work, uint32_t slot, const void *inherited) {
    const varve_entity entity = varve_handle_at(&work->world->storage.index, slot);
    if (!varve_has(work->world, entity, work->desc.global)) {
        return false;
    }
    const void *local = varve_get(work->world, entity, work->desc.local);
    if (local) {
        work->entities[work->count] = entity;
        work->runs[work->count++] =
            (varve_propagation){1, local, varve_get_mut(work->world, entity, work->desc.global), inherited};
    }
    if (work->count == VARVE_PROPAGATION_BATCH) {
        flush(work);
    }
    return true;
}

/* Each slot with a global value hands it to all that inherit it, before the walk goes below them. */
static void gather_subtree(walker *work, uint32_t root, const void *inherited) {
    const varve_index *index = &work->world->storage.index;
    gather(work, root, inherited);
    for (uint32_t slot = root; slot; slot = varve_next_below(index, root, slot)) {
        uint32_t heir = varve_links_of(index, slot)->first_child;
        const void *global = heir ? global_at(work, slot) : NULL;
        while (heir && (global || slot == root)) {
            heir = varve_next_heir(index, slot, heir, !gather(work, heir, global ? global : inherited));
        }
    }
}

static bool may_have_changed(const varve_world *world, const varve_propagate_desc *desc) {
    const varve_index *index = &world->storage.index;
    return !desc->since || VARVE_MAX(index->links_tick, index->dropped_links_tick) > desc->since ||
           varve_changed_tick(world, desc->local) > desc->since ||
           varve_changed_tick(world, desc->global) > desc->since;
}

void varve_propagate_sparse(varve_world *world, const varve_propagate_desc *desc) {
    if (!may_have_changed(world, desc)) {
        return;
    }
    const varve_index *index = &world->storage.index;
    const uint32_t root = varve_slot(desc->root);
    walker work;
    work.world = world;
    work.desc = *desc;
    work.count = 0;
    if (root) {
        const void *inherited = NULL;
        for (uint32_t slot = root; !inherited && (slot = varve_parent_slot(index, slot));) {
            inherited = global_at(&work, slot);
        }
        gather_subtree(&work, root, inherited);
    }
    for (varve_entity entity = 0; !root && (entity = varve_next_entity(world, entity));) {
        if (!varve_parent_slot(index, varve_slot(entity))) {
            gather_subtree(&work, varve_slot(entity), NULL);
        }
    }
    flush(&work);
}
