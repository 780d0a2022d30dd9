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

/* ---- Validating ---- */

static bool is_live_slot(const varve_index *index, uint32_t slot) {
    return slot >> VARVE_PAGE_SLOT_BITS < index->head->page_count &&
           varve_is_live(varve_index_record(index->head, slot)->location);
}

/* Whether the children of a slot lead back to it and to each other. Adds them to the count, and stops if that
 * passes the number of entities, since the list may be a loop. */
static bool check_children(const varve_index *index, uint32_t slot, size_t *children) {
    const uint32_t first = varve_links_of(index, slot)->first_child;
    uint32_t last = 0;
    for (uint32_t child = first; child; last = child, child = varve_links_of(index, child)->next) {
        if (!is_live_slot(index, child) || varve_parent_slot(index, child) != slot ||
            (last && varve_links_of(index, child)->previous != last) || ++*children > index->count) {
            return false;
        }
    }
    return !first || varve_links_of(index, first)->previous == last;
}

/* How many slots lie under some root. One that has a parent and is under no root is in a cycle. */
static size_t count_under_roots(const varve_index *index) {
    size_t count = 0;
    for (uint32_t root = 0; (root = (uint32_t)varve_index_next_live(index, root));) {
        if (!varve_parent_slot(index, root)) {
            for (uint32_t slot = root; (slot = varve_next_below(index, root, slot));) {
                count++;
            }
        }
    }
    return count;
}

varve_status varve_links_validate(varve_storage *storage) {
    const varve_index *index = &storage->index;
    size_t with_parent = 0, children = 0;
    bool sound = true;
    for (uint32_t page = 0; page < index->head->page_count; page++) {
        for (uint32_t i = 0; sound && index->pages[page].links && i < VARVE_PAGE_SLOTS; i++) {
            const uint32_t slot = page << VARVE_PAGE_SLOT_BITS | i;
            const varve_links *links = &index->pages[page].links[i];
            with_parent += links->parent != 0;
            sound = links->parent || !(links->next | links->previous);
            if (sound && (links->parent | links->first_child)) {
                sound = is_live_slot(index, slot) && check_children(index, slot, &children);
            }
        }
    }
    if (!sound || children != with_parent || (with_parent > 0 && count_under_roots(index) != with_parent)) {
        return VARVE_FAIL(&storage->host, VARVE_ERR_MISMATCH,
                          "the hierarchy is corrupt: its links do not form ordered trees");
    }
    return VARVE_OK;
}
