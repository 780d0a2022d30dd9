/* Setting, writing and removing resources. */
#include "tests/model/operations.h"

static model_type choose_resource(model *m) {
    const type_set present = m->focus->reference.resources;
    return choose_type(m, present && !choose_one_in(m, 5) ? present : SIZED_TYPES);
}

static varve_status status_for_resource(const model *m, model_type type) {
    return resource_number(&m->focus->reference, type) ? VARVE_OK : VARVE_ERR_MISSING;
}

static void consume_resource(const replica *r, model_type type, void *old) {
    if (old && resource_number(r->expected, type)) {
        consume_value(r, 0, type, old, resource_number(r->expected, type));
    }
}

static void resource_set(model *m) {
    const offer value = choose_offer(m, choose_type(m, SIZED_TYPES));
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    any_value room;
    const void *data = offer_make(m, value, &room);
    ATTEMPT(direct, VARVE_OK, varve_resource_set(direct->world, direct->ids[value.type], data));
    data = offer_make_deferred(m, value, &room);
    ATTEMPT(twin, VARVE_OK, varve_defer_resource_set(twin->commands, twin->ids[value.type], data));
    batch_note(m, VARVE_OK);
    reference_set_resource(&m->focus->reference, value.type, value.number);
}

static void resource_mut(model *m) {
    reference *state = &m->focus->reference;
    const model_type type = choose_resource(m);
    const uint64_t number =
        value_successor(type, state->resource_numbers[type], choose_below(m, NUMBER_LIMIT));
    FOR_REPLICAS(r, m->focus) {
        void *value = NULL;
        ATTEMPT_MAKE(r, status_for_resource(m, type), value = varve_resource_mut(r->world, r->ids[type]));
        if (value) {
            value_overwrite(type, value, number);
        }
    }
    if (resource_number(state, type)) {
        reference_set_resource(state, type, number);
    }
}

static void resource_replace(model *m) {
    const offer value = choose_offer(m, choose_resource(m));
    const varve_status expected = status_for_resource(m, value.type);
    any_value rooms[2];
    void *old = choose_one_in(m, 3) ? NULL : &rooms[0];
    FOR_REPLICAS(r, m->focus) {
        void *data = offer_make(m, value, &rooms[1]);
        ATTEMPT(r, expected, varve_resource_replace(r->world, r->ids[value.type], data, old));
        consume_resource(r, value.type, old);
        if (expected != VARVE_OK) {
            value_take_back(value.type, data, &m->tokens);
        }
    }
    if (expected == VARVE_OK) {
        reference_set_resource(&m->focus->reference, value.type, value.number);
    }
}

static void resource_take(model *m) {
    const model_type type = choose_resource(m);
    const varve_status expected = status_for_resource(m, type);
    FOR_REPLICAS(r, m->focus) {
        any_value out;
        ATTEMPT(r, expected, varve_resource_take(r->world, r->ids[type], &out));
        consume_resource(r, type, &out);
    }
    if (expected == VARVE_OK) {
        reference_set_resource(&m->focus->reference, type, type_initial_number(type));
    }
}

static void resource_remove(model *m) {
    const model_type type = choose_resource(m);
    any_value room;
    void *old = choose_one_in(m, 3) ? NULL : &room;
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, status_for_resource(m, type), varve_resource_remove(r->world, r->ids[type], old));
        consume_resource(r, type, old);
    }
    reference_remove_resource(&m->focus->reference, type);
}

static void resource_discard(model *m) {
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const model_type type = choose_resource(m);
    const varve_status expected = status_for_resource(m, type);
    ATTEMPT(direct, expected, varve_resource_remove(direct->world, direct->ids[type], NULL));
    ATTEMPT(twin, VARVE_OK, varve_defer_resource_remove(twin->commands, twin->ids[type]));
    batch_note(m, expected);
    reference_remove_resource(&m->focus->reference, type);
}

const operation resource_operations[] = {
    OPERATION(resource_set, 8, DEFERRED),
    OPERATION(resource_mut, 5, 0),
    OPERATION(resource_replace, 3, 0),
    OPERATION(resource_take, 3, 0),
    OPERATION(resource_remove, 3, 0),
    OPERATION(resource_discard, 3, DEFERRED),
    {0},
};
