/* Taking, restoring and destroying snapshots. Any of them may go into either pair, and the twin's may go into
 * the direct world, whose chunk size and ids are others. */
#include "tests/model/operations.h"
#include "tests/model/operations/deltas.h"

#include <stdlib.h>
#include <string.h>

void saved_discard(model *m, saved *save) {
    for (size_t role = 0; role < REPLICA_COUNT && save->snapshots[role]; role++) {
        compare_snapshot(m, save->snapshots[role], &save->reference);
        /* The direct world was hashed when its snapshot was taken, and the twin mostly was not. */
        CHECK_EQ(varve_snapshot_checksum(save->snapshots[role], 0), save->seen.checksum);
        CHECK_EQ(varve_snapshot_checksum(save->snapshots[role], VARVE_CHECKSUM_PRESENT),
                 save->seen.present_checksum);
        varve_snapshot_destroy(save->snapshots[role]);
    }
    reference_free(&save->reference);
    *save = (saved){0};
}

static void create_a_few(model *m, varve_entity out[FORETOLD_COUNT]) {
    for (size_t i = 0; i < FORETOLD_COUNT; i++) {
        FOR_REPLICAS(r, m->focus) {
            ATTEMPT_MAKE(r, VARVE_OK, out[i] = varve_create(r->world));
        }
        reference_create(&m->focus->reference, out[i], 0);
    }
}

/* Returns the place that it filled, or NULL. The one that was there goes only afterwards. */
static saved *save_the_focus(model *m) {
    const reference *state = &m->focus->reference;
    const bool refused = state->resources & ONLY(MOVE_ONLY) || reference_count(state, MOVE_ONLY);
    saved taken = {.seen = m->focus->seen};
    FOR_REPLICAS(r, m->focus) {
        varve_snapshot **snapshot = &taken.snapshots[r - m->focus->replicas];
        uint32_t flags = choose_one_in(m, 8) ? VARVE_SNAPSHOT_FULL : 0;
        flags |= choose_one_in(m, 3) ? VARVE_SNAPSHOT_VERIFY : 0;
        ATTEMPT_MAKE(r, refused ? VARVE_ERR_ARGUMENT : VARVE_OK,
                     *snapshot = varve_snapshot_take(r->world, flags));
        if (*snapshot) {
            compare_snapshot(m, *snapshot, state);
        }
    }
    if (refused) {
        return NULL;
    }
    taken.reference = reference_copy(state);
    saved *place = &m->saves[choose_below(m, SNAPSHOT_COUNT)];
    saved_discard(m, place);
    *place = taken;
    return place;
}

static void take_a_snapshot(model *m) {
    save_the_focus(m);
}

static void take_one_and_see_what_comes(model *m) {
    saved *save = save_the_focus(m);
    if (save) {
        create_a_few(m, save->foretold);
    }
}

const saved *choose_save(model *m) {
    const size_t first = choose_below(m, SNAPSHOT_COUNT);
    for (size_t i = 0; i < SNAPSHOT_COUNT; i++) {
        const saved *save = &m->saves[(first + i) % SNAPSHOT_COUNT];
        if (save->snapshots[DIRECT]) {
            return save;
        }
    }
    return NULL;
}

void expect_restore(model *m, passage way, const reference *target, const summary *seen, uint32_t flags) {
    pair *both = m->focus;
    cross_between(m, way, &both->reference, target);
    reference_restore(&both->reference, target, flags & VARVE_RESTORE_RETIRE);
    for (size_t role = 0; !(flags & VARVE_RESTORE_NOTIFY) && role < REPLICA_COUNT; role++) {
        mirror_reset(&both->replicas[role]);
    }
    compare_pair(both);
    CHECK_EQ(both->seen.order, seen->order);
    CHECK_EQ(both->seen.present_checksum, seen->present_checksum);
    CHECK(flags & VARVE_RESTORE_RETIRE || both->seen.checksum == seen->checksum);
}

static void restore(model *m) {
    pair *both = m->focus;
    const saved *save = choose_save(m);
    const bool retires = choose_one_in(m, 4);
    const bool notifies = choose_one_in(m, 2);
    const uint32_t flags = (retires ? VARVE_RESTORE_RETIRE : 0) | (notifies ? VARVE_RESTORE_NOTIFY : 0);
    if (!save) {
        return;
    }
    /* Both worlds go the same way. A snapshot also knows the generations that its world had issued and then
     * rolled back, and a delta does not, so after one of each they might retire different ones. */
    const passage way = choose_one_in(m, 3) ? BY_DELTA : BY_RESTORE;
    for (size_t role = 0; role < REPLICA_COUNT; role++) {
        replica *r = &both->replicas[role];
        const varve_snapshot *snapshot = save->snapshots[choose_one_in(m, 6) ? TWIN - role : role];
        const uint64_t epoch = varve_world_epoch(r->world);
        const uint64_t notices = r->mirror.notices;
        if (way == BY_DELTA) {
            restore_through_a_delta(r, snapshot, flags);
        } else {
            ATTEMPT(r, VARVE_OK, varve_snapshot_restore(r->world, snapshot, flags));
        }
        CHECK(varve_world_epoch(r->world) != epoch);
        CHECK(notifies || r->mirror.notices == notices);
    }
    expect_restore(m, way, &save->reference, &save->seen, flags);
    if (!retires && save->foretold[0] && choose_one_in(m, 2)) {
        varve_entity came[FORETOLD_COUNT];
        create_a_few(m, came);
        for (size_t i = 0; i < FORETOLD_COUNT; i++) {
            CHECK_EQ(came[i], save->foretold[i]);
        }
    }
}

/* A new world has nothing cached, so its checksum is computed from scratch. */
static void checksum_from_scratch(model *m) {
    const saved *save = choose_save(m);
    const replica *like = &m->focus->replicas[choose_below(m, REPLICA_COUNT)];
    if (!save) {
        return;
    }
    varve_world *world = varve_world_create(&(varve_world_desc){
        .allocator = counter_allocator(&m->memory), .chunk_size = 2048, .like = like->world});
    CHECK(world != NULL);
    CHECK_OK(world, varve_snapshot_restore(world, save->snapshots[choose_below(m, REPLICA_COUNT)], 0));
    CHECK_VALID(world);
    CHECK_EQ(varve_checksum(world, 0), save->seen.checksum);
    varve_world_destroy(world);
}

static void destroy_a_snapshot(model *m) {
    saved_discard(m, &m->saves[choose_below(m, SNAPSHOT_COUNT)]);
}

static void hand_a_snapshot_to_a_new_owner(model *m) {
    const saved *save = choose_save(m);
    for (size_t role = 0; save && role < REPLICA_COUNT; role++) {
        CHECK(varve_snapshot_retain(save->snapshots[role]) == save->snapshots[role]);
        varve_snapshot_destroy(save->snapshots[role]);
    }
}

/* More than a stack of layers holds. Each goes when the next is taken, and the last as the base. */
static void take_a_long_run(model *m) {
    reference *state = &m->focus->reference;
    varve_snapshot *latest[REPLICA_COUNT] = {NULL};
    const model_type type = choose_type(m, SIZED_TYPES & SIMULATED_TYPES & ~ONLY(LINK));
    if (state->resources & ONLY(MOVE_ONLY) || reference_count(state, MOVE_ONLY)) {
        return;
    }
    for (int round = 0; round < 24; round++) {
        record *target = reference_find(state, choose_entity(m));
        if (target && record_number(target, type)) {
            const uint64_t number =
                value_successor(type, target->cells[type].number, choose_below(m, NUMBER_LIMIT));
            FOR_REPLICAS(r, m->focus) {
                void *value = varve_get_mut_range(r->world, target->entity, r->ids[type], 0, type_size(type));
                mirror_write(r, target->entity, type, value, number);
            }
            reference_set(state, target, type, number);
        }
        for (size_t role = 0; role < REPLICA_COUNT; role++) {
            varve_snapshot *next = varve_snapshot_take(m->focus->replicas[role].world, 0);
            CHECK(next != NULL);
            varve_snapshot_destroy(latest[role]);
            latest[role] = next;
        }
    }
    for (size_t role = 0; role < REPLICA_COUNT; role++) {
        compare_snapshot(m, latest[role], state);
        varve_snapshot_destroy(latest[role]);
    }
}

static void compare_run(const replica *r, const varve_iter *it, model_type type, const saved *save,
                        size_t role) {
    const size_t size = type_size(type);
    char *buffer = aligned_alloc(type_align(type), it->count * size + type_align(type));
    const char *values = varve_read_snapshot(it, 0, save->snapshots[role], buffer, it->count * size);
    CHECK(values != NULL);
    for (size_t i = 0; size > 0 && i < it->count; i++) {
        const varve_entity entity = it->entities[i];
        const uint64_t *then = record_number(reference_find(&save->reference, entity), type);
        if (then) {
            compare_value(r->model, "a snapshot's run", entity, type, values + i * size, then);
        } else {
            CHECK(memcmp(values + i * size, varve_get(r->world, entity, r->ids[type]), size) == 0);
        }
    }
    free(buffer);
}

static void read_a_snapshot_by_run(model *m) {
    const saved *save = choose_save(m);
    const model_type type = choose_type(m, SIMULATED_TYPES & ~PINNED_TYPES);
    if (!save) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        varve_query *query = varve_query_create(r->world, &(varve_query_desc){.terms = {{r->ids[type], 0}}});
        CHECK(query != NULL);
        for (varve_iter it = varve_query_iter(query); varve_next(&it);) {
            compare_run(r, &it, type, save, DIRECT);
            compare_run(r, &it, type, save, TWIN);
        }
        varve_query_destroy(query);
    }
}

const operation snapshot_operations[] = {
    OPERATION(take_a_snapshot, 30, HARMLESS | STAPLE),
    OPERATION(take_one_and_see_what_comes, 5, 0),
    OPERATION(restore, 25, CROSSES),
    OPERATION(checksum_from_scratch, 4, HARMLESS),
    OPERATION(destroy_a_snapshot, 8, HARMLESS),
    OPERATION(hand_a_snapshot_to_a_new_owner, 3, HARMLESS),
    OPERATION(take_a_long_run, 5, 0),
    OPERATION(read_a_snapshot_by_run, 15, HARMLESS),
    {0},
};
