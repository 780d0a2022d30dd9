/* What a restore parks: the local values of the entities that die, and of suspects.
 *
 * A suspect is an entity whose handle the snapshot has too, but perhaps for another thing. There is none if
 * the world descends from the snapshot. Otherwise an entity is cleared by any local value that it already had
 * when the world last did: the value has been with one thing ever since. */
#include "serialize/snapshot/restore.h"
#include "serialize/timeline/parking.h"

static bool is_own(const varve_restore *restore) {
    return restore->snapshot->store->world == restore->world;
}

static bool is_ancestor(const varve_restore *restore) {
    return is_own(restore) && restore->snapshot->epoch == restore->world->epoch;
}

/* Keeps track of which snapshots the world will descend from. The commit is about to move the epoch on by
 * one. */
static void follow_descent(const varve_restore *restore) {
    varve_world *world = restore->world;
    const varve_store *store = varve_store_of(world);
    const varve_tick kept_until = is_ancestor(restore) ? restore->snapshot->tick : 0, now = varve_mark(world);
    for (varve_snapshot *each = store ? store->first : NULL; each; each = each->after) {
        if (each == restore->snapshot || (each->epoch == world->epoch && each->tick <= kept_until)) {
            each->epoch = world->epoch + 1;
        } else if (each->epoch == world->epoch) {
            each->left_at = now;
        }
    }
}

/* ---- Who leaves ---- */

/* Stops a walk by returning false. */
typedef bool leaver_visitor(varve_restore *restore, varve_entity entity);

static bool next_local(varve_sparse_walk *walk) {
    while (varve_sparse_walk_next(walk)) {
        if (varve_type_is_local(walk->type)) {
            return true;
        }
    }
    return false;
}

/* False too unless `set` has the first of the entity's local values, so that a suspect is found once. */
static bool is_suspect(const varve_restore *restore, varve_entity entity, const varve_sparse_set *set) {
    const varve_snapshot *snapshot = restore->snapshot;
    const varve_tick cleared_until = is_own(restore) ? VARVE_MAX(snapshot->tick, snapshot->left_at) : 0;
    varve_sparse_walk walk = varve_sparse_walk_of(&restore->world->storage, entity);
    if (!next_local(&walk) || walk.set != set) {
        return false;
    }
    do {
        if (varve_sparse_set_ticks(walk.set, varve_sparse_place(walk.set, varve_slot(entity)))->added <=
            cleared_until) {
            return false;
        }
    } while (next_local(&walk));
    return varve_snapshot_is_alive(snapshot, entity);
}

static bool each_suspect(varve_restore *restore, leaver_visitor *visit) {
    const varve_storage *storage = &restore->world->storage;
    for (size_t i = 0; !is_ancestor(restore) && i < storage->sparse_sets.count; i++) {
        const varve_sparse_set *set = storage->sparse_sets.items[i];
        for (uint32_t slot = 0;
             varve_type_is_local(set->type) && (slot = varve_sparse_next_slot(set, slot));) {
            const varve_entity entity = varve_handle_at(&storage->index, slot);
            if (is_suspect(restore, entity, set) && !visit(restore, entity)) {
                return false;
            }
        }
    }
    return true;
}

static bool each_leaver(varve_restore *restore, leaver_visitor *visit) {
    for (const varve_restore_effect *effect = restore->farewells; effect; effect = effect->next) {
        if (effect->event == VARVE_ON_DESTROY && !visit(restore, effect->entity)) {
            return false;
        }
    }
    return each_suspect(restore, visit);
}

/* A repeated restore only reverts values. */
static bool parks(const varve_restore *restore) {
    return varve_is_rolling_back(restore->world) && !restore->is_repeat;
}

/* ---- The plan ---- */

static bool reserve_nodes(varve_restore *restore, varve_entity entity) {
    for (varve_sparse_walk walk = varve_sparse_walk_of(&restore->world->storage, entity);
         next_local(&walk);) {
        if (!varve_parking_reserve(restore->world, walk.type)) {
            return false;
        }
    }
    return true;
}

/* Observers of queries follow what is in the world, so a suspect may cease to match. */
static bool list_losses(varve_restore *restore, varve_entity suspect) {
    for (varve_sparse_walk walk = varve_sparse_walk_of(&restore->world->storage, suspect);
         next_local(&walk);) {
        if (!varve_transitions_add(restore->world, &restore->transitions, VARVE_ON_REMOVE, suspect,
                                   walk.type->id)) {
            return false;
        }
    }
    return true;
}

bool varve_parking_plan(varve_restore *restore) {
    varve_parking_forget_reserved(varve_parking_of(restore->world));
    return !parks(restore) || (each_leaver(restore, reserve_nodes) &&
                               (!restore->notifies || each_suspect(restore, list_losses)));
}

/* ---- The commit ---- */

static bool park(varve_restore *restore, varve_entity entity) {
    varve_world *world = restore->world;
    varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
    if (!next_local(&walk)) {
        return true;
    }
    const varve_identity identity = varve_identity_of(world, entity);
    do {
        if (!varve_parking_take(world, walk.set, entity, identity)) {
            varve_type_destroy(varve_world_host(world), walk.type, walk.value, 1);
            varve_sparse_set_remove(&world->storage, walk.set, entity);
        }
    } while (next_local(&walk));
    return true;
}

/* A scene's ending hooks have run since the plan, and may have added local values. */
static varve_status plan_again(varve_restore *restore) {
    varve_world *world = restore->world;
    varve_parking_forget_reserved(varve_parking_of(world));
    if (each_leaver(restore, reserve_nodes)) {
        return VARVE_OK;
    }
    return VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                      "the world is restored, but hooks added local values that could not be parked: %s",
                      varve_last_error(world)->message);
}

varve_status varve_parking_take_leave(varve_restore *restore) {
    varve_world *world = restore->world;
    const varve_status status = parks(restore) && restore->expects_hooks ? plan_again(restore) : VARVE_OK;
    world->observers.holds_back_local = parks(restore);
    varve_restore_announce_farewells(restore);
    world->observers.holds_back_local = false;
    if (parks(restore)) {
        each_leaver(restore, park);
    }
    follow_descent(restore);
    return status;
}
