/* Parents and children, as links between slots that lie beside the entity index.
 *
 * Siblings are a list in order, and the first one's `previous` is the last. So every step of a walk, and
 * every change, takes constant time and no stack. */
#ifndef VARVE_CORE_WORLD_HIERARCHY_H
#define VARVE_CORE_WORLD_HIERARCHY_H

#include "core/world/world.h"

/* All of these take the slots of live entities. */

static inline const varve_links *varve_links_of(const varve_index *index, uint32_t slot) {
    static const varve_links none;
    const varve_links *links = varve_index_page_of(index, slot)->links;
    return links ? &links[slot % VARVE_PAGE_SLOTS] : &none;
}

static inline uint32_t varve_parent_slot(const varve_index *index, uint32_t slot) {
    return varve_links_of(index, slot)->parent;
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

/* Whether `slot` is `root` or lies under it, in the time of its depth or of that subtree, whichever is less.
 */
bool varve_hierarchy_contains(const varve_index *index, uint32_t root, uint32_t slot);

/* Makes a slot a root. */
void varve_hierarchy_unlink(varve_world *world, uint32_t slot);

/* Puts a root under a parent, before a sibling or last if that is 0. The pages of both have links. */
void varve_hierarchy_link(varve_world *world, uint32_t slot, uint32_t parent, uint32_t before);

varve_status varve_hierarchy_validate(varve_world *world);

#endif
