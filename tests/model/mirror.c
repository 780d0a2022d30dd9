#include "tests/model/attempt.h"
#include "tests/model/compare.h"

#include <inttypes.h>
#include <stdio.h>

static model_type type_of(const replica *r, varve_component component) {
    model_type type = 0;
    while (type < TYPE_COUNT && r->ids[type].id != component.id) {
        type++;
    }
    return type;
}

static void hear(const varve_notice *notice, void *user) {
    replica *r = user;
    const model_type type = type_of(r, notice->component);
    if (type == NO_TYPE && notice->component.id && r->model->scenario.is_editor) {
        return;
    }
    record *copy = reference_slot(&r->mirror.copy, varve_slot(notice->entity));
    CHECK(notice->world == r->world);
    CHECK(varve_is_alive(r->world, notice->entity));
    CHECK(!copy->types || copy->entity == notice->entity);
    r->mirror.notices = hash_in(hash_in(r->mirror.notices, notice->entity), notice->event + type);
    if (r->model->scenario.traces) {
        fprintf(stderr, "    %s hears %#x of %s of %#" PRIx64 "\n", replica_name(r), notice->event,
                type_name(type), notice->entity);
    }

    if (notice->event == VARVE_ON_DESTROY && type == NO_TYPE) {
        CHECK_EQ(type_set_count(copy->types), count_model_types(r, notice->entity));
        r->mirror.death_count++;
        return;
    }
    CHECK(r->mirror.watched & ONLY(type));
    const void *value = varve_get(r->world, notice->entity, notice->component);
    CHECK(value != NULL);
    const uint64_t number = value_number(type, value, &r->model->tokens);
    if (!(copy->types & ONLY(type)) != (notice->event == VARVE_ON_ADD)) {
        FAIL("notice %#x does not fit what was heard of %s of %#" PRIx64, notice->event, type_name(type),
             notice->entity);
    }
    if (notice->event != VARVE_ON_SET || !r->mirror.wants_old_values) {
        CHECK(notice->old_value == NULL);
    } else if (notice->old_value || !(ONLY(type) & MOVE_ONLY_TYPES)) {
        CHECK(notice->old_value != NULL);
        CHECK_EQ(value_number(type, notice->old_value, &r->model->tokens), copy->cells[type].number);
    }
    if (notice->event & (VARVE_ON_ADD | VARVE_ON_SET)) {
        copy->entity = notice->entity;
        copy->types |= ONLY(type);
        copy->cells[type].number = number;
        return;
    }
    CHECK_EQ(number, copy->cells[type].number);
    if (notice->event == VARVE_ON_REMOVE) {
        copy->types &= ~ONLY(type);
    }
}

static void observe(replica *r, model_type type) {
    const varve_observer_desc desc = {.events =
                                          VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY,
                                      .component = r->ids[type],
                                      .callback = hear,
                                      .user = r,
                                      .flags = r->mirror.wants_old_values ? VARVE_OBSERVE_OLD_VALUE : 0};
    ATTEMPT_MAKE(r, VARVE_OK, (r->mirror.observers[type] = varve_observe(r->world, &desc)).id);
}

void mirror_watch(replica *r, type_set types) {
    for (size_t i = 0; i < LENGTH(r->mirror.observers); i++) {
        if (r->mirror.observers[i].id) {
            varve_unobserve(r->world, r->mirror.observers[i]);
            r->mirror.observers[i].id = 0;
        }
    }
    r->mirror.watched = types;
    mirror_reset(r);
    if (types == ALL_TYPES) {
        observe(r, NO_TYPE);
        return;
    }
    FOR_TYPES(type, types) {
        observe(r, type);
    }
}

void mirror_reset(replica *r) {
    reference_free(&r->mirror.copy);
    r->mirror.copy = reference_copy(r->expected);
    FOR_RECORDS(copy, &r->mirror.copy) {
        copy->types &= r->mirror.watched;
    }
    r->mirror.death_count = r->expected->journal.death_count;
    roster_reset(r);
}

void mirror_write(replica *r, varve_entity entity, model_type type, void *value, uint64_t number) {
    CHECK(value != NULL);
    value_overwrite(type, value, number);
    reference_slot(&r->mirror.copy, varve_slot(entity))->cells[type].number = number;
}

void mirror_compare(replica *r) {
    const reference *expected = r->expected;
    roster_compare(r);
    if (!r->mirror.watched) {
        return;
    }
    FOR_RECORDS(copy, &r->mirror.copy) {
        CHECK(!copy->types || reference_find(expected, copy->entity));
    }
    FOR_RECORDS(each, expected) {
        const record *copy = reference_slot(&r->mirror.copy, varve_slot(each->entity));
        CHECK_EQ(copy->types, each->types & r->mirror.watched);
        FOR_TYPES(type, copy->types) {
            compare_number("the mirror", each->entity, type, copy->cells[type].number,
                           each->cells[type].number);
        }
    }
    if (r->mirror.watched == ALL_TYPES) {
        CHECK_EQ(r->mirror.death_count, expected->journal.death_count);
    }
}
