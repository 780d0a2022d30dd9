/* A world's observers: a callback list with a channel for each event, whose subjects are component ids. Each
 * component also has a mask of the events that any observer wants of it, so a notice that nobody wants costs
 * one test.
 *
 * notify.c decides whether a notice is wanted. The rest is in observers.c, which a program links only if it
 * has observers. */
#ifndef VARVE_CORE_WORLD_OBSERVERS_H
#define VARVE_CORE_WORLD_OBSERVERS_H

#include "core/world/callback_list.h"
#include "core/world/watch_filter.h"

#include <varve/observer.h>

enum {
    VARVE_ALL_EVENTS = VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY,
    VARVE_DEATH_EVENTS = VARVE_ON_REMOVE | VARVE_ON_DESTROY, /* those that a death raises */
};

typedef struct varve_observers {
    varve_watch_filter filter;
    VARVE_VECTOR(uint32_t) events; /* by component id; at 0, those wanted of any component */
    /* The first observer installs these two. A destroy notice has id 0. */
    void (*dispatch)(varve_world *world, uint32_t event, varve_entity entity, uint32_t id);
    void (*discard)(varve_world *world);
    varve_callback_list list;
} varve_observers;

/* Whether any observer wants one of these events for a component. */
static inline bool varve_observers_want(const varve_observers *observers, uint32_t events, uint32_t id) {
    return varve_filter_has_component(&observers->filter, id) &&
           ((observers->events.items[0] | (id < observers->events.count ? observers->events.items[id] : 0)) &
            events);
}

/* Tells of an add, set or remove, in the middle of a structural call. */
void varve_notify(varve_world *world, uint32_t event, varve_entity entity, uint32_t id);

/* Sends the destroy notice of a live entity. varve_death_announce calls this, and sends the rest. */
void varve_notify_destroy(varve_world *world, varve_entity entity);

/* Adds an observer whose desc has been checked. The id is 0 after reporting. */
varve_observer varve_observers_add(varve_world *world, const varve_observer_desc *desc);
void varve_observers_end(varve_world *world, varve_observer observer);

/* Ends the observers of one component. */
void varve_observers_forget(varve_world *world, varve_component component);

/* Ends the observers that have this `user`, in time linear in the number of all. */
void varve_observers_end_all_of(varve_world *world, const void *user);

/* Replaces the observers of a module's old build by those of its new one. */
void varve_observers_hand_over(varve_world *world, varve_build_pair builds);

#endif
