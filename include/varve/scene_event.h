/* Scene events: values handed at once to the behaviours of an entity, its ancestors or its descendants. */
#ifndef VARVE_SCENE_EVENT_H
#define VARVE_SCENE_EVENT_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Receivers may send events in turn, this many times over. Past that, a send fails with VARVE_ERR_LIMIT. */
#define VARVE_MAX_SCENE_EVENT_DEPTH 64

typedef enum varve_route {
    VARVE_ROUTE_ENTITY = 0,
    VARVE_ROUTE_UP,   /**< the entity, then its ancestors as far as the scene's root */
    VARVE_ROUTE_DOWN, /**< the entity, then its descendants, depth first */
} varve_route;

typedef struct varve_scene_event {
    varve_component type; /**< any registered type */
    const void *value;    /**< NULL is the initial value; it stays the sender's, and may lie in the world */
    varve_entity entity;
    varve_route route;
    varve_component component; /**< only this one receives it; null is all */
} varve_scene_event;

/** Takes an event along its route. At each entity, every component that is in the scene has its `receive`
 * hook called, and then its task woken if that waits for the type. If one consumed the event, it reaches no
 * further entity. The route is fixed as the call begins, and what leaves the scene meanwhile is passed over.
 * VARVE_ERR_MISSING if it is for one component of one entity, which lacks it. Hooks and observers may send;
 * a parallel system gets VARVE_ERR_BUSY. */
VARVE_API varve_status varve_scene_send(varve_world *world, const varve_scene_event *event,
                                        bool *consumed_or_null);

VARVE_END_DECLARATIONS

#endif
