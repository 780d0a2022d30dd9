/* Making and destroying entities one at a time. */
#include "tests/model/operations.h"

static void create(model *m) {
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    varve_entity entity = 0;
    varve_entity placeholder = 0;
    ATTEMPT_MAKE(direct, VARVE_OK, entity = varve_create(direct->world));
    ATTEMPT_MAKE(twin, VARVE_OK, placeholder = varve_defer_create(twin->commands));
    batch_note_creation(m, entity, placeholder);
    reference_create(&m->focus->reference, entity, 0);
}

static varve_status status_for_claiming(model *m, uint32_t slot) {
    return reference_slot(&m->focus->reference, slot)->entity ? VARVE_ERR_EXISTS : VARVE_OK;
}

static void create_at(model *m) {
    const uint32_t slot = 1 + choose_below(m, m->scenario.reach);
    const varve_status expected = status_for_claiming(m, slot);
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    varve_entity entity = 0;
    varve_entity placeholder = 0;
    ATTEMPT_MAKE(direct, expected, entity = varve_create_at(direct->world, slot));
    ATTEMPT_MAKE(twin, VARVE_OK, placeholder = varve_defer_create_at(twin->commands, slot));
    batch_note_creation(m, entity, placeholder);
    if (expected == VARVE_OK) {
        reference_create(&m->focus->reference, entity, slot);
    }
}

/* Under a handle that has been in use, or one that never was. */
static void revive(model *m) {
    varve_entity entity = m->remembered[choose_below(m, REMEMBERED_HANDLES)];
    if (choose_one_in(m, 3)) {
        entity = 1 + choose_below(m, m->scenario.reach);
        entity |= (varve_entity)(1 + choose_below(m, 20)) << 32;
    }
    const varve_status expected = status_for_claiming(m, varve_slot(entity));
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    ATTEMPT(direct, expected, varve_revive(direct->world, entity));
    ATTEMPT(twin, VARVE_OK, varve_defer_revive(twin->commands, entity));
    batch_note(m, expected);
    if (expected == VARVE_OK) {
        reference_revive(&m->focus->reference, entity);
    }
}

/* The direct world spawns and then sets the parent, or does neither if the parent is dead. */
static void spawn_under(model *m, varve_entity parent) {
    reference *state = &m->focus->reference;
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const bool is_skipped = parent && !reference_find(state, parent);
    model_type types[TYPE_COUNT];
    offer offers[TYPE_COUNT];
    any_value rooms[REPLICA_COUNT][TYPE_COUNT];
    varve_value values[REPLICA_COUNT][TYPE_COUNT];
    const size_t count = choose_types(m, ALL_TYPES, types);
    for (size_t i = 0; i < count; i++) {
        offers[i] = choose_offer(m, types[i]);
        values[DIRECT][i] = (varve_value){direct->ids[types[i]],
                                          is_skipped ? NULL : offer_make(m, offers[i], &rooms[DIRECT][i])};
        values[TWIN][i] =
            (varve_value){twin->ids[types[i]], offer_make_deferred(m, offers[i], &rooms[TWIN][i])};
    }
    varve_entity entity = 0;
    varve_entity placeholder = 0;
    if (!is_skipped) {
        ATTEMPT_MAKE(direct, VARVE_OK, entity = varve_spawn(direct->world, values[DIRECT], count));
    }
    ATTEMPT_MAKE(twin, VARVE_OK,
                 placeholder = parent ? varve_defer_spawn_child(twin->commands, batch_handle(m, parent),
                                                                values[TWIN], count)
                                      : varve_defer_spawn(twin->commands, values[TWIN], count));
    batch_note_creation(m, entity, placeholder);
    if (is_skipped) {
        return;
    }
    record *born = reference_create(state, entity, 0);
    for (size_t i = 0; i < count; i++) {
        reference_set(state, born, types[i], offers[i].number);
    }
    if (parent) {
        ATTEMPT(direct, VARVE_OK, varve_set_parent(direct->world, entity, parent));
        reference_set_parent(state, born, parent, NULL);
    }
}

static void spawn(model *m) {
    spawn_under(m, 0);
}

static void spawn_child(model *m) {
    spawn_under(m, choose_entity(m));
}

/* Each world is given pointers to another entity's values, which the call may move. */
static void spawn_a_copy(model *m) {
    reference *state = &m->focus->reference;
    const record *found = reference_find(state, choose_entity(m));
    const record original = found ? *found : (record){0};
    const type_set types = original.types & ~MOVE_ONLY_TYPES;
    varve_entity made[REPLICA_COUNT];
    FOR_REPLICAS(r, m->focus) {
        varve_value values[TYPE_COUNT];
        size_t count = 0;
        FOR_TYPES(type, types) {
            values[count++] = (varve_value){r->ids[type], varve_get(r->world, original.entity, r->ids[type])};
        }
        ATTEMPT_MAKE(r, VARVE_OK, made[r - m->focus->replicas] = varve_spawn(r->world, values, count));
    }
    record *born = reference_create(state, made[DIRECT], 0);
    FOR_TYPES(type, types) {
        reference_set(state, born, type, original.cells[type].number);
    }
}

static void destroy(model *m) {
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const varve_entity entity = choose_entity(m);
    record *victim = reference_find(&m->focus->reference, entity);
    ATTEMPT(direct, status_for(victim), varve_destroy(direct->world, entity));
    ATTEMPT(twin, VARVE_OK, varve_defer_destroy(twin->commands, batch_handle(m, entity)));
    batch_note(m, status_for(victim));
    if (victim) {
        reference_kill(&m->focus->reference, victim);
        reference_kill_orphans(&m->focus->reference);
    }
}

const operation entity_operations[] = {
    OPERATION(create, 10, DEFERRED),
    OPERATION(create_at, 8, DEFERRED),
    OPERATION(revive, 8, DEFERRED),
    OPERATION(spawn, 25, DEFERRED | STAPLE),
    OPERATION(spawn_child, 12, DEFERRED),
    OPERATION(spawn_a_copy, 15, 0),
    OPERATION(destroy, 35, DEFERRED | STAPLE),
    {0},
};
