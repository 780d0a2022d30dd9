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
        varve_layers_free(store, &(varve_layer *){(varve_layer *)node}, 1);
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

/* A bit for each of 16 children in which two branches differ. */
static uint32_t different_children(varve_node *const *children, varve_node *const *others) {
    uint32_t different = 0;
    for (uint32_t i = 0; i < VARVE_TREE_WAYS; i++) {
        different |= (uint32_t)(children[i] != others[i]) << i;
    }
    return different;
}

/* ---- Counting ---- */

/* One place in the forest, in a snapshot and its two neighbours. */
typedef struct place {
    varve_node *node;
    varve_node *before;
    varve_node *after;
    uint32_t level; /* UNKNOWN_LEVEL at the root of a tree, until the nodes have been read */
} place;

enum {
    UNKNOWN_LEVEL = UINT8_MAX,
    MOST_DYING = 4 * VARVE_MISS_BATCH
};

typedef struct place_batch {
    size_t count;
    place places[VARVE_MISS_BATCH];
} place_batch;

typedef struct counting {
    varve_store *store;
    int step; /* 1 or -1 */
    size_t dying_count;
    varve_layer *dying[MOST_DYING]; /* whole stacks may follow these, so they are freed side by side */
} counting;

static void recount(counting *work, place_batch *batch);

VARVE_ALWAYS_INLINE void add_place(counting *work, place_batch *batch, place at) {
    if (!changes_counts(at.node, at.before, at.after)) {
        return;
    }
    varve_prefetch_node(at.node);
    if (at.level > 0) {
        varve_prefetch_node(at.before ? at.before : at.after);
    } else {
        varve_prefetch(at.before);
    }
    batch->places[batch->count++] = at;
    if (batch->count == VARVE_MISS_BATCH) {
        recount(work, batch);
    }
}

static void add_children(counting *work, place_batch *batch, const place *at) {
    if (at->level == 0) {
        const uint32_t count =
            VARVE_MAX(child_count_of(at->node), at->after ? child_count_of(at->before) : 0);
        for (uint32_t i = 0; i < count; i++) {
            add_place(work, batch,
                      (place){child_of(at->node, 0, i), child_of(at->before, 0, i), child_of(at->after, 0, i),
                              UNKNOWN_LEVEL});
        }
        return;
    }
    varve_node *room[3][VARVE_TREE_WAYS];
    varve_node *const *children = children_of(at->node, at->level, room[0]);
    varve_node *const *earlier = children_of(at->before, at->level, room[1]);
    varve_node *const *later = children_of(at->after, at->level, room[2]);
    for (uint32_t left = different_children(children, at->before ? earlier : later); left; left &= left - 1) {
        const uint32_t i = varve_lowest_bit(left);
        add_place(work, batch, (place){children[i], earlier[i], later[i], at->level - 1});
    }
}

static void free_dying(counting *work) {
    varve_layers_free(work->store, work->dying, work->dying_count);
    work->dying_count = 0;
}

static void count_place(counting *work, const place *at) {
    if (at->before == at->after && at_level(at->before, at->level)) {
        at->before->count += (uint32_t)work->step;
        assert(at->before->count > 0);
    }
    if (!at->node || (at->node->count += (uint32_t)work->step) > 0) {
        return;
    }
    if (at->node->kind != VARVE_NODE_LAYER) {
        free_node(work->store, at->node);
        return;
    }
    work->dying[work->dying_count++] = (varve_layer *)at->node;
    if (work->dying_count == MOST_DYING) {
        free_dying(work);
    }
}

/* Changes the counts in these places and under them, and empties the batch. Children go first. */
static void recount(counting *work, place_batch *batch) {
    place_batch children;
    children.count = 0;
    for (place *at = batch->places; at < batch->places + batch->count; at++) {
        if (at->level == UNKNOWN_LEVEL) {
            at->level = VARVE_MAX(level_of(at->node), VARVE_MAX(level_of(at->before), level_of(at->after)));
        }
        /* A lower node is walked as its own first child, and counted as that. */
        varve_node *here = (varve_node *)at_level(at->node, at->level);
        add_children(work, &children, at);
        at->node = here;
    }
    if (children.count > 0) {
        recount(work, &children);
    }
    for (const place *at = batch->places; at < batch->places + batch->count; at++) {
        count_place(work, at);
    }
    batch->count = 0;
}

static void count_snapshot(varve_store *store, place root, int step) {
    counting work; /* neither is zeroed: their lists are long */
    place_batch batch;
    work.store = store;
    work.step = step;
    work.dying_count = 0;
    batch.count = 1;
    batch.places[0] = root;
    recount(&work, &batch);
    free_dying(&work);
}

void varve_nodes_enter(varve_store *store, varve_node *node, varve_node *before, varve_node *after) {
    count_snapshot(store, (place){node, before, after, 0}, 1);
}

void varve_nodes_leave(varve_store *store, varve_node *node, varve_node *before, varve_node *after) {
    count_snapshot(store, (place){node, before, after, 0}, -1);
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
    varve_node **held = open_path(store, tree, key);
    if (!held) {
        varve_node_discard(store, leaf);
        return false;
    }
    varve_node_discard(store, *held);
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
        varve_node *const *nodes = children_of(batch->items[at].node, level, room[0]);
        varve_node *const *others = children_of(batch->items[at].other, level, room[1]);
        for (uint32_t left = different_children(nodes, others); left; left &= left - 1) {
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
    return compare(&roots, VARVE_MAX(level_of(tree), level_of(other)), visit, user);
}
