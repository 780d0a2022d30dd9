/* Diffs of the focus and a snapshot of either pair: when they are empty, and what applying them gives. */
#include "tests/model/operations.h"

static void check_emptiness(varve_diff *diff, bool checksums_agree) {
    CHECK(diff != NULL);
    CHECK_EQ(varve_diff_count(diff) == 0, checksums_agree);
    varve_diff_destroy(diff);
}

static void diff_and_checksums_agree(model *m) {
    const saved *save = choose_save(m), *other = choose_save(m);
    const uint32_t flags = choose_one_in(m, 2) ? VARVE_DIFF_PRESENT : 0;
    if (!save) {
        return;
    }
    const summary seen = save->seen, now = m->focus->seen;
    FOR_REPLICAS(r, m->focus) {
        const varve_snapshot *snapshot = save->snapshots[choose_below(m, REPLICA_COUNT)];
        varve_diff *diff = NULL;
        ATTEMPT_MAKE(r, VARVE_OK, diff = varve_diff_to_world(snapshot, r->world, flags));
        check_emptiness(diff, flags ? seen.present_checksum == now.present_checksum
                                    : seen.checksum == now.checksum);
        check_emptiness(
            varve_diff_snapshots(snapshot, other->snapshots[choose_below(m, REPLICA_COUNT)], flags, NULL),
            flags ? seen.present_checksum == other->seen.present_checksum
                  : seen.checksum == other->seen.checksum);
    }
}

static void apply_a_whole_diff(model *m) {
    const saved *save = choose_save(m);
    reference *state = &m->focus->reference;
    if (!save) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        const varve_snapshot *snapshot = save->snapshots[choose_below(m, REPLICA_COUNT)];
        varve_diff *diff = NULL;
        ATTEMPT_MAKE(r, VARVE_OK, diff = varve_diff_from_world(r->world, snapshot, 0));
        ATTEMPT(r, VARVE_OK, varve_diff_apply_all(r->world, diff, 0));
        varve_diff_destroy(diff);
    }
    cross_between(m, BY_DIFF, state, &save->reference);
    reference_apply_diff(state, &save->reference);
}

static varve_status revival_status(const reference *state, const reference *source, const record *root) {
    if (root->parent && !reference_find(state, root->parent)) {
        return VARVE_ERR_STALE;
    }
    FOR_RECORDS(each, source) {
        const uint32_t slot = varve_slot(each->entity);
        if (slot < state->slot_count && state->records[slot].entity &&
            reference_is_under(source, each->entity, root->entity)) {
            return VARVE_ERR_EXISTS;
        }
    }
    return VARVE_OK;
}

/* Puts the root just after the nearest of its earlier siblings that is still there, or first. */
static void place_revived(reference *state, const reference *source, const record *root) {
    const record *nearest = NULL, *follower = NULL;
    FOR_RECORDS(each, source) {
        const record *now = reference_find(state, each->entity);
        if (each->parent == root->parent && each->place < root->place && now && now->parent == root->parent &&
            (!nearest || each->place > nearest->place)) {
            nearest = each;
        }
    }
    nearest = nearest ? reference_find(state, nearest->entity) : NULL;
    FOR_RECORDS(each, state) {
        if (each->parent == root->parent && (!nearest || each->place > nearest->place) &&
            (!follower || each->place < follower->place)) {
            follower = each;
        }
    }
    reference_set_parent(state, reference_find(state, root->entity), root->parent, follower);
}

static void revive_a_subtree(model *m) {
    const saved *save = choose_save(m);
    reference *state = &m->focus->reference;
    const record *root = NULL;
    if (!save) {
        return;
    }
    const reference *source = &save->reference;
    FOR_RECORDS(each, source) {
        root = !reference_find(state, each->entity) && (!root || choose_one_in(m, 3)) ? each : root;
    }
    if (!root) {
        return;
    }
    const varve_status status = revival_status(state, source, root);
    FOR_REPLICAS(r, m->focus) {
        const varve_snapshot *snapshot = save->snapshots[choose_below(m, REPLICA_COUNT)];
        ATTEMPT(r, status, varve_revive_subtree(r->world, snapshot, root->entity));
    }
    if (status != VARVE_OK) {
        return;
    }
    FOR_RECORDS(each, source) {
        if (reference_is_under(source, each->entity, root->entity)) {
            record *born = reference_revive(state, each->entity);
            born->parent = each == root ? 0 : each->parent;
            born->place = state->last_place + each->place;
            FOR_TYPES(type, each->types & SIMULATED_TYPES) {
                reference_set(state, born, type, each->cells[type].number);
            }
            born->off = each->off;
            born->link = each->link;
            if (!reference_find(source, each->link.was.prefab) ||
                !reference_is_under(source, each->link.was.prefab, root->entity)) {
                born->link.was = (baseline){0}; /* its prefab may have been updated since */
            }
        }
    }
    state->last_place += source->last_place;
    if (root->parent) {
        place_revived(state, source, root);
    }
}

const operation diff_operations[] = {
    OPERATION(diff_and_checksums_agree, 25, HARMLESS | STAPLE),
    OPERATION(apply_a_whole_diff, 12, CROSSES),
    OPERATION(revive_a_subtree, 10, 0),
    {0},
};
