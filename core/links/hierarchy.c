/* Changing the hierarchy. hierarchy_walk.c reads it. */
#include "core/links/hierarchy.h"

#include "core/links/tagging.h"

void varve_hierarchy_unlink(varve_world *world, uint32_t slot) {
    if (varve_parent_slot(&world->storage.index, slot)) {
        varve_links_detach(&world->storage.index, slot);
        varve_world_relinked(world, slot);
    }
}

void varve_hierarchy_link(varve_world *world, uint32_t slot, uint32_t parent, uint32_t before) {
    varve_links_attach(&world->storage.index, slot, parent, before);
    varve_world_relinked(world, slot);
}

bool varve_hierarchy_reserve_children(varve_storage *storage, varve_entity parent, size_t count) {
    for (uint32_t page = storage->index.lowest >> VARVE_PAGE_SLOT_BITS; count > 0; page++) {
        const size_t here = varve_index_count_free(&storage->index, page, count);
        if (here > 0 && !varve_index_open_links(&storage->contents, &storage->index, page)) {
            return false;
        }
        count -= here;
    }
    return !parent || varve_links_reserve(storage, varve_slot(parent));
}

static void relink(varve_world *world, uint32_t slot, varve_entity parent, uint32_t before) {
    varve_hierarchy_unlink(world, slot);
    if (parent) {
        varve_hierarchy_link(world, slot, varve_slot(parent), before);
    }
}

/* The general path, for a world in which a move may have observers, or change what a subtree inherits. */
static varve_status move_subtree(varve_world *world, varve_entity child, varve_entity parent,
                                 uint32_t before) {
    const varve_links *links = varve_links_of(&world->storage.index, varve_slot(child));
    const bool moves = links->parent != varve_slot(parent) || links->next != before;
    varve_tagging plan;
    varve_status status = varve_tagging_open(&plan, world);
    if (status != VARVE_OK) {
        return status;
    }
    if (moves && !varve_transitions_add(world, &plan.transitions, VARVE_ON_REPARENT, child, 0)) {
        return VARVE_ERR_MEMORY;
    }
    if ((status = varve_tagging_inherit(&plan, child, parent, NULL)) != VARVE_OK ||
        (status = varve_tagging_reserve(&plan)) != VARVE_OK) {
        return status;
    }
    varve_tagging_begin(&plan);
    relink(world, varve_slot(child), parent, before);
    varve_tagging_finish(&plan);
    return VARVE_OK;
}

static varve_status reparent(varve_world *world, varve_entity child, varve_entity parent, uint32_t before) {
    varve_storage *storage = &world->storage;
    const uint32_t slot = varve_slot(child);
    if (parent && varve_hierarchy_contains(&storage->index, slot, varve_slot(parent))) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_CYCLE,
                          VARVE_ENTITY_FORMAT " cannot go under " VARVE_ENTITY_FORMAT
                                              ": that would be a cycle, making it its own ancestor",
                          VARVE_ENTITY_PARTS(child), VARVE_ENTITY_PARTS(parent));
    }
    if (parent && !(varve_links_reserve(storage, slot) && varve_links_reserve(storage, varve_slot(parent)))) {
        return VARVE_ERR_MEMORY;
    }
    if (VARVE_UNLIKELY(storage->has_inherited_tags || (world->observers.any_events & VARVE_ON_REPARENT))) {
        return varve_world_end(world, move_subtree(world, child, parent, before));
    }
    relink(world, slot, parent, before);
    /* Nothing was reserved and no observer ran, so only a scene needs the call to end. */
    return world->scene_hooks ? varve_world_end(world, VARVE_OK) : VARVE_OK;
}

varve_status varve_set_parent(varve_world *world, varve_entity child, varve_entity parent) {
    varve_status status = varve_world_begin(world, "set a parent");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, child)) != VARVE_OK ||
        (parent && (status = varve_world_check_entity(world, parent)) != VARVE_OK)) {
        return status;
    }
    return reparent(world, child, parent, 0);
}

varve_status varve_insert_before(varve_world *world, varve_entity child, varve_entity sibling) {
    varve_status status = varve_world_begin(world, "set a parent");
    if (status != VARVE_OK || (status = varve_world_check_entity(world, child)) != VARVE_OK ||
        (status = varve_world_check_entity(world, sibling)) != VARVE_OK) {
        return status;
    }
    const varve_entity parent = varve_parent(world, sibling);
    if (!parent) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT,
                          VARVE_ENTITY_FORMAT " is a root, and roots have no order to insert in",
                          VARVE_ENTITY_PARTS(sibling));
    }
    return child == sibling ? VARVE_OK : reparent(world, child, parent, varve_slot(sibling));
}
