/* Trees of nodes, by key: setting a leaf, which copies the path to it, and comparing two trees. */
#include "serialize/snapshot/branch.h"
#include "serialize/snapshot/store.h"

const varve_node *varve_tree_last(const varve_node *tree, uint64_t *key) {
    for (*key = 0; tree->level > 0;) {
        uint32_t last = VARVE_TREE_WAYS - 1;
        while (!varve_children(tree)[last]) {
            assert(last > 0);
            last--;
        }
        *key = *key << VARVE_TREE_BITS | last;
        tree = varve_children(tree)[last];
    }
    return tree;
}

/* A fresh branch with the children of another, which may be NULL. */
static varve_node *copy_branch(varve_store *store, const varve_node *branch, uint32_t level) {
    varve_node *copy = varve_store_allocate(store, sizeof *copy + VARVE_TREE_WAYS * sizeof copy);
    if (!copy) {
        return NULL;
    }
    copy->child_count = VARVE_TREE_WAYS;
    copy->level = (uint8_t)level;
    if (branch) {
        memcpy(varve_children(copy), varve_children(branch), VARVE_TREE_WAYS * sizeof copy);
    } else {
        memset(varve_children(copy), 0, VARVE_TREE_WAYS * sizeof copy);
    }
    return copy;
}

/* Gives a tree enough levels for the key, and returns how many it has; or -1 after reporting. */
static int heighten(varve_store *store, varve_node **tree, uint64_t key) {
    int level = (int)varve_node_level(*tree);
    for (; key >> level * VARVE_TREE_BITS != 0; level++) {
        if (*tree) {
            varve_node *root = copy_branch(store, NULL, (uint32_t)level + 1);
            if (!root) {
                return -1;
            }
            varve_children(root)[0] = *tree;
            *tree = root;
        }
    }
    return level;
}

/* Where the key's leaf is held, under fresh branches; NULL after reporting. */
static varve_node **open_path(varve_store *store, varve_node **tree, uint64_t key) {
    int level = heighten(store, tree, key);
    for (; level > 0; level--) {
        if (!varve_node_is_fresh(*tree)) {
            varve_node *copy = copy_branch(store, *tree, (uint32_t)level);
            if (!copy) {
                return NULL;
            }
            *tree = copy;
        }
        tree = &varve_children(*tree)[key >> (level - 1) * VARVE_TREE_BITS & (VARVE_TREE_WAYS - 1)];
    }
    return level == 0 ? tree : NULL;
}

/* Frees the branches on an open path that have no children left. */
static void prune_path(varve_store *store, varve_node **tree, uint64_t key) {
    if (varve_node_level(*tree) > 0) {
        varve_node **children = varve_children(*tree);
        prune_path(store, &children[key >> ((*tree)->level - 1) * VARVE_TREE_BITS & (VARVE_TREE_WAYS - 1)],
                   key);
        if (varve_is_all_zero(children, VARVE_TREE_WAYS * sizeof *children)) {
            varve_node_discard(store, *tree);
            *tree = NULL;
        }
    }
}

bool varve_tree_set(varve_store *store, varve_node **tree, uint64_t key, varve_node *leaf) {
    if (!leaf && !varve_tree_get(*tree, key)) {
        return true;
    }
    varve_node **held = open_path(store, tree, key);
    if (!held) {
        varve_node_discard(store, leaf);
        return false;
    }
    if (varve_node_is_fresh(*held)) { /* seldom, so a take is spared the call */
        varve_node_discard(store, *held);
    }
    *held = leaf;
    if (!leaf) {
        prune_path(store, tree, key);
    }
    return true;
}

/* Places at one level in which two trees differ, in order of key. */
typedef struct difference_batch {
    size_t count;
    struct {
        uint64_t key;
        const varve_node *node;
        const varve_node *other;
    } items[VARVE_MISS_BATCH];
} difference_batch;

static bool compare(const difference_batch *batch, uint32_t level, varve_leaf_comparer *visit, void *user) {
    difference_batch children;
    children.count = 0;
    for (size_t at = 0; at < batch->count; at++) {
        const uint64_t key = batch->items[at].key;
        if (level == 0) {
            if (!visit(key, batch->items[at].node, batch->items[at].other, user)) {
                return false;
            }
            continue;
        }
        varve_node *room[2][VARVE_TREE_WAYS];
        varve_node *const *nodes = varve_branch_children(batch->items[at].node, level, room[0]);
        varve_node *const *others = varve_branch_children(batch->items[at].other, level, room[1]);
        for (uint32_t left = varve_branches_differ(nodes, others); left; left &= left - 1) {
            const uint32_t i = varve_lowest_bit(left);
            children.items[children.count].key = key << VARVE_TREE_BITS | i;
            varve_prefetch_node(children.items[children.count].node = nodes[i]);
            varve_prefetch_node(children.items[children.count].other = others[i]);
            if (++children.count == VARVE_MISS_BATCH) {
                if (!compare(&children, level - 1, visit, user)) {
                    return false;
                }
                children.count = 0;
            }
        }
    }
    return children.count == 0 || compare(&children, level - 1, visit, user);
}

bool varve_trees_compare(const varve_node *tree, const varve_node *other, varve_leaf_comparer *visit,
                         void *user) {
    if (tree == other) {
        return true;
    }
    const difference_batch roots = {1, {{0, tree, other}}};
    return compare(&roots, VARVE_MAX(varve_node_level(tree), varve_node_level(other)), visit, user);
}
