/* The part of a load that uses the entity index: reserving slots and links, and then giving handles to rows.
 *
 * A replacing load clears the index between the two steps, which returns its pages to their pools. So the
 * reserve step opens every page that will be needed, and reopening them from the pools cannot fail. */
#ifndef VARVE_SERIALIZE_CONTENT_SLOTS_H
#define VARVE_SERIALIZE_CONTENT_SLOTS_H

#include "core/world/world.h"
#include "serialize/content/content.h"

typedef struct varve_slot_plan {
    const varve_content *content;
    bool replaces;
    bool keeps_handles;
    varve_entity parent; /* of the roots */
} varve_slot_plan;

varve_status varve_slots_reserve(varve_world *world, const varve_slot_plan *plan, varve_allowance *allowance);

/* Fills in the page of slots that each entity will be in, by number. Call it after varve_slots_reserve. */
void varve_slots_foresee_pages(const varve_world *world, const varve_slot_plan *plan, uint32_t *pages);

/* Sets *cost to what varve_slots_reserve would claim for the content's stored handles in an empty world,
 * which is the most. False after reporting. */
bool varve_slots_cost(const varve_content *content, varve_memory *memory, uint64_t *cost);

/* Gives a handle to the new row at each location, by entity number, and links them. If the load replaces, the
 * index has been cleared. */
void varve_slots_commit(varve_world *world, const varve_slot_plan *plan, const uint32_t *locations);

static inline varve_entity *varve_handle_in_row(const varve_storage *storage, uint32_t location) {
    return varve_chunk_entities(varve_chunk_at(storage, location)) + varve_row_at(location);
}

#endif
