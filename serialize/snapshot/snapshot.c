/* A snapshot's life in its store: entering the list, being the base, and ending. */
#include "serialize/snapshot/part.h"

_Static_assert(offsetof(varve_snapshot, trees) == sizeof(varve_node), "a snapshot's trees are its children");

const varve_part *const varve_parts[VARVE_SNAPSHOT_PARTS] = {[VARVE_PART_BOXES] = &varve_boxes_part,
                                                             [VARVE_PART_SPARSE] = &varve_sparse_part,
                                                             [VARVE_PART_CHUNKS] = &varve_chunks_part,
                                                             [VARVE_PART_INDEX] = &varve_index_part};

/* ---- The base ---- */

void varve_store_set_base(varve_store *store, varve_snapshot *snapshot) {
    store->base = snapshot;
    store->world->storage.dirty.snapshot_tick = varve_snapshot_clean_tick(snapshot);
    store->world->storage.hashes.saved = snapshot ? &snapshot->sums : NULL;
}

void varve_store_rebase(varve_store *store, const varve_snapshot *snapshot) {
    assert(!snapshot || snapshot->store == store);
    for (int part = 0; snapshot != store->base && part < VARVE_SNAPSHOT_PARTS; part++) {
        varve_parts[part]->rebase(store->world, varve_snapshot_tree(store->base, (varve_part_id)part),
                                  varve_snapshot_tree(snapshot, (varve_part_id)part));
    }
    varve_store_set_base(store, (varve_snapshot *)snapshot);
}

void varve_store_mark_saved(varve_store *store, varve_snapshot *snapshot) {
    varve_world *world = store->world;
    snapshot->tick = varve_dirty_collect(&world->storage);
    for (int part = 0; part < VARVE_SNAPSHOT_PARTS; part++) {
        varve_parts[part]->mark_saved(world);
    }
    varve_store_set_base(store, snapshot);
    varve_hashes_share(&world->storage);
}

void varve_store_start_afresh(varve_store *store) {
    varve_store_rebase(store, NULL);
    store->trusted_from = store->world->storage.head.tick;
}

varve_status varve_store_validate(const varve_store *store) {
    const varve_type *type = NULL;
    const char *broken = NULL;
    for (int part = VARVE_SNAPSHOT_PARTS; !broken && part-- > 0;) {
        broken = varve_parts[part]->check(store->world, store->base, &type);
    }
    if (type) {
        return VARVE_FAIL(store->memory.host, VARVE_ERR_MISMATCH,
                          "component '%s' was written but not marked dirty: outside its range, through a "
                          "const pointer, or through one kept past a mark, snapshot or checksum",
                          type->desc.name);
    }
    return broken ? VARVE_FAIL(store->memory.host, VARVE_ERR_MISMATCH,
                               "the world differs from its last snapshot where it is not dirty: expected %s",
                               broken)
                  : VARVE_OK;
}

/* ---- The list ---- */

static varve_node *node_of(varve_snapshot *snapshot) {
    return snapshot ? &snapshot->node : NULL;
}

static void join(varve_store *store, varve_snapshot *before, varve_snapshot *after) {
    *(before ? &before->after : &store->first) = after;
    if (after) {
        after->before = before;
    }
}

void varve_snapshot_enlist(varve_snapshot *snapshot) {
    varve_store *store = snapshot->store;
    varve_snapshot *before = store->base, *after = before ? before->after : store->first;
    join(store, before, snapshot);
    join(store, snapshot, after);
    varve_nodes_enter(store, &snapshot->node, node_of(before), node_of(after));
    store->snapshot_count++;
}

varve_snapshot *varve_snapshot_retain(const varve_snapshot *snapshot) {
    if (snapshot) {
        varve_hold(&snapshot->owners);
    }
    return (varve_snapshot *)snapshot;
}

void varve_snapshot_destroy(varve_snapshot *snapshot) {
    if (!snapshot) {
        return;
    }
    varve_store *store = snapshot->store;
    const varve_busy *busy = varve_is_busy(&store->busy) ? &store->busy : &snapshot->busy;
    if (!varve_is_held(&snapshot->owners) &&
        varve_busy_check(busy, store->memory.host, "destroy a snapshot", NULL) != VARVE_OK) {
        return;
    }
    if (!varve_let_go(&snapshot->owners)) {
        return;
    }
    varve_snapshot *before = snapshot->before, *after = snapshot->after;
    if (store->base == snapshot) {
        varve_store_rebase(store, before ? before : after);
    }
    varve_assembled_bequeath(snapshot);
    join(store, before, after);
    varve_store_enter(store); /* destroy hooks run while the counts are half changed */
    varve_nodes_leave(store, &snapshot->node, node_of(before), node_of(after));
    varve_store_leave(store);
    store->snapshot_count--;
    varve_store_collect(store);
}
