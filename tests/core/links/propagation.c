/* varve_propagate against a plain reference, on trees that are shuffled, deep, and partly without values. */
#include "tests/support/fixture.h"

#include <stdlib.h>

typedef struct Step {
    uint32_t length;
} Step;

typedef struct Distance {
    uint32_t length, visits;
} Distance;

typedef enum role {
    BARE,
    STEP_ONLY,
    DISTANCE_ONLY,
    BOTH
} role;

typedef struct tree_node {
    varve_entity entity;
    size_t parent; /* an earlier node, or itself for a root */
    role role;
    bool is_covered;
    uint32_t passed_on; /* what its children start from */
} tree_node;

enum {
    FIRST_DISTANCE = 7
};

static void add_up(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const Distance *above = run->parent_global;
        Distance *distances = run->globals;
        CHECK(run->count > 0);
        for (size_t i = 0; i < run->count; i++) {
            distances[i].length = (above ? above->length : 0) + ((const Step *)run->locals)[i].length;
            distances[i].visits++;
        }
    }
}

static size_t below(uint64_t *state, size_t bound) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % bound;
}

/* Spawns the nodes in an order that `shuffles` disturbs, propagates from a node or from none, and compares.
 */
static void check_tree(tree_node *nodes, size_t count, size_t shuffles, size_t from, uint64_t seed) {
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = SMALL_CHUNK});
    const varve_component step = VARVE_COMPONENT(world, Step), distance = VARVE_COMPONENT(world, Distance);
    for (size_t turn = 0; turn < shuffles + count; turn++) {
        const size_t i = turn < shuffles ? below(&seed, count) : turn - shuffles;
        const varve_value values[] = {{step, &(Step){(uint32_t)i}},
                                      {distance, &(Distance){FIRST_DISTANCE, 0}}};
        if (!nodes[i].entity) {
            nodes[i].entity = varve_spawn(world, values + (nodes[i].role == DISTANCE_ONLY),
                                          (size_t)(nodes[i].role != BARE) + (nodes[i].role == BOTH));
        }
    }
    /* Tags spread some forests over several tables, and parents come in earlier and later ones. */
    const varve_component tags[] = {VARVE_TAG(world, Red), VARVE_TAG(world, Green), VARVE_TAG(world, Blue)};
    for (size_t i = 0, changes = seed % 3 ? below(&seed, count) : 0; i < changes; i++) {
        const varve_entity entity = nodes[below(&seed, count)].entity;
        CHECK_OK(world, varve_set(world, entity, tags[below(&seed, LENGTH(tags))], NULL));
    }
    for (size_t i = 0; i < count; i++) {
        const varve_entity parent = nodes[i].parent == i ? 0 : nodes[nodes[i].parent].entity;
        CHECK_OK(world, varve_set_parent(world, nodes[i].entity, parent));
    }
    const varve_propagate_desc desc = {step, distance, add_up, NULL, from < count ? nodes[from].entity : 0,
                                       0};
    CHECK_OK(world, varve_propagate(world, &desc));

    for (size_t i = 0; i < count; i++) {
        tree_node *node = &nodes[i];
        const tree_node above = nodes[node->parent];
        node->is_covered = from >= count || i == from || above.is_covered;
        const bool visited = node->is_covered && node->role == BOTH;
        node->passed_on = node->role >= DISTANCE_ONLY ? FIRST_DISTANCE : above.passed_on;
        node->passed_on = visited ? above.passed_on + (uint32_t)i : node->passed_on;
        const Distance *found = varve_get(world, node->entity, distance);
        if (found) {
            CHECK_EQ(found->visits, visited);
            CHECK_EQ(found->length, node->passed_on);
        }
    }
    varve_world_destroy(world);
}

Test(propagation, agrees_with_a_reference_on_random_forests) {
    for (uint64_t seed = 0; seed < 400; seed++) {
        check_context("seed %d", (int)seed);
        uint64_t state = seed;
        tree_node nodes[300] = {0};
        const size_t reach = (size_t)1 << below(&state, 8), gaps = below(&state, 20);
        for (size_t i = 0; i < LENGTH(nodes); i++) {
            const size_t back = 1 + below(&state, reach);
            nodes[i].parent = back > i || below(&state, 100) == 0 ? i : i - back;
            nodes[i].role = below(&state, 20) < gaps ? (role)below(&state, 2 + seed % 2) : BOTH;
        }
        const size_t shuffles = below(&state, 3) * below(&state, 200);
        check_tree(nodes, LENGTH(nodes), shuffles, seed % 5 ? SIZE_MAX : below(&state, 50), seed);
    }
}

/* A spine without values, and on each of its nodes a tooth of two that have them. A search up the spine for
 * every tooth would take some billions of steps. */
Test(propagation, crosses_a_deep_chain_without_values_once) {
    const size_t teeth = 60000, starts[] = {SIZE_MAX, 0};
    for (size_t start = 0; start < LENGTH(starts); start++) {
        tree_node *nodes = calloc(3 * teeth, sizeof *nodes);
        CHECK(nodes != NULL);
        for (size_t i = 0; i < teeth; i++) {
            nodes[i] = (tree_node){.parent = i ? i - 1 : 0, .role = i ? BARE : BOTH};
            nodes[teeth + i] = (tree_node){.parent = i, .role = BOTH};
            nodes[2 * teeth + i] = (tree_node){.parent = teeth + i, .role = BOTH};
        }
        check_tree(nodes, 3 * teeth, 0, starts[start], 0);
        free(nodes);
    }
}

typedef struct nested_call {
    varve_world *world;
    varve_propagate_desc inner;
} nested_call;

static void propagate_again(const varve_propagation *runs, size_t run_count, void *user) {
    const nested_call *call = user;
    add_up(runs, run_count, NULL);
    CHECK_OK(call->world, varve_propagate(call->world, &call->inner));
}

WORLD_TEST(propagation, one_that_overlaps_another_still_goes_parents_first) {
    const varve_component step = VARVE_COMPONENT(f->world, Step), outer = VARVE_COMPONENT(f->world, Distance);
    const varve_component inner =
        varve_register(f->world, &(varve_component_desc){.name = "Inner", .size = sizeof(Distance)});
    const varve_column columns[] = {{step, &(Step){2}, 0}, {outer, NULL, 0}, {inner, NULL, 0}};
    varve_entity chain[50];
    CHECK_OK(f->world, varve_spawn_many(f->world, columns, LENGTH(columns), LENGTH(chain), chain));
    for (size_t i = 1; i < LENGTH(chain); i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, chain[i - 1], chain[i]));
    }
    nested_call call = {f->world, {step, inner, add_up, NULL, 0, 0}};
    CHECK_OK(f->world,
             varve_propagate(f->world, &(varve_propagate_desc){step, outer, propagate_again, &call, 0, 0}));
    CHECK_EQ(((const Distance *)varve_get(f->world, chain[0], outer))->length, 2 * LENGTH(chain));
    CHECK_EQ(((const Distance *)varve_get(f->world, chain[0], inner))->length, 2 * LENGTH(chain));
}

enum {
    CHAIN = 1000
};

static varve_entity make_chain(varve_world *world, const varve_column *columns, size_t column_count) {
    varve_entity chain[CHAIN];
    CHECK_OK(world, varve_spawn_many(world, columns, column_count, CHAIN, chain));
    for (size_t i = 1; i < CHAIN; i++) {
        CHECK_OK(world, varve_set_parent(world, chain[i], chain[i - 1]));
    }
    return chain[CHAIN - 1];
}

static void add_up_and_wipe(const varve_propagation *runs, size_t run_count, void *user) {
    add_up(runs, run_count, NULL);
    *(varve_propagate_desc *)user = (varve_propagate_desc){0};
}

WORLD_TEST(propagation, the_callback_may_change_the_description) {
    const varve_component step = VARVE_COMPONENT(f->world, Step);
    const varve_component distance = VARVE_COMPONENT(f->world, Distance);
    const varve_entity leaf =
        make_chain(f->world, (varve_column[]){{step, &(Step){2}, 0}, {distance, NULL, 0}}, 2);
    varve_propagate_desc desc = {step, distance, add_up_and_wipe, &desc, 0, 0};
    CHECK_OK(f->world, varve_propagate(f->world, &desc));
    CHECK_EQ(((const Distance *)varve_get(f->world, leaf, distance))->length, 2 * CHAIN);
}

static void add_in_place(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        CHECK(run->locals == run->globals);
        for (size_t i = 0; run->parent_global && i < run->count; i++) {
            ((Step *)run->globals)[i].length += ((const Step *)run->parent_global)->length;
        }
    }
}

WORLD_TEST(propagation, local_and_global_may_be_one_component) {
    const varve_component step = VARVE_COMPONENT(f->world, Step);
    const varve_entity leaf = make_chain(f->world, &(varve_column){step, &(Step){3}, 0}, 1);
    CHECK_OK(f->world,
             varve_propagate(f->world, &(varve_propagate_desc){step, step, add_in_place, NULL, 0, 0}));
    CHECK_EQ(((const Step *)varve_get(f->world, leaf, step))->length, 3 * CHAIN);
}

typedef struct marker {
    varve_world *world;
    varve_tick mark;
    const void *later[CHAIN]; /* the globals written after it */
    size_t later_count;
} marker;

static void mark_after_first_call(const varve_propagation *runs, size_t run_count, void *user) {
    marker *state = user;
    for (size_t i = 0; state->mark && i < run_count; i++) {
        state->later[state->later_count++] = runs[i].globals;
    }
    state->mark = state->mark ? state->mark : varve_mark(state->world);
}

WORLD_TEST(propagation, writes_after_a_mark_in_the_callback_exceed_it) {
    make_chain(f->world, (varve_column[]){{f->health, NULL, 0}, {f->score, NULL, 0}}, 2);
    marker state = {.world = f->world};
    const varve_propagate_desc desc = {f->health, f->score, mark_after_first_call, &state, 0, 0};
    CHECK_OK(f->world, varve_propagate(f->world, &desc));
    const varve_query *changed =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_CHANGED}}});
    size_t seen = 0;
    for (varve_iter it = varve_query_since(changed, state.mark); varve_next(&it);) {
        for (size_t i = 0; i < it.count && seen < state.later_count; i++) {
            seen += varve_get(f->world, it.entities[i], f->score) == state.later[seen];
        }
    }
    CHECK(seen > 0);
    CHECK_EQ(seen, state.later_count);
}

static void mark_then_write(const varve_propagation *runs, size_t run_count, void *user) {
    marker *state = user;
    state->mark = varve_mark(state->world);
    state->later_count = 0;
    for (size_t i = 0; i < run_count; i++) {
        state->later[state->later_count++] = runs[i].globals;
    }
}

WORLD_TEST(propagation, writes_after_a_mark_in_the_same_callback_exceed_it) {
    make_chain(f->world, (varve_column[]){{f->health, NULL, 0}, {f->score, NULL, 0}}, 2);
    const varve_query *changed =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{f->score, VARVE_CHANGED}}});
    const varve_entity roots[] = {0, varve_next_entity(f->world, 0)};
    for (size_t i = 0; i < LENGTH(roots); i++) {
        marker state = {.world = f->world};
        const varve_propagate_desc desc = {f->health, f->score, mark_then_write, &state, roots[i], 0};
        CHECK_OK(f->world, varve_propagate(f->world, &desc));
        size_t seen = 0;
        for (varve_iter it = varve_query_since(changed, state.mark); varve_next(&it);) {
            for (size_t row = 0; row < it.count && seen < state.later_count; row++) {
                seen += varve_get(f->world, it.entities[row], f->score) == state.later[seen];
            }
        }
        CHECK(seen > 0);
        CHECK_EQ(seen, state.later_count);
    }
}

#ifndef NDEBUG
static varve_verdict propagate_in_system(varve_context *context) {
    CHECK_OK(context->world, varve_propagate(context->world, context->user));
    return VARVE_CONTINUE;
}

WORLD_TEST(propagation, a_parallel_system_must_declare_both_components) {
    varve_world *world = f->world;
    const varve_component step = VARVE_COMPONENT(world, Step), distance = VARVE_COMPONENT(world, Distance);
    const varve_entity entity = varve_spawn(world, (varve_value[]){{step, NULL}, {distance, NULL}}, 2);
    const varve_entity roots[] = {0, entity};
    varve_propagate_desc desc = {step, distance, add_up, NULL, 0, 0};
    varve_system_desc system = {.name = "place", .run = propagate_in_system, .user = &desc};
    CHECK_OK(world, varve_system_add(world, &system));
    for (size_t i = 0; i < LENGTH(roots); i++) {
        desc.root = roots[i];
        system.reads[0] = step;
        system.writes[0] = f->score;
        CHECK_OK(world, varve_system_replace(world, &system));
        CHECK_FAILS(world, varve_step(world, 0), VARVE_ERR_PARTIAL, "'Distance' is not in its `writes`");

        system.reads[0] = f->health;
        system.writes[0] = distance;
        CHECK_OK(world, varve_system_replace(world, &system));
        CHECK_FAILS(world, varve_step(world, 0), VARVE_ERR_PARTIAL, "'Step' is not in its `reads`");

        system.reads[0] = step;
        CHECK_OK(world, varve_system_replace(world, &system));
        CHECK_OK(world, varve_step(world, 0));
    }
}
#endif
