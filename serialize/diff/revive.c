/* Reviving a subtree, by applying the diff from nothing to that part of a snapshot. */
#include "serialize/diff/plan.h"

/* The next slot in root's subtree, each parent before its children, or 0. */
static uint32_t next_below(const varve_snapshot *snapshot, uint32_t root, uint32_t slot) {
    varve_links links = varve_snapshot_links(snapshot, slot);
    if (links.first_child) {
        return links.first_child;
    }
    while (slot != root && !links.next) {
        slot = links.parent;
        links = varve_snapshot_links(snapshot, slot);
    }
    return slot == root ? 0 : links.next;
}

static varve_status check(varve_world *world, const varve_snapshot *snapshot, varve_entity root) {
    varve_host *host = varve_world_host(world);
    if (!snapshot) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "cannot revive a subtree: the snapshot is NULL");
    }
    if (!varve_snapshot_is_alive(snapshot, root)) {
        return VARVE_FAIL(host, VARVE_ERR_MISSING,
                          "cannot revive " VARVE_ENTITY_FORMAT ": the snapshot does not have it",
                          VARVE_ENTITY_PARTS(root));
    }
    const varve_entity parent = varve_snapshot_parent(snapshot, root);
    if (parent && !varve_is_alive(world, parent)) {
        return VARVE_FAIL(host, VARVE_ERR_STALE,
                          "cannot revive " VARVE_ENTITY_FORMAT ": its parent, " VARVE_ENTITY_FORMAT
                          ", is gone",
                          VARVE_ENTITY_PARTS(root), VARVE_ENTITY_PARTS(parent));
    }
    for (uint32_t slot = varve_slot(root); slot; slot = next_below(snapshot, varve_slot(root), slot)) {
        const varve_entity occupant = varve_entity_at(world, slot);
        if (occupant) {
            return VARVE_FAIL(host, VARVE_ERR_EXISTS,
                              "cannot revive " VARVE_ENTITY_FORMAT ": slot %" PRIu32
                              " is taken: " VARVE_ENTITY_FORMAT " is alive",
                              VARVE_ENTITY_PARTS(root), slot, VARVE_ENTITY_PARTS(occupant));
        }
    }
    return VARVE_OK;
}

/* Puts the root after the nearest of its earlier siblings that is still there. */
static void choose_position(const varve_world *world, varve_comparison *compare, varve_entity root) {
    for (size_t i = 0; i < compare->diff->count; i++) {
        varve_diff_entry *entry = varve_diff_entry_at(compare->diff, i);
        while (entry->entity == root && entry->after.previous &&
               varve_parent(world, entry->after.previous) != entry->after.parent) {
            entry->after.previous =
                varve_view_previous_sibling(&compare->after, varve_slot(entry->after.previous));
        }
    }
}

static varve_status revive(varve_world *world, const varve_snapshot *snapshot, varve_entity root) {
    varve_comparison compare;
    if (!varve_comparison_begin(&compare, (varve_view){0}, (varve_view){snapshot, NULL},
                                world->storage.memory.allocator, varve_world_host(world))) {
        return VARVE_ERR_MEMORY;
    }
    uint32_t slot = varve_slot(root);
    while (slot && varve_suspects_add(&compare.suspects, slot, VARVE_SUSPECT_ALL)) {
        slot = next_below(snapshot, varve_slot(root), slot);
    }
    varve_status status = VARVE_ERR_MEMORY;
    if (slot == 0 && varve_diff_pair_sets(&compare) && varve_diff_list_entities(&compare)) {
        choose_position(world, &compare, root);
        status = varve_plan_apply(world, compare.diff, NULL, compare.diff->count, 0);
    }
    varve_comparison_end(&compare, false);
    return status;
}

varve_status varve_revive_subtree(varve_world *world, const varve_snapshot *snapshot, varve_entity root) {
    varve_status status = varve_world_begin(world, "revive a subtree");
    if (status != VARVE_OK || (status = check(world, snapshot, root)) != VARVE_OK) {
        return status;
    }
    return varve_world_end(world, revive(world, snapshot, root));
}
