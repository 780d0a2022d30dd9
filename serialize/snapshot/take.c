/* Taking a snapshot. It is built aside, and only then becomes the base from which nothing is dirty. */
#include "serialize/snapshot/part.h"

varve_snapshot *varve_draft_begin(varve_store *store, const varve_snapshot *base) {
    const varve_world *world = store->world;
    const size_t bookmark_count = world->bookmarks.count;
    varve_snapshot *snapshot = (varve_snapshot *)varve_store_allocate(
        store, sizeof *snapshot + bookmark_count * sizeof(varve_bookmark));
    if (!snapshot) {
        return NULL;
    }
    *snapshot = (varve_snapshot){.node = snapshot->node,
                                 .store = store,
                                 .stats = {.entity_count = varve_entity_count(world),
                                           .table_count = base ? base->stats.table_count : 0,
                                           .data_bytes = base ? base->stats.data_bytes : 0},
                                 .page_count = world->storage.head.page_count,
                                 .chunk_limit = (uint32_t)world->storage.directory.count,
                                 .epoch = world->epoch,
                                 .bookmark_count = bookmark_count};
    snapshot->node.child_count = VARVE_SNAPSHOT_PARTS;
    if (world->scene_hooks) {
        snapshot->scene = world->scene_hooks->mark(world);
    }
    if (base) {
        memcpy(snapshot->trees, base->trees, sizeof snapshot->trees);
    }
    for (size_t i = 0; i < bookmark_count; i++) {
        snapshot->bookmarks[i] = world->bookmarks.items[i];
    }
    return snapshot;
}

static varve_snapshot *build(varve_store *store) {
    const varve_draft draft = {store->world, store, store->base, varve_draft_begin(store, store->base)};
    for (int part = 0; draft.snapshot && part < VARVE_SNAPSHOT_PARTS; part++) {
        if (!varve_parts[part]->save(&draft)) {
            varve_node_discard(store, &draft.snapshot->node);
            return NULL;
        }
    }
    return draft.snapshot;
}

static varve_snapshot *take_snapshot(varve_store *store, uint32_t flags) {
    if ((flags & VARVE_SNAPSHOT_VERIFY) && varve_store_validate(store) != VARVE_OK) {
        return NULL;
    }
    if (flags & VARVE_SNAPSHOT_FULL) {
        varve_store_start_afresh(store);
    }
    const size_t used_before = store->snapshot_count + store->keepers > 0 ? store->used_bytes : 0;
    varve_store_weigh_world(store);
    varve_snapshot *snapshot = build(store);
    varve_stream_finish();
    if (snapshot) {
        varve_snapshot_stats *stats = &snapshot->stats;
        stats->copied_bytes = VARVE_MIN(stats->copied_bytes, stats->data_bytes);
        stats->allocated_bytes = store->used_bytes - used_before;
        varve_snapshot_enlist(snapshot);
        varve_store_mark_saved(store, snapshot);
        const varve_take_hook *after_take = varve_atomic_load_pointer(&store->after_take);
        if (after_take) {
            (*after_take)(store->world, 0);
        }
    }
    return snapshot;
}

varve_snapshot *varve_snapshot_take(varve_world *world, uint32_t flags) {
    varve_store *store = NULL;
    if (varve_world_begin_local(world, "take a snapshot", (varve_component){0}) != VARVE_OK ||
        varve_world_check_flags(world, flags, VARVE_SNAPSHOT_FULL | VARVE_SNAPSHOT_VERIFY,
                                "taking a snapshot") != VARVE_OK ||
        varve_world_save_external(world, VARVE_TO_READ) != VARVE_OK || !(store = varve_store_open(world))) {
        return NULL;
    }
    const bool has_ranges = varve_range_log_count(&world->storage.dirty.snapshot_ranges) > 0;
    varve_store_enter(store);
    varve_snapshot *snapshot = take_snapshot(store, flags);
    varve_store_leave(store);
    /* A write that strayed from its range shows only once the range has been saved. */
    if (snapshot && has_ranges && (flags & VARVE_SNAPSHOT_VERIFY) &&
        varve_store_validate(store) != VARVE_OK) {
        varve_snapshot_destroy(snapshot);
        return NULL;
    }
    varve_store_collect(store);
    return snapshot;
}
