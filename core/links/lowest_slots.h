/* Keeps, in the caller's array, the entities with the lowest slots among those that are offered in any order.
 */
#ifndef VARVE_CORE_LINKS_LOWEST_SLOTS_H
#define VARVE_CORE_LINKS_LOWEST_SLOTS_H

#include <varve/entity.h>

typedef struct varve_lowest_slots {
    varve_entity *items; /* a heap with the highest slot on top, once `is_heap` */
    size_t capacity;
    size_t count; /* of all that were offered */
    bool is_heap; /* until then they have come in rising order */
} varve_lowest_slots;

void varve_lowest_slots_offer(varve_lowest_slots *kept, varve_entity entity);

/* Sorts what is kept, and returns how many were offered. */
size_t varve_lowest_slots_finish(const varve_lowest_slots *kept);

#endif
