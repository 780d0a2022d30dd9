#include "serialize/snapshot/restore.h"

#include "core/frame/clock.h"
#include "core/world/id_types.h"
#include "core/world/inherited_types.h"
#include "serialize/snapshot/restore_source.h"

/* ---- Matching types ---- */

varve_type *varve_restore_type(const varve_restore *restore, const varve_type *saved) {
    varve_type *type = varve_type_of(&restore->world->storage, (varve_component){saved->id});
    return type == saved ? type : varve_storage_lookup(&restore->world->storage, saved->desc.name);
}

/* Registers a type that the library makes when it is first needed. It passes over any other. False after
 * reporting. */
static bool register_on_first_use(varve_world *world, const varve_component_desc *saved) {
    if (strcmp(saved->name, VARVE_OFF_LIST_NAME) == 0) {
        return varve_register(world, saved).id != 0; /* from the snapshot's desc, which links no schedule */
    }
    return varve_inherited_types_register(world, saved->name) && varve_id_types_register(world, saved->name);
}

bool varve_restore_match(varve_restore *restore, const varve_type *saved) {
    const varve_type *type = varve_restore_type(restore, saved);
    if (type == saved) {
        return true;
    }
    restore->is_foreign = true;
    if (!type && !register_on_first_use(restore->world, &saved->desc)) {
        return false;
    }
    if (!(type = varve_restore_type(restore, saved))) {
        varve_report(varve_world_host(restore->world), VARVE_ERR_MISMATCH,
                     "the snapshot has component '%s', which is not registered in this world",
                     saved->desc.name);
    }
    return type && varve_type_match(varve_world_host(restore->world), type, saved,
                                    VARVE_LOCAL | VARVE_SPARSE) == VARVE_OK;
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

/* ---- The steps ---- */

varve_status varve_restore_open(varve_restore *restore, varve_world *world, const varve_snapshot *snapshot,
                                uint32_t flags) {
    varve_store *store = varve_store_of(world);
    *restore = (varve_restore){.world = world,
                               .snapshot = snapshot,
                               .is_foreign = snapshot->store != store,
                               .notifies = (flags & VARVE_RESTORE_NOTIFY) && world->observers.list.count > 0,
                               .retires = (flags & VARVE_RESTORE_RETIRE) != 0,
                               .streams = snapshot->stats.data_bytes >= VARVE_STREAMING_BYTES};
    varve_store_enter(store);
    const bool matches = match(restore, store);
    varve_store_leave(store);
    return matches ? VARVE_OK : varve_last_error(world)->status;
}

static varve_status plan(varve_restore *restore) {
    bool planned = true;
    restore->planned = varve_dirty_collect(&restore->world->storage);
    for (int part = 0; planned && part < VARVE_SNAPSHOT_PARTS; part++) {
        planned = varve_parts[part]->reserve(restore);
    }
    if (planned && (restore->is_repeat || varve_restore_find_effects(restore)) &&
        (!restore->world->rollback || restore->world->rollback->reserve(restore))) {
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

varve_status varve_restore_reserve(varve_restore *restore) {
    const varve_store *store = varve_store_of(restore->world);
    varve_store_enter(store);
    const varve_status status = plan(restore);
    varve_store_leave(store);
    return status;
}

static void commit_parts(varve_restore *restore, bool is_exact) {
    varve_world *world = restore->world;
    varve_restore_record_farewells(restore);
    world->is_restoring = true;
    for (int part = 0; part < VARVE_SNAPSHOT_PARTS; part++) {
        varve_parts[part]->commit(restore);
    }
    world->is_restoring = false;
    varve_stream_finish();
    varve_world_move_epoch(world);
    world->rollback_count += !restore->retires;
    if (restore->is_foreign) {
        return;
    }
    varve_store *store = restore->snapshot->store;
    varve_bookmarks_restore(&world->bookmarks, restore->snapshot->bookmarks,
                            restore->snapshot->bookmark_count);
    if (is_exact) {
        varve_store_mark_saved(store, store->base);
    } else {
        varve_store_rebase(store, NULL);
    }
}

varve_status varve_restore_commit(varve_restore *restore) {
    varve_world *world = restore->world;
    varve_status status = VARVE_OK;
    const varve_store *store = varve_store_of(world);
    varve_store_enter(store);
    varve_status parked = VARVE_OK;
    if (world->rollback) {
        parked = world->rollback->take_leave(restore);
    } else {
        varve_restore_announce_farewells(restore);
    }
    if ((restore->expects_hooks ||
         (restore->notifies && (restore->farewells || restore->transitions.count > 0))) &&
        !varve_boxes_replan(restore)) {
        status = VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                            "the world is restored, but for what %s wrote meanwhile: %s",
                            restore->expects_hooks ? "hooks or observers" : "observers",
                            varve_last_error(world)->message);
    }
    commit_parts(restore, status == VARVE_OK);
    if (restore->retires) {
        varve_index_retire_issued(&world->storage.index);
    }
    if (world->scene_hooks) {
        world->scene_hooks->restored(world, restore->snapshot->scene, restore->is_foreign);
    }
    if (varve_world_restore_external(world, false) != VARVE_OK || parked != VARVE_OK) {
        status = VARVE_ERR_PARTIAL;
    }
    varve_restore_announce_greetings(restore);
    varve_store_leave(store);
    return status;
}

/* ---- The call ---- */

varve_status varve_snapshot_restore(varve_world *world, const varve_snapshot *snapshot, uint32_t flags) {
    varve_status status = varve_world_begin(world, "restore a snapshot");
    if (status != VARVE_OK || (status = varve_world_check_flags(world, flags, VARVE_RESTORE_FLAGS,
                                                                "restoring a snapshot")) != VARVE_OK) {
        return status;
    }
    if (!snapshot) {
        return VARVE_FAIL(varve_world_host(world), VARVE_ERR_ARGUMENT, "the snapshot to restore is NULL");
    }
    if ((flags & VARVE_RESTORE_NOTIFY) && world->scene_hooks) {
        return varve_restore_with_hooks(world, snapshot, flags, NULL);
    }
    varve_restore restore;
    varve_snapshot_enter(snapshot);
    if ((status = varve_restore_open(&restore, world, snapshot, flags)) == VARVE_OK &&
        (status = varve_restore_reserve(&restore)) == VARVE_OK) {
        status = varve_restore_commit(&restore);
    }
    varve_snapshot_leave(snapshot);
    return varve_world_end(world, status);
}
