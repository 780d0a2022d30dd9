#include "serialize/snapshot/node.h"

#include "serialize/snapshot/box.h"
#include "serialize/snapshot/layer.h"
#include "serialize/snapshot/store.h"

_Static_assert(sizeof(varve_node) == VARVE_PLAIN_ALIGN, "a node's children are aligned");

varve_node *varve_node_create(varve_store *store, size_t child_count, size_t data_bytes) {
    varve_node *node = varve_store_allocate(store, sizeof *node + child_count * sizeof node + data_bytes);
    if (node) {
        node->child_count = (uint32_t)child_count;
        for (size_t i = 0; i < child_count; i++) {
            varve_children(node)[i] = NULL;
        }
    }
    return node;
}

static void free_node(varve_store *store, varve_node *node) {
    switch ((varve_node_kind)node->kind) {
    case VARVE_NODE_LAYER:
        varve_layer_free(store, (varve_layer *)node);
        return;
    case VARVE_NODE_TYPE:
        varve_type_release(varve_store_shared_memory(store), varve_saved_type(node));
        break;
    case VARVE_NODE_BOX:
        varve_box_empty(store, node);
        break;
    case VARVE_NODE_PLAIN:
        break;
    }
    varve_store_release(store, node);
}

void varve_node_discard(varve_store *store, varve_node *node) {
    if (varve_node_is_fresh(node)) {
        for (uint32_t i = 0; i < node->child_count; i++) {
            varve_node_discard(store, varve_children(node)[i]);
        }
        free_node(store, node);
    }
}

/* ---- Walking nodes in step ---- */

/* A tree grows by putting a new root above the old. So beside a higher tree, a lower one counts as the first
 * child of a branch that is not there. This gives the node that is really at a level, or NULL. */
static const varve_node *at_level(const varve_node *node, uint32_t level) {
    return node && node->level == level ? node : NULL;
}

static uint32_t level_of(const varve_node *node) {
    return node ? node->level : 0;
}

static uint32_t child_count_of(const varve_node *node) {
    return node ? node->child_count : 0;
}

static varve_node *child_of(const varve_node *node, uint32_t level, uint32_t index) {
    if (at_level(node, level)) {
        return index < node->child_count ? varve_children(node)[index] : NULL;
    }
    return index == 0 ? (varve_node *)node : NULL;
}

/* The children of a branch, as child_of gives them. Those of one that is not there are listed in `room`. */
static varve_node *const *children_of(const varve_node *node, uint32_t level, varve_node **room) {
    static varve_node *const none[VARVE_TREE_WAYS];
    if (!node || node->level == level) {
        return node ? varve_children(node) : none;
    }
    memcpy(room, none, sizeof none);
    room[0] = (varve_node *)node;
    return room;
}

/* A node in both neighbours but not here is a stretch that this snapshot cuts in two. */
static bool changes_counts(const varve_node *node, const varve_node *before, const varve_node *after) {
    return (node != before) & (node != after) & ((node != NULL) | ((before != NULL) & (after != NULL)));
}

static void recount(varve_store *store, varve_node *node, varve_node *before, varve_node *after,
                    uint32_t level, int step);

/* It finds the children first, and asks for them all, since each is likely a cache miss. */
static VARVE_NEVER_INLINE void recount_branch(varve_store *store, const varve_node *node,
                                              const varve_node *before, const varve_node *after,
                                              uint32_t level, int step) {
    varve_node *room[3][VARVE_TREE_WAYS];
    varve_node *const *children = children_of(node, level, room[0]);
    varve_node *const *earlier = children_of(before, level, room[1]), *const *later =
                                                                          children_of(after, level, room[2]);
    varve_node *const *likest = before ? earlier : later;
    uint32_t different = 0;
    for (uint32_t i = 0; i < VARVE_TREE_WAYS; i++) {
        different |= (uint32_t)(children[i] != likest[i]) << i;
    }
    for (uint32_t left = step < 0 ? different : 0; left; left &= left - 1) {
        varve_store_prefetch_release(children[varve_lowest_bit(left)]);
        varve_prefetch_bytes(likest[varve_lowest_bit(left)], level > 1 ? 3 * VARVE_CACHE_LINE : 1);
    }
    for (; different; different &= different - 1) {
        const uint32_t i = varve_lowest_bit(different);
        if (changes_counts(children[i], earlier[i], later[i])) {
            recount(store, children[i], earlier[i], later[i], level - 1, step);
        }
    }
}

static uint32_t highest_level(const varve_node *node, const varve_node *before, const varve_node *after) {
    return VARVE_MAX(level_of(node), VARVE_MAX(level_of(before), level_of(after)));
}

/* Adds `step`, which is 1 or -1, to the counts that this snapshot changes. Children go first. */
static void recount(varve_store *store, varve_node *node, varve_node *before, varve_node *after,
                    uint32_t level, int step) {
    /* Asked first: a lower node is walked as its own first child, and may be freed as that. */
    const bool is_here = at_level(node, level);
    if (level > 0) {
        recount_branch(store, node, before, after, level, step);
    }
    const uint32_t count =
        level > 0 ? 0 : VARVE_MAX(child_count_of(node), after ? child_count_of(before) : 0);
    for (uint32_t i = 0; i < count; i++) {
        varve_node *child = child_of(node, 0, i), *earlier = child_of(before, 0, i),
                   *later = child_of(after, 0, i);
        if (changes_counts(child, earlier, later)) {
            recount(store, child, earlier, later, highest_level(child, earlier, later), step);
        }
    }
    if (before == after && at_level(before, level)) {
        before->count += (uint32_t)step;
        assert(before->count > 0);
    }
    if (is_here && (node->count += (uint32_t)step) == 0) {
        free_node(store, node);
    }
}

/* With no snapshot after it, a new one counts only its fresh nodes. Those that it shares need not be read. */
static void count_fresh(varve_node *node, const varve_node *before) {
    node->count = 1;
    const bool is_alike = before && before->level == node->level && before->child_count == node->child_count;
    for (uint32_t i = 0; i < node->child_count; i++) {
        varve_node *child = varve_children(node)[i];
        const varve_node *earlier = is_alike ? varve_children(before)[i] : NULL;
        if (child != earlier && varve_node_is_fresh(child)) {
            count_fresh(child, child->child_count > 0 ? earlier : NULL);
        }
    }
}

void varve_nodes_enter(varve_node *node, varve_node *before, varve_node *after) {
    if (after) {
        recount(NULL, node, before, after, 0, 1);
    } else {
        count_fresh(node, before);
    }
}

void varve_nodes_leave(varve_store *store, varve_node *node, varve_node *before, varve_node *after) {
    recount(store, node, before, after, 0, -1);
}

size_t varve_nodes_bytes_beyond(const varve_node *node, const varve_node *other) {
    if (!node || node == other) {
        return 0;
    }
    const uint32_t level = VARVE_MAX(node->level, level_of(other));
    if (level == 0 && node->kind == VARVE_NODE_LAYER) {
        return varve_layers_bytes_beyond((const varve_layer *)node, (const varve_layer *)other);
    }
    size_t bytes = varve_node_bytes(at_level(node, level));
    for (uint32_t i = 0, count = node->level == level ? node->child_count : 1; i < count; i++) {
        bytes += varve_nodes_bytes_beyond(child_of(node, level, i), child_of(other, level, i));
    }
    return bytes;
}

/* ---- Trees ---- */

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
    int level = (int)level_of(*tree);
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
    if (level_of(*tree) > 0) {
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
    varve_node **place = open_path(store, tree, key);
    if (!place) {
        varve_node_discard(store, leaf);
        return false;
    }
    varve_node_discard(store, *place);
    *place = leaf;
    if (!leaf) {
        prune_path(store, tree, key);
    }
    return true;
}

static bool compare(const varve_node *tree, const varve_node *other, uint64_t key, uint32_t level,
                    varve_leaf_comparer *visit, void *user) {
    if (level == 0) {
        return visit(key, tree, other, user);
    }
    for (uint32_t i = 0; i < VARVE_TREE_WAYS; i++) {
        const varve_node *child = child_of(tree, level, i), *other_child = child_of(other, level, i);
        if (child != other_child &&
            !compare(child, other_child, key << VARVE_TREE_BITS | i, level - 1, visit, user)) {
            return false;
        }
    }
    return true;
}

bool varve_trees_compare(const varve_node *tree, const varve_node *other, varve_leaf_comparer *visit,
                         void *user) {
    return tree == other || compare(tree, other, 0, VARVE_MAX(level_of(tree), level_of(other)), visit, user);
}
