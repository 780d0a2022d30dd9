/* Parents, ordered children, walks and propagation. */
#include "core/links/hierarchy.h"
#include "tests/support/journal.h"
#include "tests/support/sample.h"

#include <stdlib.h>

/* Entities a to h, in slots 1 to 8:  a(b(c d) e(f)) g(h) */
enum {
    A,
    B,
    C,
    D,
    E,
    F,
    G,
    H,
    NODES
};

static void plant(fixture *f, varve_entity nodes[NODES]) {
    spawn_numbered(f->world, f->health, NODES, nodes);
    const int links[][2] = {{B, A}, {C, B}, {D, B}, {E, A}, {F, E}, {H, G}};
    for (size_t i = 0; i < LENGTH(links); i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, nodes[links[i][0]], nodes[links[i][1]]));
    }
}

static char letter(varve_entity entity) {
    return (char)('a' + varve_slot(entity) - 1);
}

/* The children's letters. It checks the links in both directions on the way. */
static const char *children(const varve_world *world, varve_entity parent) {
    static char letters[NODES + 1];
    size_t count = 0;
    varve_entity previous = 0;
    for (varve_entity child = varve_first_child(world, parent); child;
         child = varve_next_sibling(world, child)) {
        CHECK(count < NODES && varve_parent(world, child) == parent);
        CHECK_EQ(varve_previous_sibling(world, child), previous);
        letters[count++] = letter(previous = child);
    }
    CHECK_EQ(varve_last_child(world, parent), previous);
    letters[count] = 0;
    return letters;
}

/* Each entity's letter and depth. */
static const char *walked(const varve_world *world, varve_entity root, varve_entity skipped) {
    static char text[2 * NODES + 1];
    size_t length = 0;
    varve_walk walk = varve_walk_from(world, root);
    while (varve_walk_next(&walk)) {
        CHECK(length < 2 * (size_t)NODES);
        text[length++] = letter(walk.entity);
        text[length++] = (char)('0' + walk.depth);
        if (walk.entity == skipped) {
            walk.skip_children = true;
        }
    }
    CHECK_EQ(walk.status, VARVE_OK);
    CHECK(!varve_walk_next(&walk));
    text[length] = 0;
    return text;
}

WORLD_TEST(hierarchy, children_keep_their_order_and_a_new_one_comes_last) {
    varve_entity n[NODES];
    plant(f, n);
    CHECK_OK(f->world, varve_set_parent(f->world, n[H], n[B]));
    CHECK_TEXT(children(f->world, n[B]), "cdh");
    CHECK_TEXT(children(f->world, n[G]), "");
    CHECK_OK(f->world, varve_set_parent(f->world, n[C], n[B]));
    CHECK_OK(f->world, varve_add(f->world, n[D], f->enemy, NULL));
    CHECK_TEXT(children(f->world, n[B]), "dhc");
    CHECK_OK(f->world, varve_set_parent(f->world, n[H], 0));
    CHECK_TEXT(children(f->world, n[B]), "dc");
    CHECK_EQ(varve_parent(f->world, n[H]), 0);
    CHECK_EQ(varve_next_sibling(f->world, n[G]) + varve_previous_sibling(f->world, n[H]), 0);
}

WORLD_TEST(hierarchy, a_child_can_be_inserted_before_a_sibling) {
    varve_entity n[NODES];
    plant(f, n);
    const struct {
        int child, sibling;
        const char *order;
    } steps[] = {{G, C, "gcd"},  {F, D, "gcfd"}, {D, G, "dgcf"},
                 {D, F, "gcdf"}, {D, F, "gcdf"}, {D, D, "gcdf"}};
    for (size_t i = 0; i < LENGTH(steps); i++) {
        CHECK_OK(f->world, varve_insert_before(f->world, n[steps[i].child], n[steps[i].sibling]));
        CHECK_TEXT(children(f->world, n[B]), steps[i].order);
    }
    CHECK_FAILS(f->world, varve_insert_before(f->world, n[E], n[A]), VARVE_ERR_ARGUMENT, "root");
    CHECK_TEXT(children(f->world, n[A]), "be");
}

WORLD_TEST(hierarchy, destroying_an_entity_destroys_its_subtree_children_first) {
    varve_entity n[NODES];
    plant(f, n);
    CHECK_OK(f->world, varve_insert_before(f->world, n[A], n[H]));
    journal notices = {0};
    journal_observe(&notices, f->world, VARVE_ON_DESTROY, ANY_COMPONENT);
    CHECK_OK(f->world, varve_destroy(f->world, n[A]));
    CHECK_TEXT(journal_take(&notices), "destroy 3; destroy 4; destroy 2; destroy 6; destroy 5; destroy 1");
    CHECK_TEXT(walked(f->world, 0, 0), "g0h1");
    CHECK_TEXT(children(f->world, n[G]), "h");
    CHECK_TEXT(children(f->world, n[A]), "");
    CHECK_EQ(varve_parent(f->world, n[B]), 0);
}

WORLD_TEST(hierarchy, an_entity_cannot_become_its_own_parent_or_ancestor) {
    varve_entity n[NODES];
    plant(f, n);
    const uint64_t before = portrait(f->world);
    CHECK_FAILS(f->world, varve_set_parent(f->world, n[C], n[C]), VARVE_ERR_CYCLE, "own");
    CHECK_FAILS(f->world, varve_set_parent(f->world, n[B], n[C]), VARVE_ERR_CYCLE, "own");
    CHECK_FAILS(f->world, varve_set_parent(f->world, n[A], n[F]), VARVE_ERR_CYCLE, "own");
    CHECK_FAILS(f->world, varve_insert_before(f->world, n[B], n[D]), VARVE_ERR_CYCLE, "own");
    CHECK_FAILS(f->world, varve_insert_before(f->world, n[A], n[F]), VARVE_ERR_CYCLE, "own");
    CHECK_EQ(portrait(f->world), before);
    CHECK_OK(f->world, varve_set_parent(f->world, n[B], n[F]));
}

WORLD_TEST(hierarchy, parents_split_no_table_and_move_no_row) {
    varve_entity entities[200];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    const size_t tables = varve_world_measure(f->world).table_count;
    const void *value = varve_get(f->world, entities[7], f->health);
    for (size_t i = 1; i < LENGTH(entities); i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, entities[i], entities[i / 2]));
    }
    CHECK_EQ(varve_world_measure(f->world).table_count, tables);
    CHECK(varve_get(f->world, entities[7], f->health) == value);
}

WORLD_TEST(hierarchy, a_walk_is_depth_first_and_can_step_over_a_subtree) {
    varve_entity n[NODES];
    plant(f, n);
    CHECK_TEXT(walked(f->world, 0, 0), "a0b1c2d2e1f2g0h1");
    CHECK_TEXT(walked(f->world, n[B], 0), "b0c1d1");
    CHECK_TEXT(walked(f->world, n[C], 0), "c0");
    CHECK_TEXT(walked(f->world, n[A], n[B]), "a0b1e1f2");
    CHECK_TEXT(walked(f->world, 0, n[A]), "a0g0h1");
    CHECK_OK(f->world, varve_set_parent(f->world, n[A], n[H]));
    CHECK_TEXT(walked(f->world, 0, n[A]), "g0h1a2");
}

WORLD_TEST(hierarchy, a_walk_ends_when_links_change_but_not_when_components_do) {
    varve_entity n[NODES];
    plant(f, n);
    varve_snapshot *snapshot = varve_snapshot_take(f->world, 0);
    for (int way = 0; way < 4; way++) {
        varve_walk walk = varve_walk_from(f->world, n[A]);
        CHECK(varve_walk_next(&walk));
        CHECK_OK(f->world, varve_remove(f->world, n[B], f->health));
        CHECK(varve_walk_next(&walk) && walk.entity == n[B]);
        CHECK_OK(f->world, way == 0   ? varve_set_parent(f->world, n[C], n[G])
                           : way == 1 ? varve_destroy(f->world, n[B])
                           : way == 2 ? varve_snapshot_restore(f->world, snapshot, 0)
                                      : varve_world_clear(f->world));
        CHECK(!varve_walk_next(&walk));
        CHECK_EQ(walk.status, VARVE_ERR_INVALIDATED);
        CHECK_OK(f->world, varve_snapshot_restore(f->world, snapshot, 0));
    }
    varve_snapshot_destroy(snapshot);
}

WORLD_TEST(hierarchy, a_walk_says_when_its_entity_or_its_root_is_dead) {
    const varve_entity loner = varve_create(f->world);
    varve_walk walk = varve_walk_from(f->world, 0);
    CHECK(varve_walk_next(&walk));
    CHECK_OK(f->world, varve_destroy(f->world, loner));
    CHECK(!varve_walk_next(&walk));
    CHECK_EQ(walk.status, VARVE_ERR_INVALIDATED);
    walk = varve_walk_from(f->world, loner);
    CHECK(!varve_walk_next(&walk));
    CHECK_EQ(walk.status, VARVE_ERR_STALE);
}

static void accumulate(const varve_propagation *runs, size_t run_count, void *user) {
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const int32_t inherited = run->parent_global ? *(const int32_t *)run->parent_global : 0;
        for (size_t i = 0; i < run->count; i++) {
            ((int32_t *)run->globals)[i] = inherited + ((const int32_t *)run->locals)[i];
        }
    }
    if (user) {
        CHECK_REFUSED(user, varve_create(user), VARVE_ERR_BUSY, "from inside");
    }
}

WORLD_TEST(hierarchy, propagation_runs_parents_before_children) {
    static varve_entity entities[3000];
    spawn_numbered(f->world, f->health, LENGTH(entities), entities);
    CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), f->score, NULL));
    const size_t root = LENGTH(entities) - 1; /* parents lie after their children, in slots and in rows */
    for (size_t i = 0; i < root; i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, entities[i], entities[root - (root - i) / 3]));
    }
    const varve_tick mark = varve_mark(f->world);
    CHECK_OK(f->world, varve_propagate(f->world, &(varve_propagate_desc){f->health, f->score, accumulate,
                                                                         f->world, 0, 0}));
    for (size_t i = 0; i <= root; i++) {
        const varve_entity parent = varve_parent(f->world, entities[i]);
        CHECK_EQ(number_of(f->world, entities[i], f->score),
                 i + (parent ? number_of(f->world, parent, f->score) : 0));
    }
    CHECK_EQ(collect(varve_query_since(QUERY(f->world, {f->score, VARVE_CHANGED}), mark), NULL, 0), root + 1);
    CHECK_LE(varve_changed_tick(f->world, f->health), mark);
}

WORLD_TEST(hierarchy, propagation_inherits_from_the_nearest_ancestor_with_a_global_value) {
    varve_entity n[NODES];
    plant(f, n);
    for (int i = A; i < NODES; i++) {
        CHECK(i == B || varve_add(f->world, n[i], f->score, &(Score){1000 * (i + 1)}) == VARVE_OK);
    }
    CHECK_OK(f->world, varve_remove(f->world, n[E], f->health));
    CHECK_OK(f->world, varve_add(f->world, n[D], VARVE_DISABLED, NULL));
    varve_propagate_desc desc = {f->health, f->score, accumulate, NULL, n[B], 0};
    CHECK_OK(f->world, varve_propagate(f->world, &desc));
    CHECK_EQ(number_of(f->world, n[D], f->score), 1000 + D);
    CHECK_EQ(number_of(f->world, n[F], f->score), 6000);

    desc.root = 0;
    CHECK_OK(f->world, varve_propagate(f->world, &desc));
    CHECK_EQ(number_of(f->world, n[D], f->score), A + D);
    CHECK_EQ(number_of(f->world, n[F], f->score), 5000 + F);
    CHECK_EQ(number_of(f->world, n[H], f->score), G + H);
}

WORLD_TEST(hierarchy, a_propagation_that_makes_no_sense_is_refused) {
    varve_world *world = f->world;
    const varve_entity dead = varve_create(world);
    CHECK_OK(world, varve_destroy(world, dead));
    const varve_component cache =
        varve_register(world, &(varve_component_desc){.name = "Cache", .size = 4, .flags = VARVE_LOCAL});
    const varve_propagate_desc descs[] = {
        {f->health, f->score, NULL, NULL, 0, 0},    {{777}, f->score, accumulate, NULL, 0, 0},
        {f->health, {778}, accumulate, NULL, 0, 0}, {f->health, f->score, accumulate, NULL, dead, 0},
        {cache, f->score, accumulate, NULL, 0, 0},  {f->health, cache, accumulate, NULL, 0, 0}};
    CHECK_FAILS(world, varve_propagate(world, NULL), VARVE_ERR_ARGUMENT, "combine");
    CHECK_FAILS(world, varve_propagate(world, &descs[0]), VARVE_ERR_ARGUMENT, "combine");
    CHECK_FAILS(world, varve_propagate(world, &descs[1]), VARVE_ERR_ARGUMENT, "777");
    CHECK_FAILS(world, varve_propagate(world, &descs[2]), VARVE_ERR_ARGUMENT, "778");
    CHECK_FAILS(world, varve_propagate(world, &descs[3]), VARVE_ERR_STALE, "not alive");
    CHECK_FAILS(world, varve_propagate(world, &descs[4]), VARVE_ERR_ARGUMENT, "'Cache': it has the flag");
    CHECK_FAILS(world, varve_propagate(world, &descs[5]), VARVE_ERR_ARGUMENT, "'Cache': it has the flag");
}

enum {
    MILLION = 1000000
};

typedef enum build {
    DOWNWARDS,
    UPWARDS,
    WIDE
} build;

/* Nothing is timed: at this size, quadratic work would never finish and recursion would overflow the stack.
 */
static void build_walk_and_destroy(build shape) {
    varve_world *world = varve_world_create(NULL);
    const varve_component local = VARVE_COMPONENT(world, Health), global = VARVE_COMPONENT(world, Score);
    varve_entity *entities = malloc(MILLION * sizeof *entities);
    const varve_column columns[] = {{local, &(Health){1}, 0}, {global, NULL, 0}};
    CHECK_OK(world, varve_spawn_many(world, columns, 2, MILLION, entities));
    for (size_t step = 1; step < MILLION; step++) {
        const size_t i = shape == UPWARDS ? MILLION - step : step;
        CHECK_OK(world, varve_set_parent(world, entities[i], entities[shape == WIDE ? 0 : i - 1]));
    }
    CHECK_EQ(varve_set_parent(world, entities[0], entities[MILLION - 1]), VARVE_ERR_CYCLE);
    size_t count = 0;
    for (varve_walk walk = varve_walk_from(world, entities[0]); varve_walk_next(&walk); count++) {
        CHECK(walk.entity == entities[count] && walk.depth == (shape == WIDE ? count > 0 : count));
    }
    CHECK_EQ(count, MILLION);
    CHECK_OK(world, varve_propagate(world, &(varve_propagate_desc){local, global, accumulate, NULL, 0, 0}));
    CHECK_EQ(number_of(world, entities[MILLION - 1], global), shape == WIDE ? 2 : MILLION);
    CHECK_VALID(world);
    CHECK_OK(world, shape == UPWARDS ? varve_destroy_all(world, varve_query_get(world, NULL))
                                     : varve_destroy(world, entities[0]));
    CHECK_EQ(varve_entity_count(world), 0);
    free(entities);
    varve_world_destroy(world);
}

Test(hierarchy, a_chain_a_million_deep_builds_downwards_walks_and_dies) {
    build_walk_and_destroy(DOWNWARDS);
}

Test(hierarchy, a_chain_a_million_deep_builds_upwards_walks_and_dies) {
    build_walk_and_destroy(UPWARDS);
}

Test(hierarchy, a_parent_of_a_million_children_builds_walks_and_dies) {
    build_walk_and_destroy(WIDE);
}

/* The tests below bound how many links the cycle check of varve_set_parent follows. They forge one link so
 * that it leads to the other entity of the call: a check that gets that far reports a cycle. */
enum {
    CHAIN_LENGTH = 1000,
    MOST_STEPS = 4
};

static varve_links *links_to_forge(varve_world *world, varve_entity entity) {
    return (varve_links *)varve_links_of(&world->storage.index, varve_slot(entity));
}

static varve_status set_parent_with_forged_link(varve_world *world, varve_entity child, varve_entity parent,
                                                uint32_t *link, varve_entity target) {
    const uint32_t original = *link;
    *link = varve_slot(target);
    const varve_status status = varve_set_parent(world, child, parent);
    *link = original;
    return status;
}

static varve_entity create_with_child(varve_world *world) {
    const varve_entity entity = varve_create(world);
    CHECK_OK(world, varve_set_parent(world, varve_create(world), entity));
    return entity;
}

Test(hierarchy, a_chain_built_downwards_takes_a_bounded_number_of_steps_for_each_link) {
    varve_world *world = varve_world_create(NULL);
    varve_entity chain[CHAIN_LENGTH] = {create_with_child(world)};
    for (size_t i = 1; i < CHAIN_LENGTH; i++) {
        chain[i] = create_with_child(world);
        if (i < MOST_STEPS) {
            CHECK_OK(world, varve_set_parent(world, chain[i], chain[i - 1]));
            continue;
        }
        /* The first step is always taken, which shows that a forged link is noticed. */
        uint32_t *first = &links_to_forge(world, chain[i - 1])->parent;
        CHECK_EQ(set_parent_with_forged_link(world, chain[i], chain[i - 1], first, chain[i]),
                 VARVE_ERR_CYCLE);
        uint32_t *too_far = &links_to_forge(world, chain[i - MOST_STEPS])->parent;
        CHECK_OK(world, set_parent_with_forged_link(world, chain[i], chain[i - 1], too_far, chain[i]));
    }
    CHECK_VALID(world);
    varve_world_destroy(world);
}

Test(hierarchy, a_chain_built_upwards_takes_a_bounded_number_of_steps_for_each_link) {
    varve_world *world = varve_world_create(NULL);
    varve_entity chain[CHAIN_LENGTH] = {varve_create(world)};
    for (size_t i = 1; i < CHAIN_LENGTH; i++) {
        chain[i] = varve_create(world);
        if (i < MOST_STEPS) {
            CHECK_OK(world, varve_set_parent(world, chain[i - 1], chain[i]));
            continue;
        }
        uint32_t *too_far = &links_to_forge(world, chain[i - MOST_STEPS])->first_child;
        CHECK_OK(world, set_parent_with_forged_link(world, chain[i - 1], chain[i], too_far, chain[i]));
    }
    CHECK_VALID(world);
    varve_world_destroy(world);
}
