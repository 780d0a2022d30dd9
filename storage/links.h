/* Hierarchy links: each slot's parent, first child and siblings, stored beside the entity index.
 *
 * Siblings are a list in order, and the first one's `previous` is the last. So every step of a walk, and
 * every change, takes constant time and no stack.
 *
 * Links are storage because a swap or a restore can bring them to a world that never set a parent, and a
 * destroy must follow them there too. core/links/hierarchy.c has the calls that users make.
 *
 * Every slot passed to these functions is a live entity's. */
#ifndef VARVE_STORAGE_LINKS_H
#define VARVE_STORAGE_LINKS_H

#include "storage/index.h"

static inline const varve_links *varve_links_of(const varve_index *index, uint32_t slot) {
    static const varve_links none;
    const varve_links *links = varve_index_page_of(index, slot)->links;
    return links ? &links[slot % VARVE_PAGE_SLOTS] : &none;
}

static inline uint32_t varve_parent_slot(const varve_index *index, uint32_t slot) {
    return varve_links_of(index, slot)->parent;
}

/* False if no slot of the index has links. */
static inline bool varve_links_may_exist(const varve_index *index) {
    return index->link_pool.block_count > 0;
}

static inline bool varve_is_linked(const varve_index *index, uint32_t slot) {
    const varve_links *links = varve_index_page_of(index, slot)->links;
    return links && (links[slot % VARVE_PAGE_SLOTS].parent | links[slot % VARVE_PAGE_SLOTS].first_child);
}

/* The handle in a slot, or 0 for slot 0. */
static inline varve_entity varve_handle_at(const varve_index *index, uint32_t slot) {
    return slot ? varve_handle(slot, varve_index_record(index->head, slot)->generation) : 0;
}

/* The next slot in root's subtree that is not under this one, or 0. */
static inline uint32_t varve_next_beside(const varve_index *index, uint32_t root, uint32_t slot) {
    while (slot != root) {
        const varve_links *links = varve_links_of(index, slot);
        if (links->next) {
            return links->next;
        }
        slot = links->parent;
    }
    return 0;
}

/* The next slot in root's subtree, each parent before its children, or 0. */
static inline uint32_t varve_next_below(const varve_index *index, uint32_t root, uint32_t slot) {
    const uint32_t child = varve_links_of(index, slot)->first_child;
    return child ? child : varve_next_beside(index, root, slot);
}

static inline uint32_t varve_first_leaf(const varve_index *index, uint32_t slot) {
    for (uint32_t child; (child = varve_links_of(index, slot)->first_child);) {
        slot = child;
    }
    return slot;
}

/* The next slot in root's subtree, children before their parent, or 0. Start at varve_first_leaf(root). It
 * reads nothing that comes earlier in that order, so a walk may destroy what it has passed. */
static inline uint32_t varve_next_leaf_first(const varve_index *index, uint32_t root, uint32_t slot) {
    if (slot == root) {
        return 0;
    }
    const varve_links *links = varve_links_of(index, slot);
    return links->next ? varve_first_leaf(index, links->next) : links->parent;
}

/* Whether `slot` is `root` or lies under it. The cost is the slot's depth or the subtree's size, whichever is
 * less. */
bool varve_hierarchy_contains(const varve_index *index, uint32_t root, uint32_t slot);

/* Makes room for a slot's links; false after reporting. */
bool varve_links_reserve(varve_storage *storage, uint32_t slot);

/* Puts a root under a parent: before the sibling `before`, or last if that is 0. Both have reserved. */
void varve_links_attach(varve_index *index, uint32_t slot, uint32_t parent, uint32_t before);

/* Takes a slot from under its parent, which it must have. Its children stay with it. */
void varve_links_detach(varve_index *index, uint32_t slot);

/* VARVE_ERR_MISMATCH unless the links form ordered trees of live entities. */
varve_status varve_links_validate(varve_storage *storage);

#endif
