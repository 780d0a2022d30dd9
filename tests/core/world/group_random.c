/* Random changes to a group, by every kind of call, against a reference in which an entity's share of the
 * group is a set of bits. Every call is first made with each of its allocations failing. */
#include "tests/support/fixture.h"
#include "tools/demo/random.h"

enum {
    TYPES = 7,
    ENTITIES = 48,
    STEPS = 500
};

/* Odd types own their value, and even ones are plain. */
static const char *const names[TYPES] = {"Root", "A", "B", "A1", "A2", "B1", "A11"};
static const int bases[TYPES] = {-1, 0, 0, 1, 1, 2, 3};

typedef enum call {
    SET,
    DEFER_SET,
    REMOVE,
    EXCHANGE,
    ADD_ALL,
    REMOVE_ALL,
    CALLS
} call;

typedef struct row {
    unsigned held, heard; /* a bit per type: in the reference, and as observers were told */
    int32_t values[TYPES];
} row;

typedef struct trial {
    fixture *f;
    varve_component types[TYPES], marks[3];
    varve_entity entities[ENTITIES];
    row rows[ENTITIES];
    varve_commands *commands;
    varve_removals *readers[TYPES];
    size_t losses[TYPES];
} trial;

typedef struct order {
    call call;
    uint32_t entity, type, other;
    int32_t value;
} order;

static unsigned path_of(int type) {
    unsigned path = 0;
    for (; type >= 0; type = bases[type]) {
        path |= 1U << type;
    }
    return path;
}

static void hear(const varve_notice *notice, void *user) {
    trial *t = user;
    const uint32_t type = notice->component.id - t->types[0].id;
    row *state = &t->rows[varve_slot(notice->entity) - 1];
    CHECK_EQ(state->heard >> type & 1, notice->event == VARVE_ON_REMOVE);
    state->heard ^= 1U << type;
}

/* Changes a row as the order should, or says why not. */
static varve_status predict(row *state, order o) {
    const unsigned path = path_of((int)o.type), had = state->held;
    if (o.call == REMOVE || o.call == REMOVE_ALL) {
        state->held = had >> o.type & 1 ? 0 : had;
        return VARVE_OK;
    }
    if (o.call == EXCHANGE && path >> o.other & 1) {
        return VARVE_ERR_ARGUMENT;
    }
    const unsigned kept = o.call == EXCHANGE && had >> o.other & 1 ? had & path : had;
    if ((kept | path) != kept && (kept | path) != path) {
        return o.call == DEFER_SET ? VARVE_OK : VARVE_ERR_EXISTS;
    }
    state->held = kept | path;
    for (uint32_t type = 0; type < TYPES; type++) {
        state->values[type] = kept >> type & 1 ? state->values[type] : 0;
    }
    if (o.call != ADD_ALL || !(had >> o.type & 1)) {
        state->values[o.type] = o.value;
    }
    return VARVE_OK;
}

static varve_status perform(trial *t, order o) {
    varve_world *world = t->f->world;
    const varve_entity entity = t->entities[o.entity];
    const varve_value value = {t->types[o.type], &(Owned){.value = o.value}};
    const varve_query *marked =
        varve_query_get(world, &(varve_query_desc){.terms = {{t->marks[o.entity % 3], 0}}});
    switch (marked ? o.call : CALLS) {
    case SET:
        return varve_set(world, entity, value.component, value.data);
    case DEFER_SET:
        if (varve_defer_set(t->commands, entity, value.component, value.data) == VARVE_OK &&
            varve_commands_apply(t->commands) == VARVE_OK) {
            return VARVE_OK;
        }
        varve_commands_clear(t->commands);
        return VARVE_ERR_MEMORY;
    case REMOVE:
        return varve_remove(world, entity, value.component);
    case EXCHANGE:
        return varve_reshape(world, entity, &value, 1, &t->types[o.other], 1);
    case ADD_ALL:
        return varve_add_all(world, marked, value.component, value.data);
    case REMOVE_ALL:
        return varve_remove_all(world, marked, value.component);
    default:
        return VARVE_ERR_MEMORY;
    }
}

static void compare(trial *t, bool watched) {
    size_t owned = 0;
    CHECK_VALID(t->f->world);
    for (size_t i = 0; i < ENTITIES; i++) {
        const row *state = &t->rows[i];
        CHECK(!watched || state->heard == state->held);
        for (uint32_t type = 0; type < TYPES; type++) {
            const Owned *value = varve_get(t->f->world, t->entities[i], t->types[type]);
            CHECK_EQ(value != NULL, state->held >> type & 1);
            CHECK(!value || value->value == state->values[type]);
            owned += value && type % 2;
        }
    }
    CHECK_EQ(t->f->tokens.live, owned);
    for (uint32_t type = 0; watched && type < TYPES; type++) {
        for (; t->losses[type] > 0; t->losses[type]--) {
            CHECK(varve_removals_next(t->readers[type]));
        }
        CHECK(!varve_removals_next(t->readers[type]));
    }
}

static void step(trial *t, order o, bool watched) {
    row next[ENTITIES];
    varve_status expected = VARVE_OK, status;
    for (size_t i = 0; i < ENTITIES; i++) {
        next[i] = t->rows[i];
        if (expected == VARVE_OK && (o.call >= ADD_ALL ? i % 3 == o.entity % 3 : i == o.entity)) {
            expected = predict(&next[i], o);
        }
    }
    for (size_t nth = 1;; nth++) {
        counter_fail_at(&t->f->memory, nth);
        status = perform(t, o);
        if (counter_recover(&t->f->memory) == 0 || status != VARVE_ERR_MEMORY) {
            break;
        }
        compare(t, watched);
    }
    CHECK_EQ(status, expected);
    for (size_t i = 0; status == VARVE_OK && i < ENTITIES; i++) {
        for (uint32_t type = 0; type < TYPES; type++) {
            t->losses[type] += (t->rows[i].held & ~next[i].held) >> type & 1;
        }
        next[i].heard = t->rows[i].heard;
        t->rows[i] = next[i];
    }
    compare(t, watched);
}

static void run(fixture *f, bool watched) {
    trial t = {.f = f, .marks = {f->enemy, f->frozen, f->score}, .commands = varve_commands_create(f->world)};
    for (uint32_t type = 0; type < TYPES; type++) {
        varve_component_desc desc = owned_desc(&f->tokens, names[type]);
        desc.base = type ? names[bases[type]] : NULL;
        desc.copy = type % 2 ? desc.copy : NULL;
        desc.destroy = type % 2 ? desc.destroy : NULL;
        t.types[type] = varve_register(f->world, &desc);
        if (watched) {
            varve_observe(f->world, &(varve_observer_desc){.events = VARVE_ON_ADD | VARVE_ON_REMOVE,
                                                           .component = t.types[type],
                                                           .callback = hear,
                                                           .user = &t});
            t.readers[type] = varve_removals_create(f->world, t.types[type]);
        }
    }
    for (size_t i = 0; i < ENTITIES; i++) {
        t.entities[i] =
            varve_spawn(f->world, (varve_value[]){{t.marks[i % 3], NULL}, {f->position, NULL}}, 1 + i % 2);
    }
    demo_random random = {f->chunk_size + watched};
    for (int32_t i = 1; i <= STEPS; i++) {
        check_context("chunks of %zu bytes, step %d", f->chunk_size, i);
        order o = {.value = i};
        o.call = (call)demo_random_below(&random, CALLS);
        o.entity = demo_random_below(&random, ENTITIES);
        o.type = demo_random_below(&random, TYPES);
        o.other = demo_random_below(&random, TYPES);
        step(&t, o, watched);
        if (i % 16 == 0) {
            CHECK_OK(f->world, varve_world_compact(f->world)); /* so that later calls allocate again */
        }
    }
}

WORLD_TEST(group, random_calls_agree_with_a_reference) {
    run(f, false);
}

WORLD_TEST(group, observers_and_removal_readers_hear_of_all_that_comes_and_goes) {
    run(f, true);
}
