#include "tests/model/choose.h"

uint32_t choose_below(model *m, size_t limit) {
    return demo_random_below(&m->random, (uint32_t)limit);
}

bool choose_one_in(model *m, size_t odds) {
    return choose_below(m, odds) == 0;
}

model_type choose_type(model *m, type_set among) {
    const type_set types = among & m->types ? among & m->types : among;
    uint32_t place = choose_below(m, type_set_count(types));
    FOR_TYPES(type, types) {
        if (place-- == 0) {
            return type;
        }
    }
    FAIL("there is no type to choose");
}

size_t choose_types(model *m, type_set among, model_type out[TYPE_COUNT]) {
    const size_t wanted = choose_below(m, choose_one_in(m, 8) ? TYPE_COUNT : 5);
    size_t count = 0;
    for (type_set left = among & m->types; left && count < wanted; count++) {
        out[count] = choose_type(m, left);
        left &= ~ONLY(out[count]);
    }
    return count;
}

varve_entity choose_entity(model *m) {
    const reference *state = &m->focus->reference;
    varve_entity *remembered = &m->remembered[choose_below(m, REMEMBERED_HANDLES)];
    if (state->entity_count == 0 || choose_one_in(m, 6)) {
        return *remembered;
    }
    uint32_t place = choose_below(m, state->entity_count);
    FOR_RECORDS(each, state) {
        if (place-- == 0) {
            return *remembered = each->entity;
        }
    }
    FAIL("the reference miscounts its entities");
}

model_type choose_type_of(model *m, varve_entity entity) {
    const record *target = reference_find(&m->focus->reference, entity);
    return choose_type(m, target && target->types && !choose_one_in(m, 6) ? target->types : ALL_TYPES);
}

uint64_t choose_number(model *m, model_type type) {
    if (ONLY(type) & TAG_TYPES) {
        return 0;
    }
    if (type == NAME) {
        return choose_below(m, NAME_COUNT);
    }
    return type == LINK ? choose_entity(m) : choose_below(m, NUMBER_LIMIT);
}

filter choose_filter(model *m) {
    static const uint32_t presences[] = {0, 0, VARVE_OPTIONAL, VARVE_ANY, VARVE_ANY, VARVE_WITHOUT};
    static const uint32_t changes[] = {0, 0, VARVE_CHANGED, VARVE_CHANGED, VARVE_ADDED};
    model_type types[TYPE_COUNT];
    const size_t count = choose_types(m, ALL_TYPES, types);
    /* Only a query whose change terms are all tracked has an exact answer, so many are made that way. */
    const type_set may_change = choose_one_in(m, 2) ? TRACKED_TYPES : ALL_TYPES;
    filter terms = {.count = count < MOST_FILTER_TERMS ? count : MOST_FILTER_TERMS};
    for (size_t i = 0; i < terms.count; i++) {
        uint32_t flags = presences[choose_below(m, LENGTH(presences))];
        if (flags != VARVE_WITHOUT) {
            flags |= choose_one_in(m, 3) ? VARVE_READ : VARVE_WRITE;
            flags |= may_change & ONLY(types[i]) ? changes[choose_below(m, LENGTH(changes))] : 0;
        }
        if (m->toggled & ONLY(types[i]) && choose_one_in(m, 4)) {
            flags |= VARVE_INCLUDE_OFF;
        }
        if (choose_one_in(m, 8)) {
            flags = (flags & ~(uint32_t)VARVE_WRITE) |
                    (choose_one_in(m, 2) ? VARVE_FROM_PARENT : VARVE_FROM_ANCESTOR);
        }
        terms.types[i] = types[i];
        terms.flags[i] = flags;
    }
    return terms;
}

offer choose_offer(model *m, model_type type) {
    const bool initial = choose_one_in(m, 8);
    return (offer){type, initial ? type_initial_number(type) : choose_number(m, type), initial};
}

void *offer_make(model *m, offer value, any_value *room) {
    if (value.initial) {
        return NULL;
    }
    value_make(value.type, room, value.number, &m->tokens);
    return room;
}
