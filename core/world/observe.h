/* What the calls that add observers share. */
#ifndef VARVE_CORE_WORLD_OBSERVE_H
#define VARVE_CORE_WORLD_OBSERVE_H

#include <varve/observer.h>

/* Checks a desc that may ask for the `allowed` events, and makes the buffer for its commands. `arrival` is
 * the event that VARVE_OBSERVE_EXISTING sends. With that flag this begins a structural call. */
varve_status varve_observe_begin(varve_world *world, const varve_observer_desc *desc, uint32_t allowed,
                                 uint32_t arrival);

#endif
