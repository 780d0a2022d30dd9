/* Looking up the referrers of a target. It cannot fail, and any thread may do it while parallel systems run.
 */
#ifndef VARVE_CORE_LINKS_REFERRERS_H
#define VARVE_CORE_LINKS_REFERRERS_H

#include "core/links/reference_index.h"

/* Lists the referrers in the slots above `after`, lowest first, until `out` is full. Returns how many it
 * listed. The component is null, or has references. */
size_t varve_referrers_after(varve_world *world, varve_entity target, varve_component component,
                             uint32_t after, varve_entity *out, size_t capacity);

/* Refuses a lookup in a component that is neither null nor has references, or into an array that is NULL. The
 * world may be NULL. */
varve_status varve_check_lookup(varve_world *world, varve_component component, const varve_entity *out,
                                size_t capacity);

#endif
