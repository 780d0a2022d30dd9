#include "storage/links.h"

#include "storage/link_ticks.h"
#include "storage/storage.h"

bool varve_hierarchy_contains(const varve_index *index, uint32_t root, uint32_t slot) {
    /* Climb from the slot while walking the subtree. A slot inside reaches the root before that walk ends. */
    for (uint32_t below = root; slot && below; below = varve_next_below(index, root, below)) {
        if (slot == root) {
            return true;
        }
        slot = varve_links_of(index, slot)->parent;
    }
    return false;
}

/* ---- Changing ---- */

bool varve_links_reserve(varve_storage *storage, uint32_t slot) {
    return varve_index_open_links(&storage->contents, &storage->index, slot >> VARVE_PAGE_SLOT_BITS);
}

static varve_links *links_mut(varve_index *index, uint32_t slot) {
    varve_index_page *page = varve_index_page_of(index, slot);
    assert(slot != 0 && page->links);
    varve_index_mark_links(index, page, (uint64_t)1 << varve_slot_group_of(slot));
    return &page->links[slot % VARVE_PAGE_SLOTS];
}

void varve_links_attach(varve_index *index, uint32_t slot, uint32_t parent, uint32_t before) {
    assert(slot != parent && !varve_parent_slot(index, slot));
    assert(!before || varve_parent_slot(index, before) == parent);
    const uint32_t first = varve_links_of(index, parent)->first_child;
    varve_links *links = links_mut(index, slot);
    varve_links *follower = first ? links_mut(index, before ? before : first) : links;
    const uint32_t previous = first ? follower->previous : slot;
    links->parent = parent;
    links->next = before;
    links->previous = previous;
    follower->previous = slot;
    if (before == first) {
        links_mut(index, parent)->first_child = slot;
    } else {
        links_mut(index, previous)->next = slot;
    }
    varve_index_stamp_parent(index, slot);
}

void varve_links_detach(varve_index *index, uint32_t slot) {
    const varve_links old = *varve_links_of(index, slot);
    assert(old.parent);
    const uint32_t first = varve_links_of(index, old.parent)->first_child;
    links_mut(index, old.next ? old.next : first)->previous = old.previous;
    if (slot == first) {
        links_mut(index, old.parent)->first_child = old.next;
    } else {
        links_mut(index, old.previous)->next = old.next;
    }
    *links_mut(index, slot) = (varve_links){.first_child = old.first_child};
    varve_index_stamp_parent(index, slot);
}
