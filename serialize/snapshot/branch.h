/* Walking the branches of several trees in step. A tree grows by putting a new root above the old. So beside
 * a higher tree, a lower one counts as the first child of a branch that is not there. */
#ifndef VARVE_SERIALIZE_SNAPSHOT_BRANCH_H
#define VARVE_SERIALIZE_SNAPSHOT_BRANCH_H

#include "serialize/snapshot/node.h"

#include <string.h>

static inline uint32_t varve_node_level(const varve_node *node) {
    return node ? node->level : 0;
}

/* The children of the branch at a level. Those of one that is not there are listed in `room`. */
static inline varve_node *const *varve_branch_children(const varve_node *node, uint32_t level,
                                                       varve_node **room) {
    static varve_node *const none[VARVE_TREE_WAYS];
    if (!node || node->level == level) {
        return node ? varve_children(node) : none;
    }
    memcpy(room, none, sizeof none);
    room[0] = (varve_node *)node;
    return room;
}

/* A bit for each of 16 children in which two branches differ. */
static inline uint32_t varve_branches_differ(varve_node *const *children, varve_node *const *others) {
    uint32_t different = 0;
    for (uint32_t i = 0; i < VARVE_TREE_WAYS; i++) {
        different |= (uint32_t)(children[i] != others[i]) << i;
    }
    return different;
}

#endif
