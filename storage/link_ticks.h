/* Change ticks for hierarchy links, which let propagation skip clean subtrees. A slot's tick says when its
 * subtree may last have begun to inherit from a different entity.
 *
 * That happens when the slot gets another parent, and may happen when it loses a component while it has
 * children. The ticks are stored after a page's links, so a page without links has none. They are not in
 * snapshots or checksums. */
#ifndef VARVE_STORAGE_LINK_TICKS_H
#define VARVE_STORAGE_LINK_TICKS_H

#include "storage/index.h"

enum {
    VARVE_SLOT_SET_COUNT = 8
};

/* A set of one page's slots. */
typedef struct varve_slot_set {
    uint64_t groups; /* a bit per word of `slots` that is not 0 */
    uint64_t slots[VARVE_PAGE_SLOT_GROUPS];
} varve_slot_set;

/* What follows a page's links in their block. */
typedef struct varve_link_trailer {
    varve_tick page_tick;                           /* the latest of `group_ticks` */
    varve_tick group_ticks[VARVE_PAGE_SLOT_GROUPS]; /* the latest of each group's `slot_ticks` */
    varve_tick
        reparent_ticks[VARVE_PAGE_SLOT_GROUPS]; /* as `group_ticks`, but not counting lost components */
    varve_tick slot_ticks[VARVE_PAGE_SLOTS];

    /* Scratch memory for propagation, which may run where nothing can be allocated. */
    varve_slot_set sets[VARVE_SLOT_SET_COUNT]; /* empty between calls */
    uint8_t marks[VARVE_PAGE_SLOTS];           /* meaningless between calls */
} varve_link_trailer;

static inline varve_link_trailer *varve_link_trailer_of(varve_links *links) {
    return (varve_link_trailer *)(void *)(links + VARVE_PAGE_SLOTS);
}

/* Sets the ticks of a slot's group and page. The caller sets the slot's own tick. */
static inline void varve_link_trailer_stamp(varve_index *index, varve_link_trailer *trailer, uint32_t slot) {
    index->links_tick = trailer->page_tick = trailer->group_ticks[varve_slot_group_of(slot)] =
        index->head->tick;
}

/* Stamps a slot that has gained, lost or changed its parent. Its page has links. */
void varve_index_stamp_parent(varve_index *index, uint32_t slot);

/* Stamps a slot whose entity loses a component and lives on, if it has children. Inline, since a call would
 * cost every row move some registers. */
VARVE_ALWAYS_INLINE void varve_index_stamp_loss(varve_index *index, uint32_t slot) {
    varve_links *links = VARVE_UNLIKELY(index->links_tick) ? varve_index_page_of(index, slot)->links : NULL;
    if (links && links[slot % VARVE_PAGE_SLOTS].first_child) {
        varve_link_trailer_stamp(index, varve_link_trailer_of(links), slot);
        varve_link_trailer_of(links)->slot_ticks[slot % VARVE_PAGE_SLOTS] = index->head->tick;
    }
}

/* Stamps the groups of a page whose links have just been overwritten, so that any of their slots may have a
 * new parent. The page need not have links. */
void varve_index_stamp_links(varve_index *index, uint32_t page_number, uint64_t link_groups);

#endif
