/* The first step of a capture: choosing the entities and numbering them. Roots come in slot order, or in the
 * order given, each followed by its subtree. So numbers do not depend on tables or row order, and a world
 * that is loaded and captured again gets the same numbers. */
#ifndef VARVE_SERIALIZE_CONTENT_NUMBERING_H
#define VARVE_SERIALIZE_CONTENT_NUMBERING_H

#include "serialize/content/content.h"
#include "serialize/content/slot_map.h"
#include "serialize/content/source.h"

#include <varve/id.h>

/* A live entity outside the chosen subtrees, of which the content has only the id. */
typedef struct varve_outsider {
    varve_entity entity;
    varve_id id;
} varve_outsider;

typedef VARVE_VECTOR(varve_source_rows) varve_row_list;

typedef struct varve_numbering {
    const varve_outsider
        *outsiders; /* option: they are numbered after the chosen entities, and have no rows */
    size_t outsider_count;
    size_t chosen_count;
    varve_row_list runs; /* the entities' rows by number, in the transfer's memory, for the caller to free */
    varve_slot_map numbers; /* each chosen slot's number plus 1, if a reference or a sparse set needs it */
} varve_numbering;

/* Numbers the entities, and gives the content its entity count, parents, handles and id allocator's state. */
varve_status varve_number_entities(varve_numbering *numbering, const varve_source *source,
                                   const varve_save_desc *desc, varve_content *content, varve_arena *arena);

/* What content stores for a reference to this live entity; 0 if it was not chosen. */
static inline uint32_t varve_numbering_reference(const varve_numbering *numbering, uint32_t slot) {
    const uint32_t *page = varve_slot_map_read(&numbering->numbers, slot);
    return page ? page[slot % VARVE_PAGE_SLOTS] : 0;
}

typedef struct varve_numbered_slot {
    uint32_t number;
    uint32_t slot;
} varve_numbered_slot;

typedef struct varve_holders {
    varve_numbered_slot *items;
    size_t count;
} varve_holders;

/* Lists the chosen entities that are in one of the source's sets, by number. Outsiders are in the set of ids
 * alone. False after reporting. */
bool varve_numbering_list_holders(const varve_numbering *numbering, const varve_view_set *set,
                                  const varve_workspace *space, varve_holders *holders);

#endif
