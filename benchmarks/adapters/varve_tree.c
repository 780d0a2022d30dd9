/* varve's tasks on the tree of transforms. */
#include <string.h>

#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/tree.h"

typedef struct bench_tree {
    varve_world *world;
    varve_propagate_desc transforms;
    varve_entity *nodes;
} bench_tree;

/* As with the peers, the root is placed from outside. */
static void combine(const varve_propagation *runs, size_t run_count, void *user) {
    (void)user;
    for (const varve_propagation *run = runs; run < runs + run_count; run++) {
        if (run->parent_global) {
            const Global parent = *(const Global *)run->parent_global;
            const Local *locals = run->locals;
            Global *globals = run->globals;
            for (size_t i = 0; i < run->count; i++) {
                globals[i] = tree_compose(&parent, &locals[i]);
            }
        }
    }
}

static bench_tree open_tree(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    varve_propagate_desc transforms = {.combine = combine};
    transforms.local = VARVE_COMPONENT_WITH(world, trial->workload->track_rows ? VARVE_TRACK_ROWS : 0, Local);
    transforms.global = VARVE_COMPONENT(world, Global);
    varve_entity *nodes = scene_handles(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        Local local = tree_local(i);
        nodes[i] =
            varve_spawn(world, (varve_value[]){{transforms.local, &local}, {transforms.global, NULL}}, 2);
        if (i > 0) {
            varve_set_parent(world, nodes[i], nodes[tree_parent(i)]);
        }
    }
    return (bench_tree){world, transforms, nodes};
}

static void place_root(const bench_trial *trial, const bench_tree *tree) {
    *(Global *)varve_get_mut(tree->world, tree->nodes[0], tree->transforms.global) = tree_root(trial);
}

void task_hierarchy(bench_trial *trial) {
    const bench_tree tree = open_tree(trial);
    while (trial_next(trial)) {
        place_root(trial, &tree);
        trial_start(trial);
        varve_propagate(tree.world, &tree.transforms);
        trial_stop(trial);
    }
    Global *expected = trial_array(trial, trial->entities, sizeof *expected);
    for (size_t i = 0; i < trial->entities; i++) {
        tree_check(trial, expected, i, varve_get(tree.world, tree.nodes[i], tree.transforms.global));
    }
}

/* Compares the world's globals, and the snapshot's, with what these locals give. */
static void check_moved(const bench_trial *trial, const bench_tree *tree, const varve_snapshot *snapshot,
                        Global root, const Local *locals) {
    Global *expected = trial_array(trial, trial->entities, sizeof *expected);
    for (size_t i = 0; i < trial->entities; i++) {
        expected[i] = i ? tree_compose(&expected[tree_parent(i)], &locals[i]) : root;
        tree_check_global(trial, &expected[i],
                          varve_get(tree->world, tree->nodes[i], tree->transforms.global));
        tree_check_global(trial, &expected[i], varve_snapshot_get(snapshot, tree->nodes[i], "Global"));
    }
}

/* A pass that moves a node near the root costs far more than most. So the nodes take turns in a random
 * order, and passes come in batches in which every node moves once. */
void task_hierarchy_few(bench_trial *trial) {
    enum {
        TURNS = 1000
    };
    bench_tree tree = open_tree(trial);
    Local *locals = trial_array(trial, trial->entities, sizeof *locals);
    size_t *order = trial_array(trial, trial->entities, sizeof *order);
    for (size_t i = 0; i < trial->entities; i++) {
        locals[i] = tree_local(i);
        order[i] = i;
    }
    movers_shuffle(trial, order, sizeof *order);
    const Global root = tree_root(trial);
    place_root(trial, &tree);
    varve_propagate(tree.world, &tree.transforms);
    varve_history *history = varve_history_create(tree.world, &(varve_history_desc){.max_frames = RING_SIZE});

    while (trial_next_in_batch(trial, 4 * RING_SIZE, TURNS)) {
        tree.transforms.since = varve_mark(tree.world);
        const bench_range moving = movers_share(trial, TURNS);
        for (size_t i = moving.first; i < moving.first + moving.count; i++) {
            const size_t node = order[i];
            locals[node].x += 1;
            *(Local *)varve_get_mut(tree.world, tree.nodes[node], tree.transforms.local) = locals[node];
        }
        trial_start(trial);
        varve_propagate(tree.world, &tree.transforms);
        varve_history_record(history, trial->pass);
        trial_stop(trial);
    }
    check_moved(trial, &tree, varve_history_snapshot(history, trial->pass), root, locals);
}
