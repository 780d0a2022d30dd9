/* Rollbacks, which park local values, and external state. A mirror goes by handle, and a parked value's
 * notices come late, so the mirrors look away meanwhile. The rosters do not. */
#include "tests/model/operations.h"
#include "tests/support/engine.h"

static bool can_be_saved(const reference *state) {
    return !(state->resources & ONLY(MOVE_ONLY)) && reference_count(state, MOVE_ONLY) == 0;
}

/* Returns what the pair's mirrors watched. */
static type_set look_away(pair *both) {
    const type_set watched = both->replicas[DIRECT].mirror.watched;
    FOR_REPLICAS(r, both) {
        mirror_watch(r, 0);
    }
    return watched;
}

static void look_back(pair *both, type_set watched) {
    FOR_REPLICAS(r, both) {
        roster_compare(r);
        mirror_watch(r, watched);
    }
    /* A world that has not descended from the snapshot parks more for a while, and its roster hears of that.
     */
    both->replicas[TWIN].mirror.notices = both->replicas[DIRECT].mirror.notices;
}

/* What is parked depends on whose the snapshot is, so both worlds cross over or neither does. */
static void roll_back(replica *r, const saved *save, bool crosses, const varve_rollback_desc *desc) {
    const varve_snapshot *snapshot = save->snapshots[(r->commands != NULL) != crosses ? TWIN : DIRECT];
    ATTEMPT(r, VARVE_OK, varve_rollback_begin(r->world, desc));
    ATTEMPT(r, VARVE_OK, varve_snapshot_restore(r->world, snapshot, VARVE_RESTORE_NOTIFY));
}

/* The reference does not say what is parked, so this sweeps by itself. */
static void end_rollback(model *m, replica *r) {
    const size_t parked = varve_rollback_parked_count(r->world);
    for (size_t nth = 1;; nth++) {
        if (m->scenario.sweeps) {
            counter_fail_from(&m->memory, nth);
        }
        const varve_status status = varve_rollback_end(r->world);
        counter_recover(&m->memory);
        if (status == VARVE_OK) {
            return;
        }
        CHECK_FAILED(r->world, status, VARVE_ERR_MEMORY, "memory");
        CHECK_EQ(varve_rollback_parked_count(r->world), parked);
        CHECK_VALID(r->world);
    }
}

static uint64_t anything(const varve_world *world, varve_entity entity, void *user) {
    (void)user;
    CHECK(varve_is_alive(world, entity));
    return 0;
}

/* If only the handle counts, it comes to the same as a restore. */
static void roll_back_for_good(model *m) {
    const saved *save = choose_save(m);
    if (!save) {
        return;
    }
    const bool crosses = choose_one_in(m, 4);
    const type_set watched = look_away(m->focus);
    FOR_REPLICAS(r, m->focus) {
        roll_back(r, save, crosses, &(varve_rollback_desc){.identify = anything, .ignore_components = true});
        end_rollback(m, r);
    }
    reference_restore(&m->focus->reference, &save->reference, false);
    look_back(m->focus, watched);
}

/* All but the local values go and come back. */
static void follow_round_trip(reference *state, const reference *visited) {
    reference present = reference_copy(state);
    FOR_RECORDS(each, state) {
        each->types &= SIMULATED_TYPES;
    }
    reference_restore(state, visited, false);
    reference_restore(state, &present, false);
    FOR_RECORDS(each, &present) {
        record *own = reference_find(state, each->entity);
        own->types |= each->types & LOCAL_TYPES;
        FOR_TYPES(type, each->types & LOCAL_TYPES) {
            own->cells[type] = each->cells[type];
        }
    }
    reference_free(&present);
}

static void roll_back_and_return(model *m) {
    const saved *save = choose_save(m);
    if (!save || !can_be_saved(&m->focus->reference)) {
        return;
    }
    const bool crosses = choose_one_in(m, 4);
    const type_set watched = look_away(m->focus);
    FOR_REPLICAS(r, m->focus) {
        varve_snapshot *present = varve_snapshot_take(r->world, 0);
        roll_back(r, save, crosses, NULL);
        CHECK_OK(r->world, varve_snapshot_restore(r->world, present, VARVE_RESTORE_NOTIFY));
        end_rollback(m, r);
        varve_snapshot_destroy(present);
    }
    follow_round_trip(&m->focus->reference, &save->reference);
    look_back(m->focus, watched);
}

/* ---- External state ---- */

static void change_and_restore(model *m, replica *r, engine *physics) {
    const size_t size = choose_below(m, 30000);
    const uint64_t bare = varve_checksum(r->world, 0);
    varve_snapshot *snapshot;
    engine_fill(physics, size, 1);
    ATTEMPT_MAKE(r, VARVE_OK, snapshot = varve_snapshot_take(r->world, VARVE_SNAPSHOT_VERIFY));
    CHECK_EQ(varve_snapshot_checksum(snapshot, 0) == bare, size == 0);
    engine_fill(physics, choose_one_in(m, 2) ? size : size / 2, 2);
    if (choose_one_in(m, 2)) {
        varve_checksum(r->world, 0);
    }
    ATTEMPT(r, VARVE_OK, varve_snapshot_restore(r->world, snapshot, 0));
    CHECK(engine_is(physics, size, 1));
    CHECK_EQ(varve_checksum(r->world, 0), varve_snapshot_checksum(snapshot, 0));
    varve_snapshot_destroy(snapshot);
}

/* Every world has the state for a while, since a swap needs the same ids. */
static void carry_external_state(model *m) {
    static engine physics;
    const varve_external_desc desc = engine_desc(&physics);
    if (!can_be_saved(&m->focus->reference)) {
        return;
    }
    for (pair *both = m->pairs; both != m->pairs + LENGTH(m->pairs); both++) {
        FOR_REPLICAS(r, both) {
            varve_component bytes;
            engine_fill(&physics, 0, 0);
            ATTEMPT_MAKE(r, VARVE_OK, (bytes = varve_external_register(r->world, &desc)).id);
            if (both == m->focus) {
                change_and_restore(m, r, &physics);
            }
            CHECK_OK(r->world, varve_unregister(r->world, bytes));
        }
    }
    reference same = reference_copy(&m->focus->reference);
    reference_restore(&m->focus->reference, &same, false);
    reference_free(&same);
}

const operation rollback_operations[] = {
    OPERATION(roll_back_for_good, 5, 0),
    OPERATION(roll_back_and_return, 8, HARMLESS),
    OPERATION(carry_external_state, 2, HARMLESS),
    {0},
};
