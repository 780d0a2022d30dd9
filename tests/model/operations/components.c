/* Changing the components of one entity. */
#include "tests/model/operations.h"

static void put(model *m, bool replaces) {
    reference *state = &m->focus->reference;
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const varve_entity entity = choose_entity(m);
    const model_type type =
        replaces && choose_one_in(m, 2) ? choose_type_of(m, entity) : choose_type(m, ALL_TYPES);
    const offer value = choose_offer(m, type);
    record *target = reference_find(state, entity);
    const varve_status expected =
        !replaces && reference_has(state, entity, type) ? VARVE_ERR_EXISTS : status_for(target);

    any_value room;
    void *data = offer_make(m, value, &room);
    ATTEMPT(direct, expected,
            (replaces ? varve_set : varve_add)(direct->world, entity, direct->ids[type], data));
    if (expected != VARVE_OK) {
        value_take_back(type, data, &m->tokens);
    }
    const varve_entity handle = batch_handle(m, entity);
    data = offer_make_deferred(m, value, &room);
    ATTEMPT(twin, VARVE_OK,
            (replaces ? varve_defer_set : varve_defer_add)(twin->commands, handle, twin->ids[type], data));
    batch_note(m, expected);
    if (expected == VARVE_OK) {
        reference_set(state, target, type, value.number);
    }
}

static void add(model *m) {
    put(m, false);
}

static void set(model *m) {
    put(m, true);
}

/* The value lies in the world, maybe in a row that the call moves, or in the very place that it replaces. */
static void set_from_the_world(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity source = choose_entity(m);
    const varve_entity entity = choose_one_in(m, 5) ? source : choose_entity(m);
    const model_type type = choose_type_of(m, source);
    record *target = reference_find(state, entity);
    if (!reference_has(state, source, type) || ONLY(type) & MOVE_ONLY_TYPES) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        const void *value = varve_get(r->world, source, r->ids[type]);
        ATTEMPT(r, status_for(target), varve_set(r->world, entity, r->ids[type], value));
    }
    if (target) {
        reference_set(state, target, type, reference_find(state, source)->cells[type].number);
    }
}

static void remove_one(model *m) {
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const varve_entity entity = choose_entity(m);
    const model_type type = choose_type_of(m, entity);
    record *target = reference_find(&m->focus->reference, entity);
    ATTEMPT(direct, status_for(target), varve_remove(direct->world, entity, direct->ids[type]));
    ATTEMPT(twin, VARVE_OK, varve_defer_remove(twin->commands, batch_handle(m, entity), twin->ids[type]));
    batch_note(m, status_for(target));
    if (target) {
        reference_remove(&m->focus->reference, target, type);
    }
}

static void take(model *m) {
    const varve_entity entity = choose_entity(m);
    const model_type type = choose_type_of(m, entity);
    record *target = reference_find(&m->focus->reference, entity);
    const varve_status expected = status_for_having(target, type);
    FOR_REPLICAS(r, m->focus) {
        any_value out;
        ATTEMPT(r, expected, varve_take(r->world, entity, r->ids[type], &out));
        if (expected == VARVE_OK) {
            consume_value(r, entity, type, &out, record_number(target, type));
        }
    }
    if (target) {
        reference_remove(&m->focus->reference, target, type);
    }
}

static void reshape(model *m) {
    reference *state = &m->focus->reference;
    const varve_entity entity = choose_entity(m);
    record *target = reference_find(state, entity);
    model_type types[TYPE_COUNT];
    offer offers[TYPE_COUNT];
    const size_t count = choose_types(m, ALL_TYPES, types);
    const size_t set_count = choose_below(m, count + 1); /* the rest are removed */
    for (size_t i = 0; i < set_count; i++) {
        offers[i] = choose_offer(m, types[i]);
    }
    FOR_REPLICAS(r, m->focus) {
        any_value rooms[TYPE_COUNT];
        varve_value values[TYPE_COUNT];
        varve_component ids[TYPE_COUNT];
        for (size_t i = 0; i < count; i++) {
            ids[i] = r->ids[types[i]];
        }
        for (size_t i = 0; i < set_count; i++) {
            values[i] = (varve_value){
                ids[i], (r->commands ? offer_make_deferred : offer_make)(m, offers[i], &rooms[i])};
        }
        if (r->commands) {
            ATTEMPT(r, VARVE_OK,
                    varve_defer_reshape(r->commands, batch_handle(m, entity), values, set_count,
                                        ids + set_count, count - set_count));
            continue;
        }
        ATTEMPT(r, status_for(target),
                varve_reshape(r->world, entity, values, set_count, ids + set_count, count - set_count));
        for (size_t i = 0; !target && i < set_count; i++) {
            value_take_back(types[i], (void *)values[i].data, &m->tokens);
        }
    }
    batch_note(m, status_for(target));
    for (size_t i = 0; target && i < count; i++) {
        if (i < set_count) {
            reference_set(state, target, types[i], offers[i].number);
        } else {
            reference_remove(state, target, types[i]);
        }
    }
}

static void write_through_pointer(model *m, bool adds) {
    const varve_entity entity = choose_entity(m);
    const model_type type = adds ? choose_type(m, ALL_TYPES) : choose_type_of(m, entity);
    record *target = reference_find(&m->focus->reference, entity);
    const varve_status expected = adds ? status_for(target) : status_for_having(target, type);
    const uint64_t old = record_number(target, type) ? target->cells[type].number : type_initial_number(type);
    const uint64_t number = value_successor(type, old, choose_below(m, NUMBER_LIMIT));
    FOR_REPLICAS(r, m->focus) {
        void *value = NULL;
        ATTEMPT_MAKE(r, expected,
                     value = adds ? varve_ensure(r->world, entity, r->ids[type])
                                  : varve_get_mut(r->world, entity, r->ids[type]));
        if (value) {
            compare_value(m, "a mutable pointer", entity, type, value, &old);
            mirror_write(r, entity, type, value, number);
        }
    }
    if (expected == VARVE_OK) {
        reference_set(&m->focus->reference, target, type, number);
    }
}

static void ensure(model *m) {
    write_through_pointer(m, true);
}

static void get_mut(model *m) {
    write_through_pointer(m, false);
}

/* The same edit to entities of one archetype, one after another, which earns a move plan or a sparse cursor.
 */
static void edit_a_run(model *m) {
    reference *state = &m->focus->reference;
    varve_entity entity = choose_entity(m);
    const record *first = reference_find(state, entity);
    const type_set archetype = first ? first->types : 0;
    const model_type type = choose_one_in(m, 2) ? choose_type_of(m, entity) : choose_type(m, ALL_TYPES);
    for (int left = first ? 12 : 0; entity && left > 0;
         entity = varve_next_entity(m->focus->replicas[DIRECT].world, entity)) {
        record *target = reference_find(state, entity);
        if (target->types != archetype) {
            continue;
        }
        left--;
        const offer value = choose_offer(m, type);
        FOR_REPLICAS(r, m->focus) {
            any_value room;
            const void *data = archetype & ONLY(type) ? NULL : offer_make(m, value, &room);
            ATTEMPT(r, VARVE_OK,
                    archetype & ONLY(type) ? varve_remove(r->world, entity, r->ids[type])
                                           : varve_set(r->world, entity, r->ids[type], data));
        }
        if (archetype & ONLY(type)) {
            reference_remove(state, target, type);
        } else {
            reference_set(state, target, type, value.number);
        }
    }
}

const operation component_operations[] = {
    OPERATION(add, 30, DEFERRED),
    OPERATION(set, 30, DEFERRED),
    OPERATION(set_from_the_world, 12, 0),
    OPERATION(remove_one, 30, DEFERRED),
    OPERATION(edit_a_run, 8, 0),
    OPERATION(take, 10, 0),
    OPERATION(reshape, 20, DEFERRED),
    OPERATION(ensure, 10, 0),
    OPERATION(get_mut, 35, 0),
    {0},
};
