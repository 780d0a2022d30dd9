/* Files, diffs, swaps, and types that come and go. */
#include "tests/model/scene/model.h"

/* ---- Files ---- */

/* A file cannot say which of two marked entities is the root, so the scene is caught up first. */
static void save_world(scene_model *m) {
    if (m->may_be_behind) {
        scene_catch_up(m);
    }
    varve_bytes file = {0};
    if (TRY(m, VARVE_OK,
            varve_save_memory(m->main.world, &file, &(varve_save_desc){.flags = VARVE_SAVE_HANDLES}))) {
        varve_bytes_release(&m->file);
        m->file = file;
        m->filed = scene_still(m);
    } else {
        varve_bytes_release(&file);
    }
}

static void load_world(scene_model *m) {
    if (m->file.size > 0 && scene_can_take(m, &m->filed) &&
        TRY(m, VARVE_OK,
            varve_load_memory(m->main.world, m->file.data, m->file.size,
                              &(varve_load_desc){.flags = VARVE_LOAD_REPLACE}))) {
        m->now = m->filed.cast;
    }
}

static void copy_through_a_file(scene_model *m) {
    varve_world *world = m->main.world;
    const actor *top = scene_choose_actor(m);
    const varve_entity parent = scene_choose_parent(m);
    if (!top || !parent || m->now.count + cast_subtree_size(&m->now, top->entity) > MOST_ACTORS) {
        return;
    }
    varve_bytes file = {0};
    CHECK_OK(world,
             varve_save_memory(world, &file, &(varve_save_desc){.roots = &top->entity, .root_count = 1}));
    if (TRY(m, VARVE_OK,
            varve_load_memory(world, file.data, file.size, &(varve_load_desc){.parent = parent}))) {
        scene_note_copy(m, top->entity, varve_last_child(world, parent), parent);
    }
    varve_bytes_release(&file);
}

/* ---- Diffs ---- */

/* Reaches a snapshot by ordinary edits. A diff has the scene's own components too, so both must be up to
 * date. */
static void apply_diff(scene_model *m) {
    const size_t index = scene_below(m, SCENE_SAVES);
    if (!m->snapshots[index] || m->saves[index].behaviours != m->behaviours || m->may_be_behind) {
        return;
    }
    varve_diff *diff = varve_diff_from_world(m->main.world, m->snapshots[index], VARVE_DIFF_PRESENT);
    CHECK(diff != NULL);
    if (TRY(m, VARVE_OK, varve_diff_apply_all(m->main.world, diff, 0))) {
        m->now = m->saves[index].cast;
    }
    varve_diff_destroy(diff);
}

/* ---- Swaps ---- */

/* Swaps a snapshot in through a staging world, which may have a scene of its own. The snapshot's place then
 * gets one of that world, which is foreign to the main one. */
static void swap_in(scene_model *m) {
    const size_t index = scene_below(m, SCENE_SAVES);
    still *coming = &m->saves[index];
    const bool has_scene = scene_one_in(m, 2) || !coming->behaviours || m->may_be_behind;
    if (!m->snapshots[index] || !scene_can_take(m, coming)) {
        return;
    }
    static venue staging;
    venue_open_like(&staging, &m->main, m->desc);
    FOR_ROLES(which) {
        CHECK_OK(staging.world,
                 has_scene && m->main.has_behaviour[which] ? venue_set_behaviour(&staging, which) : VARVE_OK);
    }
    CHECK_OK(staging.world, varve_snapshot_restore(staging.world, m->snapshots[index], VARVE_RESTORE_NOTIFY));
    const size_t hooks = staging.hooks;
    if (TRY(m, VARVE_OK, varve_world_swap(m->main.world, staging.world))) {
        const cast leaving = m->now;
        m->now = coming->cast;
        *coming = (still){.cast = leaving};
        CHECK_OK(staging.world, varve_world_compact(staging.world));
        varve_snapshot_destroy(m->snapshots[index]);
        CHECK(m->snapshots[index] = varve_snapshot_take(staging.world, 0));
        coming->checksum = varve_checksum(staging.world, VARVE_CHECKSUM_PRESENT);
        /* Lives that no behaviour of the staging world looks after are left for the main one to tidy. */
        const bool keeps_all =
            staging.has_behaviour[SPARE] || !varve_lookup(staging.world, "varve.Life.Spare").id;
        coming->behaviours = has_scene && keeps_all ? m->behaviours : 0;
    } else {
        CHECK_EQ(staging.hooks, hooks);
    }
    venue_compare(&staging, &coming->cast, false);
    varve_world_destroy(staging.world);
}

/* ---- Types ---- */

static void unregister_spare(scene_model *m) {
    const bool is_needed = m->is_in_play && cast_has_role(&m->edited.cast, SPARE);
    if (!TRY(m, is_needed ? VARVE_ERR_BUSY : VARVE_OK, varve_unregister(m->main.world, m->main.ids[SPARE]))) {
        return;
    }
    m->main.ids[SPARE].id = 0;
    m->main.has_behaviour[SPARE] = false;
    m->behaviours++;
    FOR_ACTORS(each, &m->now) {
        each->has[SPARE] = false;
    }
}

/* The spare type is registered, gets its behaviour, and is unregistered, in turn. */
static void change_spare(scene_model *m) {
    venue *place = &m->main;
    if (!place->ids[SPARE].id) {
        TRY_MAKE(m, venue_register(place, SPARE).id);
    } else if (!place->has_behaviour[SPARE]) {
        m->behaviours += TRY(m, VARVE_OK, venue_set_behaviour(place, SPARE));
    } else if (scene_one_in(m, 2)) {
        unregister_spare(m);
    }
}

const scene_operation scene_content_operations[] = {SCENE_OPERATION(save_world, 2),
                                                    SCENE_OPERATION(load_world, 3),
                                                    SCENE_OPERATION(copy_through_a_file, 3),
                                                    SCENE_OPERATION(apply_diff, 3),
                                                    SCENE_OPERATION(swap_in, 3),
                                                    SCENE_OPERATION(change_spare, 4),
                                                    {0}};
