/* varve_propagate with a tick: what it visits, and what it leaves alone. */
#include "tests/support/fixture.h"

/* Every value is one int32_t. The global one is the sum of the local ones down to it. */
typedef struct forest {
    varve_world *world;
    varve_propagate_desc desc;
    size_t visits;
} forest;

enum {
    DEPTH = 6,
    NODES = 5461, /* a full tree of four children a node, which spans two pages of the index */
    FIRST_LEAF = 1365,
    TWIG = 341,  /* the first node whose children are leaves */
    BRANCH = 85, /* its parent */
    TWIG_SIZE = 5,
    BRANCH_SIZE = 21,
};

static void add_up(const varve_propagation *runs, size_t run_count, void *user) {
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const int32_t above = run->parent_global ? *(const int32_t *)run->parent_global : 0;
        for (size_t i = 0; i < run->count; i++) {
            ((int32_t *)run->globals)[i] = above + ((const int32_t *)run->locals)[i];
        }
        ((forest *)user)->visits += run->count;
    }
}

static varve_component register_int(varve_world *world, const char *name, uint32_t flags) {
    return varve_register(world,
                          &(varve_component_desc){.name = name, .size = sizeof(int32_t), .flags = flags});
}

static void open_forest(forest *trees, varve_world *world, uint32_t local_flags, uint32_t global_flags) {
    *trees = (forest){.world = world, .desc = {.combine = add_up, .user = trees}};
    trees->desc.local = register_int(world, "Offset", local_flags);
    trees->desc.global = register_int(world, "Place", global_flags);
}

static varve_entity add_node(forest *trees, varve_entity parent) {
    const varve_value values[] = {{trees->desc.local, &(int32_t){1}}, {trees->desc.global, NULL}};
    const varve_entity node = varve_spawn(trees->world, values, LENGTH(values));
    CHECK_OK(trees->world, varve_set_parent(trees->world, node, parent));
    return node;
}

/* Returns how many entities it visited. */
static size_t catch_up(forest *trees) {
    trees->visits = 0;
    CHECK_OK(trees->world, varve_propagate(trees->world, &trees->desc));
    trees->desc.since = varve_mark(trees->world);
    return trees->visits;
}

static void plant(forest *trees, varve_entity *nodes) {
    for (size_t i = 0; i < NODES; i++) {
        nodes[i] = add_node(trees, i ? nodes[(i - 1) / 4] : 0);
    }
    CHECK_EQ(catch_up(trees), NODES);
}

static void move(forest *trees, varve_entity node) {
    ++*(int32_t *)varve_get_mut(trees->world, node, trees->desc.local);
}

static int32_t place_of(const forest *trees, varve_entity node) {
    return *(const int32_t *)varve_get(trees->world, node, trees->desc.global);
}

WORLD_TEST(propagation_since, a_still_scene_visits_and_dirties_nothing) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, 0, 0);
    plant(&trees, nodes);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    CHECK_EQ(catch_up(&trees), 0);
    varve_snapshot *after = varve_snapshot_take(f->world, 0);
    CHECK_EQ(varve_snapshot_measure(after).copied_bytes, 0);
    varve_snapshot_destroy(before);
    varve_snapshot_destroy(after);
}

WORLD_TEST(propagation_since, visits_each_moved_subtree_once) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, 0);
    plant(&trees, nodes);
    move(&trees, nodes[FIRST_LEAF]);
    move(&trees, nodes[TWIG]);
    move(&trees, nodes[BRANCH]);
    varve_mark(f->world);
    move(&trees, nodes[NODES - 1]);
    CHECK_EQ(catch_up(&trees), BRANCH_SIZE + 1);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), DEPTH + 4);
    CHECK_EQ(catch_up(&trees), 0);
}

WORLD_TEST(propagation_since, stamps_only_the_rows_that_it_visits) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, VARVE_TRACK_ROWS);
    plant(&trees, nodes);
    const varve_tick mark = trees.desc.since;
    move(&trees, nodes[BRANCH]);
    CHECK_EQ(catch_up(&trees), BRANCH_SIZE);
    const varve_query *placed =
        varve_query_get(f->world, &(varve_query_desc){.terms = {{trees.desc.global, VARVE_CHANGED}}});
    size_t stamped = 0;
    for (varve_iter it = varve_query_since(placed, mark); varve_next(&it);) {
        stamped += it.count;
    }
    CHECK_EQ(stamped, BRANCH_SIZE);
}

WORLD_TEST(propagation_since, goes_by_chunk_without_row_ticks) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, 0, 0);
    plant(&trees, nodes);
    move(&trees, nodes[NODES - 1]);
    CHECK_LE(catch_up(&trees), NODES / 3);
    CHECK_EQ(place_of(&trees, nodes[NODES - 1]), DEPTH + 2);
    for (size_t i = 0; i < NODES; i++) {
        move(&trees, nodes[i]);
    }
    CHECK_EQ(catch_up(&trees), NODES);
}

WORLD_TEST(propagation_since, a_structural_change_visits_only_the_subtree_that_it_affects) {
    varve_world *world = f->world;
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, world, VARVE_TRACK_ROWS, VARVE_TRACK_ROWS);
    plant(&trees, nodes);
    CHECK_OK(world, varve_set_parent(world, nodes[TWIG], nodes[0]));
    CHECK_EQ(catch_up(&trees), TWIG_SIZE);
    CHECK_OK(world, varve_remove(world, nodes[TWIG], trees.desc.global));
    CHECK_EQ(catch_up(&trees), TWIG_SIZE - 1);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), 2);
    CHECK(varve_clone(world, nodes[TWIG + 1], nodes[0]));
    CHECK_EQ(catch_up(&trees), TWIG_SIZE);

    CHECK_OK(world, varve_add(world, nodes[0], f->health, NULL));
    CHECK_OK(world, varve_remove(world, nodes[0], f->health));
    CHECK_EQ(catch_up(&trees), 0);
    CHECK_OK(world, varve_destroy(world, nodes[2]));
    CHECK_EQ(catch_up(&trees), 0);
}

WORLD_TEST(propagation_since, a_global_value_written_directly_reaches_the_subtree) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, 0);
    plant(&trees, nodes);
    CHECK_OK(f->world, varve_remove(f->world, nodes[TWIG], trees.desc.local));
    CHECK_EQ(catch_up(&trees), 0);
    CHECK_OK(f->world, varve_set(f->world, nodes[TWIG], trees.desc.global, &(int32_t){100}));
    CHECK_EQ(catch_up(&trees), TWIG_SIZE - 1);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), 101);
}

WORLD_TEST(propagation_since, a_root_limits_it_and_follows_what_it_inherits) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, VARVE_TRACK_ROWS);
    plant(&trees, nodes);
    trees.desc.root = nodes[BRANCH];
    move(&trees, nodes[TWIG]);
    move(&trees, nodes[0]);
    move(&trees, nodes[NODES - 1]);
    add_node(&trees, 0);
    CHECK_EQ(catch_up(&trees), TWIG_SIZE);
    CHECK_OK(f->world, varve_set(f->world, nodes[(BRANCH - 1) / 4], trees.desc.global, &(int32_t){100}));
    CHECK_EQ(catch_up(&trees), BRANCH_SIZE);
    CHECK_EQ(place_of(&trees, nodes[BRANCH]), 101);
}

/* The edits were undone by hand, so the values are right at the mark and the restore reverts none of them. */
static void restore_and_catch_up(forest *trees, varve_snapshot *edited) {
    trees->desc.since = varve_mark(trees->world);
    CHECK_OK(trees->world, varve_snapshot_restore(trees->world, edited, 0));
    varve_snapshot_destroy(edited);
    catch_up(trees);
}

WORLD_TEST(propagation_since, sees_a_restore_that_changes_only_a_parent) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, VARVE_TRACK_ROWS);
    plant(&trees, nodes);
    CHECK_OK(f->world, varve_set_parent(f->world, nodes[FIRST_LEAF], 0));
    varve_snapshot *edited = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_set_parent(f->world, nodes[FIRST_LEAF], nodes[TWIG]));
    restore_and_catch_up(&trees, edited);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), 1);
}

WORLD_TEST(propagation_since, sees_a_restore_that_takes_an_ancestors_global_value_away) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, VARVE_TRACK_ROWS);
    plant(&trees, nodes);
    CHECK_OK(f->world, varve_remove(f->world, nodes[TWIG], trees.desc.global));
    varve_snapshot *edited = varve_snapshot_take(f->world, 0);
    CHECK_OK(f->world, varve_add(f->world, nodes[TWIG], trees.desc.global, &(int32_t){DEPTH}));
    restore_and_catch_up(&trees, edited);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), DEPTH);
}

WORLD_TEST(propagation_since, a_compact_does_not_hide_that_a_child_became_a_root) {
    forest trees;
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, 0);
    const varve_entity child = add_node(&trees, add_node(&trees, 0));
    catch_up(&trees);
    CHECK_OK(f->world, varve_set_parent(f->world, child, 0));
    CHECK_OK(f->world, varve_world_compact(f->world));
    catch_up(&trees);
    CHECK_EQ(place_of(&trees, child), 1);
    CHECK_EQ(catch_up(&trees), 0);
}

WORLD_TEST(propagation_since, a_swap_with_an_older_world_is_visited_only_once) {
    forest trees;
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, 0);
    catch_up(&trees);
    forest others = trees;
    others.world = fixture_twin(f);
    while (varve_mark(others.world) < 100) {
    }
    add_node(&others, add_node(&others, 0));
    CHECK_OK(f->world, varve_world_swap(f->world, others.world));
    CHECK_EQ(catch_up(&trees), 2);
    CHECK_EQ(catch_up(&trees), 0);
    varve_world_destroy(others.world);
}

static void keep_highest(const varve_propagation *runs, size_t run_count, void *user) {
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const int32_t *above = run->parent_global;
        int32_t *values = run->globals;
        for (size_t i = 0; above && i < run->count; i++) {
            values[i] = values[i] > *above ? values[i] : *above;
        }
        ((forest *)user)->visits += run->count;
    }
}

WORLD_TEST(propagation_since, local_and_global_may_be_one_component) {
    forest trees;
    varve_entity nodes[NODES];
    open_forest(&trees, f->world, VARVE_TRACK_ROWS, 0);
    plant(&trees, nodes);
    trees.desc.global = trees.desc.local;
    trees.desc.combine = keep_highest;
    move(&trees, nodes[BRANCH]);
    CHECK_EQ(catch_up(&trees), BRANCH_SIZE);
    CHECK_EQ(place_of(&trees, nodes[FIRST_LEAF]), 2);
    CHECK_EQ(catch_up(&trees), 0);
}

/* A spine without values, and a tooth on each of its nodes. A search up the spine for every tooth that moved
 * would take over a billion steps. */
Test(propagation_since, many_changes_along_a_deep_chain_are_each_visited_once) {
    enum {
        TEETH = 100000
    };
    forest trees;
    open_forest(&trees, varve_world_create(NULL), VARVE_TRACK_ROWS, 0);
    const varve_entity top = add_node(&trees, 0), roots[] = {0, top};
    for (varve_entity spine = top, i = 0; i < TEETH; i++) {
        const varve_entity next = varve_create(trees.world);
        add_node(&trees, add_node(&trees, spine));
        CHECK_OK(trees.world, varve_set_parent(trees.world, next, spine));
        spine = next;
    }
    catch_up(&trees);
    for (size_t round = 0; round < LENGTH(roots); round++) {
        varve_entity tooth = 0;
        for (varve_entity spine = top, i = 0; i < TEETH; i++, spine = varve_last_child(trees.world, spine)) {
            if (i % 2) {
                tooth = varve_first_child(trees.world, spine);
                move(&trees, tooth);
                move(&trees, varve_first_child(trees.world, tooth));
            }
        }
        trees.desc.root = roots[round];
        CHECK_EQ(catch_up(&trees), TEETH);
        CHECK_EQ(place_of(&trees, varve_first_child(trees.world, tooth)), 5 + 2 * round);
    }
    varve_world_destroy(trees.world);
}

static varve_verdict propagate_in_system(varve_context *context) {
    forest *trees = context->user;
    trees->visits = 0;
    trees->desc.since = context->last_run;
    CHECK_OK(context->world, varve_propagate(context->world, &trees->desc));
    return VARVE_CONTINUE;
}

WORLD_TEST(propagation_since, parallel_systems_each_go_on_from_their_last_run) {
    varve_world *world = f->world;
    forest both[2];
    varve_entity nodes[NODES];
    open_forest(&both[0], world, VARVE_TRACK_ROWS, 0);
    plant(&both[0], nodes);
    both[1] = both[0];
    both[1].desc.user = &both[1];
    both[1].desc.global = f->health;
    CHECK_OK(world, varve_add_all(world, varve_query_get(world, NULL), f->health, NULL));
    CHECK_OK(world, varve_schedule_configure(world, &(varve_schedule_desc){.threads = 2}));
    for (size_t i = 0; i < LENGTH(both); i++) {
        CHECK_OK(world, varve_system_add(world, &(varve_system_desc){.name = i ? "second" : "first",
                                                                     .run = propagate_in_system,
                                                                     .user = &both[i],
                                                                     .reads = {both[i].desc.local},
                                                                     .writes = {both[i].desc.global}}));
    }
    CHECK_OK(world, varve_step(world, 0));
    for (size_t frame = 0; frame < 20; frame++) {
        if (frame % 2) {
            move(&both[0], nodes[BRANCH + frame]);
        }
        CHECK_OK(world, varve_step(world, 0));
        CHECK_EQ(both[0].visits, frame % 2 * BRANCH_SIZE);
        CHECK_EQ(both[1].visits, frame % 2 * BRANCH_SIZE);
    }
}

static void add_up_and_nest(const varve_propagation *runs, size_t run_count, void *user) {
    forest *trees = user;
    add_up(runs, run_count, trees);
    if (trees[1].world && trees[1].visits == 0) {
        CHECK_OK(trees->world, varve_propagate(trees->world, &trees[1].desc));
    }
}

/* The first few have scratch memory each, and those after them visit everything. */
Test(propagation_since, any_number_may_overlap) {
    static const char *const names[] = {"A", "B", "C", "D", "E", "F", "G", "H", "I", "J"};
    varve_world *world = varve_world_create(NULL);
    forest levels[LENGTH(names) + 1] = {0};
    varve_entity nodes[NODES];
    open_forest(levels, world, VARVE_TRACK_ROWS, 0);
    plant(levels, nodes);
    for (size_t i = 0; i < LENGTH(names); i++) {
        levels[i] = (forest){
            world, {levels->desc.local, register_int(world, names[i], 0), add_up, &levels[i], 0, 0}, 0};
        CHECK_OK(world, varve_add_all(world, varve_query_get(world, NULL), levels[i].desc.global, NULL));
        catch_up(&levels[i]);
        levels[i].desc.combine = add_up_and_nest;
        levels[i].visits = 0;
    }
    move(levels, nodes[1]);
    move(levels, nodes[NODES - 1]);
    CHECK_EQ(catch_up(levels), NODES / 4 + 1);
    CHECK_EQ(levels[1].visits, NODES / 4 + 1);
    for (size_t i = 0; i < LENGTH(names); i++) {
        CHECK_EQ(place_of(&levels[i], nodes[NODES - 1]), DEPTH + 2);
    }
    varve_world_destroy(world);
}
