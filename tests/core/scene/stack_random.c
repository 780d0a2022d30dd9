/* Random sets, merges and splits, against a reference of sizes. Every call is first made with each of its
 * allocations failing. Totals are kept in 128 bits, so that an overflow cannot cancel out. */
#include "tests/support/fixture.h"
#include "tools/demo/random.h"

enum {
    KINDS = 2,
    SLOTS = 512,
    MOST_STACKS = 24,
    STEPS = 2500
};

typedef enum call {
    SET_SIZE,
    SET_MAXIMUM,
    MERGE,
    FILL,
    SPLIT,
    CALLS
} call;

typedef struct order {
    call call;
    varve_entity stack, other;
    int64_t number;
} order;

typedef struct total {
    uint64_t high, low;
} total;

typedef struct trial {
    fixture *f;
    demo_random random;
    varve_component stack, graded;
    varve_entity bag, prefabs[KINDS];
    varve_stack heard[SLOTS];        /* by slot, as the listener was told */
    total made[KINDS], spent[KINDS]; /* by all but merges and splits */
    size_t callbacks, successes[CALLS];
} trial;

static void add_to(total *sum, int64_t amount) {
    CHECK(amount >= 0);
    sum->low += (uint64_t)amount;
    sum->high += sum->low < (uint64_t)amount;
}

static int32_t grade_of(const trial *t, varve_entity stack) {
    const int32_t *grade = varve_get(t->f->world, stack, t->graded);
    return grade ? *grade : 0;
}

/* Of two grades that differ only the higher objects, so a merge is refused only if both sides are asked. */
static bool accepts(const varve_world *world, varve_entity stack, varve_entity other, void *user) {
    (void)world;
    return grade_of(user, stack) <= grade_of(user, other);
}

static void receive(const varve_stack_transfer *transfer, void *user) {
    trial *t = user;
    t->callbacks++;
    *(int32_t *)varve_get_mut(transfer->world, transfer->target, t->graded) = grade_of(t, transfer->source);
}

static void hear(const varve_stack_change *change, void *user) {
    trial *t = user;
    varve_stack *known = &t->heard[varve_slot(change->entity)];
    t->callbacks++;
    CHECK_EQ(change->old_size, known->size);
    known->size = change->new_size;
    known->maximum = change->new_maximum;
    /* Moves the row once the call is over. A failure to record it is the sabotage's. */
    if (t->f->memory.first_failing == 0 && change->new_size % 3 == 0) {
        varve_defer_set(change->commands, change->entity, t->f->enemy, NULL);
    }
}

static void audit(trial *t) {
    varve_world *world = t->f->world;
    total held[KINDS] = {t->spent[0], t->spent[1]};
    for (varve_entity each = varve_first_child(world, t->bag); each; each = varve_next_sibling(world, each)) {
        const varve_stack *value = varve_stack_of(world, each), *known = &t->heard[varve_slot(each)];
        CHECK(value->size == known->size && value->maximum == known->maximum);
        add_to(&held[value->prefab == t->prefabs[1]], value->size);
    }
    for (size_t kind = 0; kind < KINDS; kind++) {
        CHECK(held[kind].high == t->made[kind].high && held[kind].low == t->made[kind].low);
    }
}

/* Whether the call should succeed, and if so the size that it leaves in the first stack. */
static bool predict(const trial *t, order o, int64_t *size) {
    const varve_stack *a = varve_stack_of(t->f->world, o.stack), *b = varve_stack_of(t->f->world, o.other);
    const uint64_t limit = a->maximum ? (uint64_t)a->maximum : INT64_MAX;
    if (o.call == SET_SIZE) {
        *size = o.number;
        return o.number >= 0 && (uint64_t)o.number <= limit;
    }
    if (o.call == SET_MAXIMUM) {
        *size = o.other % 2 && o.number > 0 && a->size > o.number ? o.number : a->size;
        return o.number >= 0;
    }
    if (o.call == SPLIT) {
        *size = o.number > 0 ? a->size - o.number : 0;
        return *size > 0;
    }
    uint64_t sum = (uint64_t)a->size + (uint64_t)(o.call == FILL ? b->size : o.number);
    sum = o.call == FILL && sum > limit ? limit : sum;
    *size = sum <= limit ? (int64_t)sum : 0;
    return o.stack != o.other && a->prefab == b->prefab && grade_of(t, o.stack) == grade_of(t, o.other) &&
           *size > a->size && *size - a->size <= b->size;
}

static bool perform(varve_world *world, order o) {
    switch (o.call) {
    case SET_SIZE:
        return varve_stack_set_size(world, o.stack, o.number) == VARVE_OK;
    case SET_MAXIMUM:
        return varve_stack_set_maximum(world, o.stack, o.number, o.other % 2) == VARVE_OK;
    case MERGE:
        return varve_stack_merge(world, o.stack, o.other, o.number) == VARVE_OK;
    case FILL:
        return varve_stack_fill(world, o.stack, o.other, NULL) == VARVE_OK;
    default:
        return varve_stack_split(world, o.stack, o.number) != 0;
    }
}

static size_t step(trial *t, order o) {
    varve_world *world = t->f->world;
    const varve_stack old = *varve_stack_of(world, o.stack);
    const uint64_t checksum = varve_checksum(world, 0);
    const size_t callbacks = t->callbacks;
    int64_t size;
    const bool expected = predict(t, o, &size);
    size_t nth = 1;
    for (const bool sabotaged = demo_random_below(&t->random, 2);; nth++) {
        if (sabotaged) {
            counter_fail_at(&t->f->memory, nth);
        }
        const bool done = perform(world, o), struck = sabotaged && counter_recover(&t->f->memory) > 0;
        CHECK(done || (varve_checksum(world, 0) == checksum && t->callbacks == callbacks));
        if (done || !struck) {
            CHECK_EQ(done, expected);
            break;
        }
    }
    CHECK_EQ(varve_stack_of(world, o.stack)->size, expected ? size : old.size);
    if (expected && o.call <= SET_MAXIMUM) {
        add_to(&t->spent[old.prefab == t->prefabs[1]], old.size);
        add_to(&t->made[old.prefab == t->prefabs[1]], size);
    }
    t->successes[o.call] += expected;
    audit(t);
    return nth - 1;
}

static int64_t choose_number(demo_random *random) {
    const int64_t small = demo_random_below(random, 12);
    const int64_t numbers[] = {
        small, small, small, small * 9, -small, INT64_MAX - small, INT64_MAX / 2 + small, INT64_MIN + small};
    return numbers[demo_random_below(random, LENGTH(numbers))];
}

/* Keeps the bag between half full and full, and lists it. */
static uint32_t restock(trial *t, varve_entity *stacks) {
    varve_world *world = t->f->world;
    uint32_t count = 0;
    for (varve_entity each = varve_first_child(world, t->bag); each; each = varve_next_sibling(world, each)) {
        stacks[count++] = each;
    }
    if (count > MOST_STACKS) {
        const varve_stack *value = varve_stack_of(world, stacks[--count]);
        add_to(&t->spent[value->prefab == t->prefabs[1]], value->size);
        t->heard[varve_slot(stacks[count])].size = 0;
        CHECK_OK(world, varve_destroy(world, stacks[count]));
    }
    for (; count < MOST_STACKS / 2; count++) {
        const uint32_t kind = demo_random_below(&t->random, KINDS);
        stacks[count] = varve_stack_create(world, t->prefabs[kind], t->bag, 10);
        add_to(&t->made[kind], 10);
        if (kind == 1) {
            *(int32_t *)varve_get_mut(world, stacks[count], t->graded) =
                (int32_t)demo_random_below(&t->random, 2);
        }
    }
    return count;
}

WORLD_TEST(stack, totals_are_conserved_and_never_overflow) {
    varve_world *world = f->world;
    trial t = {.f = f, .random = {f->chunk_size}, .stack = varve_stack_component(world)};
    t.graded = varve_register(
        world, &(varve_component_desc){.name = "Graded", .size = sizeof(int32_t), .base = VARVE_STACK_NAME});
    t.bag = varve_create(world);
    t.prefabs[0] = varve_spawn(world, &(varve_value){t.stack, &(varve_stack){.maximum = 20}}, 1);
    t.prefabs[1] = varve_spawn(world, &(varve_value){t.graded, NULL}, 1);
    CHECK_OK(world,
             varve_set_parent(world, varve_spawn(world, &(varve_value){f->owned, NULL}, 1), t.prefabs[1]));
    CHECK_OK(world, varve_set_prefab(world, t.prefabs[0], true));
    CHECK_OK(world, varve_set_prefab(world, t.prefabs[1], true));
    CHECK_OK(world, varve_stack_set_rules(world, t.graded, &(varve_stack_rules){accepts, receive, &t}));
    CHECK(varve_stack_listen(world, &(varve_stack_listener_desc){0, hear, &t}).id);
    CHECK(varve_removals_create(world, t.stack));

    size_t failures = 0;
    for (int i = 0; i < STEPS; i++) {
        check_context("chunks of %zu bytes, step %d", f->chunk_size, i);
        varve_entity stacks[MOST_STACKS + 1];
        const uint32_t count = restock(&t, stacks);
        order o = {.call = (call)demo_random_below(&t.random, CALLS)};
        o.stack = stacks[demo_random_below(&t.random, count)];
        for (int tries = 0; tries < 4 && !varve_stack_is_compatible(world, o.stack, o.other); tries++) {
            o.other = stacks[demo_random_below(&t.random, count)];
        }
        o.number = choose_number(&t.random);
        if (i % 4 == 0) {
            CHECK_OK(world, varve_world_compact(world)); /* so that the call allocates again */
        }
        failures += step(&t, o);
    }
    CHECK(failures >= 20 && t.made[0].high > 0 && t.made[1].high > 0);
    for (size_t kind = 0; kind < CALLS; kind++) {
        CHECK_LE(40, t.successes[kind]);
    }
}
