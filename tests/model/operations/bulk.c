/* Calls on many entities at once, and writes through iterators and slices. */
#include "tests/model/operations.h"

#include <stdlib.h>

/* Room for so many values of any type, or handles, or pointers. */
static void *make_room(size_t count) {
    void *room = aligned_alloc(_Alignof(any_value), (count + 1) * sizeof(any_value));
    CHECK(room != NULL);
    return room;
}

typedef struct column_plan {
    model_type type;
    size_t stride;
    bool initial;
    uint64_t first_number;
} column_plan;

static column_plan choose_column(model *m, model_type type) {
    const offer first = choose_offer(m, type);
    const size_t strides[] = {type_size(type), type_size(type), sizeof(any_value), 0};
    const size_t choices = ONLY(type) & MOVE_ONLY_TYPES ? LENGTH(strides) - 1 : LENGTH(strides);
    return (column_plan){type, strides[choose_below(m, choices)], first.initial, first.number};
}

static uint64_t number_in(const column_plan *plan, size_t row) {
    const bool varies = plan->stride && !plan->initial && type_size(plan->type);
    const uint64_t number = varies ? plan->first_number ^ row : plan->first_number;
    return plan->type == NAME ? number % NAME_COUNT : number;
}

static varve_column make_column(const replica *r, const column_plan *plan, size_t rows) {
    char *data = plan->initial ? NULL : make_room(rows);
    for (size_t row = 0; data && row < (plan->stride ? rows : 1); row++) {
        value_make(plan->type, data + row * plan->stride, number_in(plan, row), &r->model->tokens);
    }
    return (varve_column){r->ids[plan->type], data, plan->stride};
}

void spawn_in_bulk(model *m, size_t rows) {
    reference *state = &m->focus->reference;
    model_type types[TYPE_COUNT];
    column_plan plans[TYPE_COUNT];
    const size_t count = choose_types(m, ALL_TYPES, types);
    for (size_t i = 0; i < count; i++) {
        plans[i] = choose_column(m, types[i]);
    }
    varve_entity *entities = make_room(rows);
    FOR_REPLICAS(r, m->focus) {
        varve_column columns[TYPE_COUNT];
        varve_entity *out = r == &m->focus->replicas[DIRECT] ? entities : NULL;
        for (size_t i = 0; i < count; i++) {
            columns[i] = make_column(r, &plans[i], rows);
        }
        ATTEMPT(r, VARVE_OK, varve_spawn_many(r->world, columns, count, rows, out));
        for (size_t i = 0; i < count; i++) {
            free((void *)columns[i].data);
        }
    }
    uint32_t slot = 1;
    for (size_t row = 0; row < rows; row++) {
        while (reference_slot(state, slot)->entity) {
            slot++;
        }
        record *born = reference_create(state, entities[row], slot);
        for (size_t i = 0; i < count; i++) {
            reference_set(state, born, types[i], number_in(&plans[i], row));
        }
    }
    free(entities);
}

static void spawn_many(model *m) {
    const size_t living = m->focus->reference.entity_count;
    const size_t room = living + 4 < m->scenario.population ? m->scenario.population - living : 4;
    spawn_in_bulk(m, choose_below(m, room));
}

static void add_all(model *m) {
    const size_t place = choose_below(m, QUERY_COUNT);
    const offer value = choose_offer(m, choose_type(m, ALL_TYPES & ~MOVE_ONLY_TYPES));
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    any_value room;
    const void *data = offer_make(m, value, &room);
    ATTEMPT(direct, VARVE_OK,
            varve_add_all(direct->world, direct->queries[place], direct->ids[value.type], data));
    data = offer_make_deferred(m, value, &room);
    ATTEMPT(twin, VARVE_OK,
            varve_defer_add_all(twin->commands, twin->queries[place], twin->ids[value.type], data));
    batch_note(m, VARVE_OK);
    FOR_MATCHES(each, m->focus, place) {
        if (!record_number(each, value.type)) {
            reference_set(&m->focus->reference, each, value.type, value.number);
        }
    }
}

static void remove_all(model *m) {
    const size_t place = choose_below(m, QUERY_COUNT);
    const model_type type = choose_type_of(m, choose_entity(m));
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    ATTEMPT(direct, VARVE_OK, varve_remove_all(direct->world, direct->queries[place], direct->ids[type]));
    ATTEMPT(twin, VARVE_OK, varve_defer_remove_all(twin->commands, twin->queries[place], twin->ids[type]));
    batch_note(m, VARVE_OK);
    FOR_MATCHES(each, m->focus, place) {
        reference_remove(&m->focus->reference, each, type);
    }
}

static void destroy_all(model *m) {
    const size_t place = choose_below(m, QUERY_COUNT);
    replica *direct = &m->focus->replicas[DIRECT];
    replica *twin = &m->focus->replicas[TWIN];
    ATTEMPT(direct, VARVE_OK, varve_destroy_all(direct->world, direct->queries[place]));
    ATTEMPT(twin, VARVE_OK, varve_defer_destroy_all(twin->commands, twin->queries[place]));
    batch_note(m, VARVE_OK);
    FOR_MATCHES(each, m->focus, place) {
        reference_kill(&m->focus->reference, each);
    }
    reference_kill_orphans(&m->focus->reference);
}

/* Copies or drains all values of a type, which must come in the order of its slices. */
static void hand_out_all(replica *r, model_type type, bool drains, bool wants_values) {
    const size_t count = reference_count(r->expected, type);
    varve_slice *slices = make_room(count);
    varve_entity *order = make_room(count);
    const size_t slice_count = varve_slices(r->world, r->ids[type], slices, count + 1);
    size_t listed = 0;
    for (size_t i = 0; i < slice_count; i++) {
        for (size_t row = 0; row < slices[i].count; row++) {
            order[listed++] = slices[i].entities[row];
        }
    }

    varve_entity *entities = make_room(count);
    char *values = wants_values ? make_room(count) : NULL;
    ATTEMPT(r, VARVE_OK,
            (drains ? varve_drain : varve_copy_all)(r->world, r->ids[type], entities, values, count));
    for (size_t i = 0; i < count; i++) {
        CHECK_EQ(entities[i], order[i]);
        if (values) {
            consume_value(r, order[i], type, values + i * type_size(type),
                          record_number(reference_find(r->expected, order[i]), type));
        }
    }
    free(slices);
    free(order);
    free(entities);
    free(values);
}

static void copy_all(model *m) {
    const model_type type = choose_type(m, ALL_TYPES);
    FOR_REPLICAS(r, m->focus) {
        hand_out_all(r, type, false, !(ONLY(type) & MOVE_ONLY_TYPES));
    }
}

static void drain(model *m) {
    const model_type type = choose_type(m, ALL_TYPES);
    const bool wants_values = !choose_one_in(m, 4);
    FOR_REPLICAS(r, m->focus) {
        hand_out_all(r, type, true, wants_values);
    }
    FOR_RECORDS(each, &m->focus->reference) {
        if (each->types & ONLY(type)) {
            reference_kill(&m->focus->reference, each);
        }
    }
    reference_kill_orphans(&m->focus->reference);
}

/* A write to many values, each of which gets a number that follows from its old one. */
typedef struct rewrite {
    model_type type;
    uint32_t salt;
} rewrite;

static void rewrite_value(replica *r, rewrite change, varve_entity entity, void *value) {
    const uint64_t old = reference_find(r->expected, entity)->cells[change.type].number;
    mirror_write(r, entity, change.type, value, value_successor(change.type, old, change.salt));
}

static void rewrite_record(model *m, rewrite change, record *target) {
    if (record_number(target, change.type)) {
        const uint64_t number = value_successor(change.type, target->cells[change.type].number, change.salt);
        reference_set(&m->focus->reference, target, change.type, number);
    }
}

/* Writes the entities whose slot is a multiple of `every`: whole runs if that is 1, and else row by row. */
static void write_through_iterators(model *m) {
    const size_t place = choose_below(m, QUERY_COUNT);
    const filter *terms = &m->focus->filters[place];
    const size_t term = choose_below(m, terms->count);
    const uint32_t every = choose_one_in(m, 2) ? 1 : 2 + choose_below(m, m->scenario.population / 8);
    const rewrite change = {terms->types[term], choose_below(m, NUMBER_LIMIT)};
    if (!(terms->flags[term] & VARVE_WRITE)) {
        return;
    }
    FOR_REPLICAS(r, m->focus) {
        for (varve_iter it = varve_query_iter(r->queries[place]); varve_next(&it);) {
            char *run = every == 1 ? varve_write(&it, term) : NULL;
            for (size_t i = 0; varve_read(&it, term) && i < it.count; i++) {
                if (varve_slot(it.entities[i]) % every == 0) {
                    rewrite_value(r, change, it.entities[i],
                                  run ? run + i * type_size(change.type) : varve_write_row(&it, term, i));
                }
            }
        }
    }
    FOR_MATCHES(each, m->focus, place) {
        if (varve_slot(each->entity) % every == 0 && filter_source(&m->focus->reference, terms, term, each)) {
            rewrite_record(m, change, each);
        }
    }
}

static void write_through_slices(model *m) {
    const model_type type = choose_type(m, SIZED_TYPES);
    const rewrite change = {type, choose_below(m, NUMBER_LIMIT)};
    const size_t capacity = m->focus->reference.entity_count + 1;
    varve_slice_mut *slices = make_room(capacity);
    FOR_REPLICAS(r, m->focus) {
        const size_t count = varve_slices_mut(r->world, r->ids[type], slices, capacity);
        for (const varve_slice_mut *slice = slices; slice != slices + count; slice++) {
            for (size_t i = 0; i < slice->count; i++) {
                rewrite_value(r, change, slice->entities[i], (char *)slice->values + i * type_size(type));
            }
        }
    }
    FOR_RECORDS(each, &m->focus->reference) {
        rewrite_record(m, change, each);
    }
    free(slices);
}

static void get_mut_many(model *m) {
    const model_type type = choose_type(m, SIZED_TYPES);
    const rewrite change = {type, choose_below(m, NUMBER_LIMIT)};
    varve_entity entities[24];
    size_t count = 0;
    size_t present = 0;
    for (size_t tries = choose_below(m, LENGTH(entities)); tries > 0; tries--) {
        const varve_entity entity = choose_entity(m);
        size_t same = 0;
        while (same < count && entities[same] != entity) {
            same++;
        }
        if (same == count) {
            entities[count++] = entity;
            present += reference_has(&m->focus->reference, entity, type);
        }
    }
    FOR_REPLICAS(r, m->focus) {
        const void *read[LENGTH(entities)];
        void *written[LENGTH(entities)];
        CHECK_EQ(varve_get_many(r->world, entities, count, r->ids[type], read), present);
        CHECK_EQ(varve_get_mut_many(r->world, entities, count, r->ids[type], written), present);
        for (size_t i = 0; i < count; i++) {
            CHECK(read[i] == written[i] && read[i] == varve_get(r->world, entities[i], r->ids[type]));
            if (written[i]) {
                rewrite_value(r, change, entities[i], written[i]);
            }
        }
    }
    for (size_t i = 0; i < count; i++) {
        rewrite_record(m, change, reference_find(&m->focus->reference, entities[i]));
    }
}

const operation bulk_operations[] = {
    OPERATION(spawn_many, 20, STAPLE),
    OPERATION(add_all, 12, DEFERRED),
    OPERATION(remove_all, 12, DEFERRED),
    OPERATION(destroy_all, 4, DEFERRED),
    OPERATION(copy_all, 4, HARMLESS),
    OPERATION(drain, 4, 0),
    OPERATION(write_through_iterators, 25, 0),
    OPERATION(write_through_slices, 4, 0),
    OPERATION(get_mut_many, 8, 0),
    {0},
};
