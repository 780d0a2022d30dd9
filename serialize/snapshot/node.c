/* How long nodes live: making, counting and freeing them. tree.c arranges them by key. */
#include "serialize/snapshot/node.h"

#include "serialize/snapshot/box.h"
#include "serialize/snapshot/branch.h"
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

/* The node that is really at a level, or NULL: see branch.h. */
static const varve_node *at_level(const varve_node *node, uint32_t level) {
    return node && node->level == level ? node : NULL;
}

static uint32_t child_count_of(const varve_node *node) {
    return node ? node->child_count : 0;
}

static varve_node *child_of(const varve_node *node, uint32_t level, uint32_t index) {
    if (node && node->level == level) {
        return index < node->child_count ? varve_children(node)[index] : NULL;
    }
    return index == 0 ? (varve_node *)node : NULL;
}

/* A node in both neighbours but not here is a stretch that this snapshot cuts in two. */
static bool changes_counts(const varve_node *node, const varve_node *before, const varve_node *after) {
    return (node != before) & (node != after) & ((node != NULL) | ((before != NULL) & (after != NULL)));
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
    varve_node *const *children = varve_branch_children(at->node, at->level, room[0]);
    varve_node *const *earlier = varve_branch_children(at->before, at->level, room[1]);
    varve_node *const *later = varve_branch_children(at->after, at->level, room[2]);
    for (uint32_t left = varve_branches_differ(children, at->before ? earlier : later); left;
         left &= left - 1) {
        const uint32_t i = varve_lowest_bit(left);
        add_place(work, batch, (place){children[i], earlier[i], later[i], at->level - 1});
    }
}

static void free_dying(counting *work) {
    varve_layers_free(work->store, work->dying, work->dying_count);
    work->dying_count = 0;
}

static void count_place(counting *work, const place *at) {
    if (at->before == at->after && at->before && at->before->level == at->level) {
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
            at->level = VARVE_MAX(varve_node_level(at->node),
                                  VARVE_MAX(varve_node_level(at->before), varve_node_level(at->after)));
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
    const uint32_t level = VARVE_MAX(node->level, varve_node_level(other));
    if (level == 0 && node->kind == VARVE_NODE_LAYER) {
        return varve_layers_bytes_beyond((const varve_layer *)node, (const varve_layer *)other);
    }
    size_t bytes = varve_node_bytes(at_level(node, level));
    for (uint32_t i = 0, count = node->level == level ? node->child_count : 1; i < count; i++) {
        bytes += varve_nodes_bytes_beyond(child_of(node, level, i), child_of(other, level, i));
    }
    return bytes;
}
