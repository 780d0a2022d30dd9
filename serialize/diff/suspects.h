/* The slots in which two sides may differ, each with a mask of the parts to compare. It goes with its arena.
 *
 * Any mask but VARVE_SUSPECT_ALL promises that the slot has one entity on both sides, with the same
 * components, and that the parts left out of the mask are equal. */
#ifndef VARVE_SERIALIZE_DIFF_SUSPECTS_H
#define VARVE_SERIALIZE_DIFF_SUSPECTS_H

#include "serialize/diff/slots.h"

#define VARVE_SUSPECT_LINKS ((uint64_t)1) /* its parent, or its place among its siblings */
#define VARVE_SUSPECT_ALL UINT64_MAX      /* its row came, went or moved */

enum {
    VARVE_SUSPECT_LAST_BIT = 63 /* stands for this column and all after it */
};

/* The mask for a column of the entity's table. Column 0 has the handles, so a change there moved the row. */
static inline uint64_t varve_suspect_column(uint32_t column) {
    return column ? (uint64_t)1 << VARVE_MIN(column, VARVE_SUSPECT_LAST_BIT) : VARVE_SUSPECT_ALL;
}

/* A mask for each slot of a group, which is uninitialised until the slot is added. */
typedef struct varve_suspect_page {
    uint64_t *groups[VARVE_PAGE_SLOTS / VARVE_GROUP_SLOTS];
} varve_suspect_page;

typedef struct varve_suspects {
    varve_slots slots;
    varve_suspect_page **pages; /* NULL until it has a slot */
    size_t count;
} varve_suspects;

/* Adds a slot, or adds parts to the mask that it has. False after reporting. */
bool varve_suspects_add(varve_suspects *suspects, uint32_t slot, uint64_t parts);

/* 0 for a slot that is not a suspect. */
static inline uint64_t varve_suspects_parts(const varve_suspects *suspects, uint32_t slot) {
    if (!varve_slots_have(&suspects->slots, slot)) {
        return 0;
    }
    const varve_suspect_page *page = suspects->pages[slot >> VARVE_PAGE_SLOT_BITS];
    return page->groups[varve_group_of(slot)][slot % VARVE_GROUP_SLOTS];
}

/* The lowest suspect above this slot, or 0. Slots may be added during a walk. */
static inline uint32_t varve_suspects_next(const varve_suspects *suspects, uint32_t slot) {
    return varve_slots_next(&suspects->slots, slot);
}

#endif
