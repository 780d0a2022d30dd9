/* The scene of `hierarchy`: a full tree, made level by level, whose root moves on every pass.
 * Because it moves, a walk that reaches a child before its parent gives a wrong result.
 * `hierarchy-few` has the same tree, but its root stays and a few other nodes move. */
#ifndef VARVE_BENCHMARKS_TREE_H
#define VARVE_BENCHMARKS_TREE_H

#include "benchmarks/harness/trial.h"

typedef struct Local {
    float x, y, z, scale;
} Local;

typedef struct Global {
    float x, y, z, scale;
} Global;

static inline size_t tree_parent(size_t node) {
    return (node - 1) / 4;
}

static inline Local tree_local(size_t node) {
    Local local = {(float)(node % 4), (float)(node % 7), 1, node % 2 ? 0.5F : 1.0F};
    return local;
}

static inline Global tree_root(const bench_trial *trial) {
    Global root = {(float)trial->pass, 0, 0, 1};
    return root;
}

static inline Global tree_compose(const Global *parent, const Local *local) {
    Global global = {parent->x + parent->scale * local->x, parent->y + parent->scale * local->y,
                     parent->z + parent->scale * local->z, parent->scale * local->scale};
    return global;
}

static inline void tree_check_global(const bench_trial *trial, const Global *right, const Global *found) {
    trial_check(trial,
                found && found->x == right->x && found->y == right->y && found->z == right->z &&
                    found->scale == right->scale,
                "a global transform is wrong");
}

/* Call for each node in turn; expected has room for all, and is filled on the way. */
static inline void tree_check(const bench_trial *trial, Global *expected, size_t node, const Global *found) {
    Local local = tree_local(node);
    expected[node] = node ? tree_compose(&expected[tree_parent(node)], &local) : tree_root(trial);
    tree_check_global(trial, &expected[node], found);
}

#endif
