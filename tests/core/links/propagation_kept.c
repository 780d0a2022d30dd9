/* Propagation through a world that stands still, which hands out the runs that it kept. */
#include "tests/support/sample.h"

enum {
    NODES = 600, /* several batches of runs */
    SETTLED = 4  /* calls, after which the runs are kept even for a parallel system */
};

/* A tree with two children a node, whose slots run from the leaves up. Health is the input. */
typedef struct tree {
    varve_world *world;
    varve_propagate_desc desc;
    varve_entity nodes[NODES];
    size_t visits, calls;
    size_t marking_call; /* the callback marks in this call of it, if not 0 */
    size_t visits_before_mark;
    varve_tick mark;
} tree;

static void add_up(const varve_propagation *runs, size_t run_count, void *user) {
    tree *t = user;
    if (++t->calls == t->marking_call) {
        t->mark = varve_mark(t->world);
        t->visits_before_mark = t->visits;
    }
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        const int32_t above = run->parent_global ? *(const int32_t *)run->parent_global : 0;
        for (size_t i = 0; i < run->count; i++) {
            ((int32_t *)run->globals)[i] = above + ((const int32_t *)run->locals)[i];
        }
        t->visits += run->count;
    }
}

static void plant(tree *t, fixture *f) {
    *t = (tree){.world = f->world, .desc = {f->health, f->score, add_up, t, 0, 0}};
    for (size_t i = NODES; i-- > 0;) {
        const varve_value values[] = {{f->health, &(Health){(int32_t)i}}, {f->score, NULL}};
        t->nodes[i] = varve_spawn(f->world, values, LENGTH(values));
    }
    for (size_t i = 1; i < NODES; i++) {
        CHECK_OK(f->world, varve_set_parent(f->world, t->nodes[i], t->nodes[(i - 1) / 2]));
    }
}

static void check_sums(const tree *t) {
    size_t count = 0;
    for (varve_walk walk = varve_walk_from(t->world, 0); varve_walk_next(&walk);) {
        const int32_t *local = varve_get(t->world, walk.entity, t->desc.local);
        const int32_t *global = varve_get(t->world, walk.entity, t->desc.global), *above = NULL;
        for (varve_entity at = walk.entity; !above && (at = varve_parent(t->world, at));) {
            above = varve_get(t->world, at, t->desc.global);
        }
        if (local && global) {
            CHECK_EQ(*global, (above ? *above : 0) + *local);
            count++;
        }
    }
    CHECK_EQ(t->visits, count);
}

/* Each call has a new input at the root, so a child that came before its parent would show. */
static void propagate(tree *t, int times) {
    for (; times > 0; times--) {
        if (varve_is_alive(t->world, t->nodes[0])) {
            ++*(int32_t *)varve_get_mut(t->world, t->nodes[0], t->desc.local);
        }
        t->visits = t->calls = 0;
        CHECK_OK(t->world, varve_propagate(t->world, &t->desc));
        check_sums(t);
    }
    CHECK_VALID(t->world);
}

static size_t count_changed(const tree *t, varve_tick since) {
    return collect(varve_query_since(QUERY(t->world, {t->desc.global, VARVE_CHANGED}), since), NULL, 0);
}

WORLD_TEST(propagation_kept, follows_each_kind_of_change) {
    varve_world *world = f->world, *other = fixture_twin(f);
    tree t;
    plant(&t, f);
    varve_snapshot *saved = varve_snapshot_take(world, 0);
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_set_parent(world, t.nodes[3], t.nodes[2]));
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_remove(world, t.nodes[1], f->score));
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_add_all(world, varve_query_get(world, NULL), f->enemy, NULL));
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_destroy(world, t.nodes[5]));
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_world_compact(world));
    propagate(&t, SETTLED);
    CHECK_OK(world, varve_snapshot_restore(world, saved, 0));
    propagate(&t, SETTLED);
    for (int swaps = 0; swaps < 2; swaps++) {
        CHECK_OK(world, varve_world_swap(world, other));
        propagate(&t, SETTLED);
    }
    CHECK_OK(world, varve_world_clear(world));
    propagate(&t, SETTLED);
    varve_snapshot_destroy(saved);
    varve_world_destroy(other);
}

WORLD_TEST(propagation_kept, stamps_every_output_for_queries_and_snapshots) {
    tree t;
    plant(&t, f);
    propagate(&t, SETTLED);
    varve_snapshot *before = varve_snapshot_take(f->world, 0);
    const varve_tick mark = varve_mark(f->world);
    propagate(&t, 1);
    CHECK_EQ(count_changed(&t, mark), NODES);
    const int32_t leaf = number_of(f->world, t.nodes[NODES - 1], f->score);
    CHECK_OK(f->world, varve_snapshot_restore(f->world, before, 0));
    CHECK_EQ(number_of(f->world, t.nodes[NODES - 1], f->score), leaf - 1);
    varve_snapshot_destroy(before);
}

WORLD_TEST(propagation_kept, writes_after_a_mark_in_the_callback_exceed_it) {
    tree t;
    plant(&t, f);
    propagate(&t, SETTLED);
    t.marking_call = 2;
    propagate(&t, 1);
    CHECK(t.visits_before_mark > 0);
    CHECK_EQ(count_changed(&t, t.mark), NODES - t.visits_before_mark);
}

WORLD_TEST(propagation_kept, a_world_that_keeps_changing_keeps_no_runs) {
    tree t;
    plant(&t, f);
    propagate(&t, 1);
    const size_t bytes = f->memory.live_bytes;
    for (size_t frame = 0; frame < SETTLED; frame++) {
        CHECK_OK(f->world, varve_set_parent(f->world, t.nodes[NODES - 1], t.nodes[frame]));
        propagate(&t, 1);
    }
    CHECK_EQ(f->memory.live_bytes, bytes);
    propagate(&t, 1);
    CHECK(f->memory.live_bytes > bytes);
}

WORLD_TEST(propagation_kept, running_out_of_memory_is_no_error) {
    tree t;
    plant(&t, f);
    for (size_t nth = 1; nth <= 2; nth++) {
        counter_fail_from(&f->memory, nth);
        propagate(&t, SETTLED);
        CHECK(counter_recover(&f->memory) > 0);
        CHECK_EQ(varve_last_error(f->world)->status, VARVE_OK);
    }
    propagate(&t, SETTLED);
}

WORLD_TEST(propagation_kept, more_pairs_than_are_kept_take_turns) {
    tree t;
    plant(&t, f);
    static const char *const names[] = {"A", "B", "C", "D", "E", "F"};
    varve_component outputs[LENGTH(names)];
    for (size_t i = 0; i < LENGTH(names); i++) {
        outputs[i] =
            varve_register(f->world, &(varve_component_desc){.name = names[i], .size = sizeof(int32_t)});
        CHECK_OK(f->world, varve_add_all(f->world, varve_query_get(f->world, NULL), outputs[i], NULL));
    }
    for (size_t turn = 0; turn < 2 * LENGTH(names); turn++) {
        t.desc.global = outputs[turn % LENGTH(names)];
        propagate(&t, SETTLED);
    }
    CHECK_OK(f->world, varve_unregister(f->world, t.desc.global));
    CHECK_VALID(f->world);
}

typedef struct watched_tree {
    tree t;
    const counter *memory;
} watched_tree;

static varve_verdict propagate_in_system(varve_context *context) {
    watched_tree *watched = context->user;
    const size_t allocations = watched->memory->allocations;
    watched->t.visits = 0;
    CHECK_OK(context->world, varve_propagate(context->world, &watched->t.desc));
    CHECK_EQ(watched->memory->allocations, allocations);
    return VARVE_CONTINUE;
}

WORLD_TEST(propagation_kept, a_parallel_system_has_runs_kept_without_allocating) {
    watched_tree watched = {.memory = &f->memory};
    plant(&watched.t, f);
    CHECK_OK(f->world, varve_system_add(f->world, &(varve_system_desc){.name = "place",
                                                                       .run = propagate_in_system,
                                                                       .user = &watched,
                                                                       .reads = {f->health},
                                                                       .writes = {f->score}}));
    CHECK_OK(f->world, varve_step(f->world, 0));
    const size_t bytes = f->memory.live_bytes;
    for (int32_t frame = 0; frame < SETTLED + 2; frame++) {
        write_number(f->world, watched.t.nodes[0], f->health, frame);
        CHECK_OK(f->world, varve_step(f->world, 0));
        check_sums(&watched.t);
    }
    CHECK_LE(bytes + NODES / 2 * sizeof(varve_propagation), f->memory.live_bytes);
}
