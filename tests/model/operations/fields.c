/* Writing one field by its path. */
#include "tests/model/operations.h"

static void set_entity_field(model *m) {
    const varve_entity entity = choose_entity(m);
    const varve_entity to = choose_entity(m);
    record *target = reference_find(&m->focus->reference, entity);
    const varve_status expected = status_for_having(target, LINK);
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, expected, varve_field_set_entity(r->world, entity, "Link.to", to));
    }
    if (expected == VARVE_OK) {
        reference_set(&m->focus->reference, target, LINK, to);
    }
}

/* The string and the list beside it must stay whole, in the world and in the snapshots that share them. */
static void set_number_field(model *m) {
    const varve_entity entity = choose_entity(m);
    record *target = reference_find(&m->focus->reference, entity);
    const varve_status expected = status_for_having(target, NOTE);
    const uint64_t old = expected == VARVE_OK ? target->cells[NOTE].number : 0;
    const uint64_t number = value_successor(NOTE, old, choose_below(m, NUMBER_LIMIT));
    FOR_REPLICAS(r, m->focus) {
        ATTEMPT(r, expected, varve_field_set_uint(r->world, entity, "Note.number", number));
    }
    if (expected == VARVE_OK) {
        reference_set(&m->focus->reference, target, NOTE, number);
    }
}

/* One entity's Note goes to another as text, which replaces a string and a list. */
static void parse_a_value(model *m) {
    reference *state = &m->focus->reference;
    const record *source = NULL;
    const varve_entity entity = choose_entity(m);
    record *target = reference_find(state, entity);
    FOR_RECORDS(each, state) {
        source = each->types & ONLY(NOTE) && (!source || choose_one_in(m, 3)) ? each : source;
    }
    if (!source) {
        return;
    }
    const varve_status expected = status_for_having(target, NOTE);
    FOR_REPLICAS(r, m->focus) {
        char text[256];
        ATTEMPT(r, VARVE_OK, varve_field_format(r->world, source->entity, "Note", text, sizeof text, NULL));
        ATTEMPT(r, expected, varve_field_parse(r->world, entity, "Note", text));
    }
    if (expected == VARVE_OK) {
        reference_set(state, target, NOTE, source->cells[NOTE].number);
    }
}

const operation field_operations[] = {
    OPERATION(set_entity_field, 8, 0),
    OPERATION(set_number_field, 8, 0),
    OPERATION(parse_a_value, 8, 0),
    {0},
};
