/* What a load puts in sparse sets: the values of sparse types, and switches. */
#ifndef VARVE_SERIALIZE_CONTENT_SET_INSERTS_H
#define VARVE_SERIALIZE_CONTENT_SET_INSERTS_H

#include "serialize/content/binding.h"
#include "serialize/content/slots.h"

/* Entities that join one set. */
typedef struct varve_set_insert {
    varve_sparse_set *set;
    const uint32_t *numbers;
    size_t count;
    const varve_bound_column *column; /* its values, once they are staged; NULL for a switch */
} varve_set_insert;

/* In the world's memory, for the caller to free. */
typedef VARVE_VECTOR(varve_set_insert) varve_set_inserts;

/* Lists what the arrivals put in sets, and notes the switches that the world's types no longer have. Call it
 * after varve_binder_plan. False after reporting. */
bool varve_set_inserts_list(varve_set_inserts *inserts, varve_binder *binder, const varve_content_view *view,
                            const varve_arrival *arrivals, size_t count);

/* Reserves room and pages in the sets. Call it after varve_slots_reserve. */
varve_status varve_set_inserts_reserve(const varve_set_inserts *inserts, varve_binder *binder,
                                       const varve_slot_plan *plan);

#endif
