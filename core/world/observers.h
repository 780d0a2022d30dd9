/* Observers: one list in the order of registration, and per component a mask of the events that any of them
 * wants, so that a notice which nobody wants costs one test. */
#ifndef VARVE_CORE_WORLD_OBSERVERS_H
#define VARVE_CORE_WORLD_OBSERVERS_H

#include "core/world/setup.h"

#include <varve/observer.h>

enum {
    VARVE_ALL_EVENTS = VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY
};

typedef struct varve_observer_entry {
    varve_observer_desc desc; /* with no events once it has ended */
    uint32_t id;
    uint32_t build;
} varve_observer_entry;

typedef struct varve_observers {
    VARVE_VECTOR(varve_observer_entry) list;
    VARVE_VECTOR(uint32_t) events; /* by component id; at 0, those wanted of any component */
    uint32_t last_id;
    bool dispatching; /* so entries that end stay in the list for now */
    bool has_ended;
} varve_observers;

static inline bool varve_observers_want(const varve_observers *observers, uint32_t events, uint32_t id) {
    return VARVE_UNLIKELY(observers->list.count > 0) &&
           ((observers->events.items[0] | (id < observers->events.count ? observers->events.items[id] : 0)) &
            events);
}

/* Tells of an add, set or remove, in the middle of a structural call. */
void varve_notify(varve_world *world, uint32_t event, varve_entity entity, uint32_t id);

/* Tells that a live entity is about to die, and to lose each of its components. */
void varve_notify_death(varve_world *world, varve_entity entity);

/* Ends the observers of one component. */
void varve_observers_forget(varve_world *world, varve_component component);
void varve_observers_hand_over(varve_world *world, varve_build_pair builds);
void varve_observers_discard(varve_world *world);

#endif
