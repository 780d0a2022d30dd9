/* Switching components off and on. */
#include "tests/model/operations.h"

/* Mostly one that can be toggled, and that the entity has. */
static model_type choose_toggled_type(model *m, const record *target) {
    const type_set held = target ? target->types & m->toggled : 0;
    const type_set likely = held ? held : m->toggled;
    return choose_type(m, likely && !choose_one_in(m, 8) ? likely : ALL_TYPES);
}

static void toggle(model *m) {
    reference *state = &m->focus->reference;
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const varve_entity entity = choose_entity(m);
    record *target = reference_find(state, entity);
    const model_type type = choose_toggled_type(m, target);
    const bool on = choose_one_in(m, 3);
    if (!(m->toggled & ONLY(type))) {
        ATTEMPT(twin, VARVE_ERR_ARGUMENT,
                varve_defer_toggle(twin->commands, batch_handle(m, entity), twin->ids[type], on));
        return;
    }
    const varve_status expected = status_for_having(target, type);
    ATTEMPT(direct, expected, varve_toggle(direct->world, entity, direct->ids[type], on));
    ATTEMPT(twin, VARVE_OK, varve_defer_toggle(twin->commands, batch_handle(m, entity), twin->ids[type], on));
    batch_note(m, expected);
    if (expected == VARVE_OK) {
        reference_switch(state, target, type, on);
    }
}

static void toggle_all(model *m) {
    reference *state = &m->focus->reference;
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    const size_t place = choose_below(m, QUERY_COUNT);
    const model_type type = choose_toggled_type(m, NULL);
    const bool on = choose_one_in(m, 2);
    if (!(m->toggled & ONLY(type))) {
        return;
    }
    ATTEMPT(direct, VARVE_OK, varve_toggle_all(direct->world, direct->queries[place], direct->ids[type], on));
    ATTEMPT(twin, VARVE_OK,
            varve_defer_toggle_all(twin->commands, twin->queries[place], twin->ids[type], on));
    batch_note(m, VARVE_OK);
    FOR_MATCHES(each, m->focus, place) {
        if (each->types & ONLY(type)) {
            reference_switch(state, each, type, on);
        }
    }
}

const operation toggle_operations[] = {
    OPERATION(toggle, 30, DEFERRED),
    OPERATION(toggle_all, 6, DEFERRED),
    {0},
};
