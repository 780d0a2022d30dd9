/* Nodes: all that a snapshot is made of. A node never changes once a snapshot has it, so snapshots share
 * whatever did not change between them, and comparing two of them skips equal pointers.
 *
 * A tree maps numbers to leaves, 16 ways at each level. A leaf may have children that are trees in turn. A
 * node only ever stands at one place in this forest, such as one chunk number or one slot of one type.
 *
 * That allows a count which costs nothing for what is shared. A store keeps its snapshots in a list, and a
 * node's count is the number of unbroken stretches of that list which have it. Adding a snapshot or removing
 * one then changes only the counts of nodes in which it differs from both of its neighbours. A count per
 * parent would visit every child of every node that is copied.
 *
 * A node whose count is still 0 is fresh: it belongs to the snapshot being built, and may be edited. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_NODE_H
#define VARVE_SERIALIZE_SNAPSHOT_NODE_H

#include "storage/base/memory.h"

#include <assert.h>

typedef struct varve_store varve_store;

typedef enum varve_node_kind {
    VARVE_NODE_PLAIN, /* it holds nothing but bytes and children */
    VARVE_NODE_LAYER,
    VARVE_NODE_TYPE,
    VARVE_NODE_BOX,
} varve_node_kind;

/* Its children follow it, and its own data follows them. */
typedef struct varve_node {
    uint32_t count; /* only the world's thread uses it */
    uint32_t units; /* its size, in units of the plain alignment */
    uint32_t child_count;
    uint8_t kind;
    uint8_t level; /* 0 for a leaf */
    bool is_kept;  /* it lies in the store's heap */
} varve_node;

static inline varve_node **varve_children(const varve_node *node) {
    return (varve_node **)(void *)((char *)node + sizeof *node);
}

static inline void *varve_node_data(const varve_node *node) {
    return varve_children(node) + node->child_count;
}

/* The first address from this one on with this alignment. */
static inline char *varve_align_address(const void *address, size_t align) {
    return (char *)address + ((size_t)(0 - (uintptr_t)address) & (align - 1));
}

static inline bool varve_node_is_fresh(const varve_node *node) {
    return node && node->count == 0;
}

/* What a node, which may be NULL, adds to its store's `used_bytes`. */
static inline size_t varve_node_bytes(const varve_node *node) {
    return node ? (size_t)node->units * VARVE_PLAIN_ALIGN : 0;
}

/* Walks ask for this many nodes, or chunks, before they read the first, so that the misses overlap. */
enum {
    VARVE_MISS_BATCH = 16
};

/* Asks for all of a branch, or the head of a leaf. The node may be NULL. */
VARVE_ALWAYS_INLINE void varve_prefetch_node(const void *node) {
    varve_prefetch(node);
    varve_prefetch((const void *)((uintptr_t)node + VARVE_CACHE_LINE));
    varve_prefetch((const void *)((uintptr_t)node + 2 * (size_t)VARVE_CACHE_LINE));
}

/* A fresh, plain leaf with NULL children and uninitialised data; NULL after reporting. */
varve_node *varve_node_create(varve_store *store, size_t child_count, size_t data_bytes);

/* Frees a node, which may be NULL, and those under it, as far as they are fresh. */
void varve_node_discard(varve_store *store, varve_node *node);

/* Counts a snapshot's nodes in or out, as it enters or leaves the list between two others. Either of those
 * may be NULL. Leaving frees what only it had. */
void varve_nodes_enter(varve_store *store, varve_node *node, varve_node *before, varve_node *after);
void varve_nodes_leave(varve_store *store, varve_node *node, varve_node *before, varve_node *after);

/* The bytes that one node keeps alive and another in the same place, which may be NULL, does not. */
size_t varve_nodes_bytes_beyond(const varve_node *node, const varve_node *other);

/* ---- Trees. NULL is an empty one. ---- */

enum {
    VARVE_TREE_BITS = 4,
    VARVE_TREE_WAYS = 1 << VARVE_TREE_BITS
};

static inline varve_node *varve_tree_get(const varve_node *tree, uint64_t key) {
    if (!tree || key >> tree->level * VARVE_TREE_BITS != 0) {
        return NULL;
    }
    for (int shift = tree->level * VARVE_TREE_BITS; tree && (shift -= VARVE_TREE_BITS) >= 0;) {
        tree = varve_children(tree)[key >> shift & (VARVE_TREE_WAYS - 1)];
    }
    return (varve_node *)tree;
}

/* The leaf with the highest key, in a tree that is not empty. */
const varve_node *varve_tree_last(const varve_node *tree, uint64_t *key);

/* Puts a leaf in a tree, or with NULL removes one, copying the branches on the way that are not fresh. The
 * tree takes a fresh leaf over even if this fails, and discards one that it replaces. False after reporting.
 */
bool varve_tree_set(varve_store *store, varve_node **tree, uint64_t key, varve_node *leaf);

/* Calls back, in order of key, wherever two trees have different leaves. Either leaf may be NULL. Stops and
 * returns false once the callback does. */
typedef bool varve_leaf_comparer(uint64_t key, const varve_node *leaf, const varve_node *other, void *user);
bool varve_trees_compare(const varve_node *tree, const varve_node *other, varve_leaf_comparer *visit,
                         void *user);

#endif
