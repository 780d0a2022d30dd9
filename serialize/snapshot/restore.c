#include "serialize/snapshot/restore.h"

#include "serialize/snapshot/restore_source.h"

/* ---- Matching types ---- */

varve_type *varve_restore_type(const varve_restore *restore, const varve_type *saved) {
    varve_type *type = varve_type_of(&restore->world->storage, (varve_component){saved->id});
    return type == saved ? type : varve_storage_lookup(&restore->world->storage, saved->desc.name);
}

bool varve_restore_match(varve_restore *restore, const varve_type *saved) {
    const varve_type *type = varve_restore_type(restore, saved);
    if (type == saved) {
        return true;
    }
    restore->is_foreign = true;
    if (!type) {
        varve_report(varve_world_host(restore->world), VARVE_ERR_MISMATCH,
                     "the snapshot has component '%s', which is not registered in this world",
                     saved->desc.name);
    }
    return type && varve_type_match(varve_world_host(restore->world), type, saved, VARVE_LOCAL) == VARVE_OK;
}

/* Decides whether the snapshot is foreign, and checks that the world can take it. Sets the world's base to
 * the snapshot, or to none if that is foreign. */
static bool match(varve_restore *restore, varve_store *store) {
    const uint32_t max_slot = restore->world->storage.index.max_slot;
    if (!restore->is_foreign) {
        assert(store && restore->snapshot->store == store);
        restore->base = restore->snapshot;
        varve_store_rebase(store, restore->base);
    }
    for (int part = 0; part < VARVE_SNAPSHOT_PARTS; part++) {
        if (varve_parts[part]->match && !varve_parts[part]->match(restore)) {
            return false;
        }
    }
    if (!restore->is_foreign) {
        return true;
    }
    if (varve_snapshot_next_entity(restore->snapshot, max_slot)) {
        varve_report(varve_world_host(restore->world), VARVE_ERR_LIMIT,
                     "the snapshot has an entity past this world's slot limit (max_slot) of %" PRIu32,
                     max_slot);
        return false;
    }
    restore->base = NULL;
    if (store) {
        varve_store_rebase(store, NULL);
    }
    return true;
}

/* ---- Planning and committing ---- */

static varve_status plan(varve_restore *restore) {
    bool planned = true;
    restore->planned = varve_dirty_collect(&restore->world->storage);
    for (int part = 0; planned && part < VARVE_SNAPSHOT_PARTS; part++) {
        planned = varve_parts[part]->reserve(restore);
    }
    if (planned && varve_restore_find_effects(restore)) {
        return VARVE_OK;
    }
    const varve_status status = varve_last_error(restore->world)->status;
    for (int part = 0; part < VARVE_SNAPSHOT_PARTS; part++) {
        if (varve_parts[part]->cancel) {
            varve_parts[part]->cancel(restore);
        }
    }
    return status;
}

static void commit(varve_restore *restore, varve_store *store, bool is_exact) {
    varve_world *world = restore->world;
    varve_restore_record_farewells(restore);
    world->is_restoring = true;
    for (int part = 0; part < VARVE_SNAPSHOT_PARTS; part++) {
        varve_parts[part]->commit(restore);
    }
    world->is_restoring = false;
    varve_stream_finish();
    varve_world_move_epoch(world);
    if (!store || restore->is_foreign) {
        return;
    }
    varve_bookmarks_restore(&world->bookmarks, restore->snapshot->bookmarks,
                            restore->snapshot->bookmark_count);
    if (is_exact) {
        varve_store_mark_saved(store, store->base);
    } else {
        varve_store_rebase(store, NULL);
    }
}

static varve_status restore_world(varve_restore *restore, varve_store *store, uint32_t flags) {
    varve_world *world = restore->world;
    varve_status status = match(restore, store) ? plan(restore) : varve_last_error(world)->status;
    if (status != VARVE_OK) {
        return status;
    }
    /* Once observers have been told of removals, the restore can no longer be cancelled. */
    varve_restore_announce(restore, restore->farewells);
    if (restore->notifies && restore->farewells && !varve_boxes_replan(restore)) {
        status = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                            "the world is restored, but for what observers wrote meanwhile: %s",
                            varve_last_error(world)->message);
    }
    commit(restore, store, status == VARVE_OK);
    if (flags & VARVE_RESTORE_RETIRE) {
        varve_index_retire_issued(&world->storage.index);
    }
    if (world->scene_hooks) {
        world->scene_hooks->restored(world);
    }
    varve_restore_announce(restore, restore->greetings);
    return status;
}

varve_status varve_snapshot_restore(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    varve_status status = varve_world_begin(world, "restore a snapshot");
    if (status != VARVE_OK ||
        (status = varve_world_check_flags(world, flags, VARVE_RESTORE_RETIRE | VARVE_RESTORE_NOTIFY,
                                          "restoring a snapshot")) != VARVE_OK) {
        return status;
    }
    if (!snapshot) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the snapshot to restore is NULL");
    }
    if ((flags & VARVE_RESTORE_NOTIFY) && world->scene_hooks && !world->scene_hooks->is_held) {
        varve_snapshot_enter(snapshot);
        status = varve_restore_with_hooks(world, snapshot, flags);
        varve_snapshot_leave(snapshot);
        return status;
    }
    varve_store *store = varve_store_of(world);
    varve_restore restore = {.world = world,
                             .snapshot = snapshot,
                             .is_foreign = snapshot->store != store,
                             .streams = snapshot->stats.data_bytes >= VARVE_STREAMING_BYTES,
                             .notifies = (flags & VARVE_RESTORE_NOTIFY) && world->observers.list.count > 0};
    varve_store_enter(store);
    varve_snapshot_enter(snapshot);
    status = restore_world(&restore, store, flags);
    varve_snapshot_leave(snapshot);
    varve_store_leave(store);
    return varve_world_end(world, status);
}
