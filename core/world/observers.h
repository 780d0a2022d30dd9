/* A world's observers: a callback list with a channel for each event, whose subjects are component ids. Each
 * component also has a mask of the events that any observer wants of it, so a notice that nobody wants costs
 * one test. An observer of a query is in the list too, on no channel: its matcher says when it is due.
 *
 * notify.c decides whether a notice is wanted. The rest is in observers.c, which a program links only if it
 * has observers. */
#ifndef VARVE_CORE_WORLD_OBSERVERS_H
#define VARVE_CORE_WORLD_OBSERVERS_H

#include "core/world/matchers.h"
#include "core/world/watch_filter.h"

#include <varve/observer.h>

/* What observers want of a component, beside the events on the list's channels. */
enum {
    VARVE_MATCHES_PRESENCE = 1 << 0, /* gaining or losing it may make an entity enter or leave a query */
    VARVE_MATCHES_LIFE = 1 << 1,     /* so may being born or dying with it */
    VARVE_MATCHES_SWITCH = 1 << 2,   /* so may toggling it */
    VARVE_MATCHES_VALUE = 1 << 3,    /* an observer of a query hears when it is set */
    VARVE_WANTS_OLD_VALUE = 1 << 4,
    VARVE_MATCHES_ANYTHING =
        VARVE_MATCHES_PRESENCE | VARVE_MATCHES_LIFE | VARVE_MATCHES_SWITCH | VARVE_MATCHES_VALUE,
};

enum {
    VARVE_CHANNEL_EVENTS =
        VARVE_ON_ADD | VARVE_ON_SET | VARVE_ON_REMOVE | VARVE_ON_DESTROY | VARVE_ON_REPARENT,
    /* All that keeps a change from its short path. */
    VARVE_BIRTH_EVENTS = VARVE_ON_ADD | VARVE_MATCHES_LIFE,
    VARVE_GAIN_EVENTS = VARVE_ON_ADD | VARVE_MATCHES_PRESENCE,
    VARVE_SET_EVENTS = VARVE_ON_SET | VARVE_MATCHES_VALUE,
    VARVE_LOSS_EVENTS = VARVE_ON_REMOVE | VARVE_MATCHES_PRESENCE,
    VARVE_DEATH_EVENTS = VARVE_ON_REMOVE | VARVE_ON_DESTROY | VARVE_MATCHES_LIFE,
};

typedef struct varve_observers {
    varve_watch_filter filter;
    VARVE_VECTOR(uint32_t) events; /* by component id; at 0, those wanted of any component */
    /* The first observer installs these two. A destroy notice has id 0. */
    void (*dispatch)(varve_world *world, uint32_t event, varve_entity entity, uint32_t id);
    void (*discard)(varve_world *world);
    varve_callback_list list;
    bool holds_back_local; /* a restore is about to park the local values of the dying, so those have no
                              notices */
    uint32_t any_events;   /* those that any observer wants; like the filter, it may lag when one ends */

    /* Each is NULL until an observer needs it. */
    const varve_transition_hooks *transitions;
    varve_matchers *matchers;
    struct varve_old_value_record *old_values; /* of the call under way */
    varve_map old_value_map;                   /* the same, by component and slot */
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

/* Tells observers of queries that an entity is new (VARVE_ON_ENTER), or about to die (VARVE_ON_LEAVE). */
void varve_notify_life(varve_world *world, uint32_t event, varve_entity entity);

/* ---- observers.c ---- */

/* Calls the observers that have been gathered. It fills in the notice's world, buffer and old value. */
void varve_observers_call(varve_world *world, varve_notice notice);

/* Calls one observer alone, unless it has ended. */
void varve_observers_call_one(varve_world *world, varve_observer observer, varve_notice notice);
void varve_observers_tell_reparent(varve_world *world, varve_entity entity, varve_entity old_parent);

/* Installs `dispatch` and `discard`, before anything is allocated for observers. */
void varve_observers_open(varve_world *world);

/* Makes room for a component's mask; false after reporting. */
bool varve_observers_reserve_id(varve_world *world, size_t id);
void varve_observers_note_interest(varve_observers *observers, uint32_t id, uint32_t events);

/* Sends the destroy and remove notices that were held back for one local value. The entity may be dead. */
void varve_observers_tell_held_back(varve_world *world, varve_entity entity, uint32_t id);

/* Adds an observer whose desc has been checked. NULL after reporting. */
varve_callback *varve_observers_add(varve_world *world, const varve_observer_desc *desc);
void varve_observers_end(varve_world *world, varve_observer observer);

/* Ends the observers of one component, and of the queries that name it. */
void varve_observers_forget(varve_world *world, varve_component component);

/* Ends the observers that have this `user`, in time linear in the number of all. */
void varve_observers_end_all_of(varve_world *world, const void *user);

/* Replaces the observers of a module's old build by those of its new one. */
void varve_observers_hand_over(varve_world *world, varve_build_pair builds);

#endif
