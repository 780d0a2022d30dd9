/* Scene events: values handed at once to the behaviours of an entity, its ancestors or its descendants. */
#ifndef VARVE_SCENE_EVENT_H
#define VARVE_SCENE_EVENT_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** How deeply receivers may nest further sends. A send past this depth fails with VARVE_ERR_LIMIT. */
#define VARVE_MAX_SCENE_EVENT_DEPTH 64

typedef enum varve_route {
    VARVE_ROUTE_ENTITY = 0,
    VARVE_ROUTE_UP,   /**< the entity, then its ancestors as far as the scene's root */
    VARVE_ROUTE_DOWN, /**< the entity, then its descendants, depth first */
} varve_route;

typedef struct varve_scene_event {
    varve_component type; /**< any registered type */
    const void *value;    /**< copied, so it may point into the world; NULL is the initial value */
    varve_entity entity;
    varve_route route;
    varve_component component; /**< the only component that receives it; null is all */
} varve_scene_event;

/** Delivers an event to each entity on its route, before returning. For each of the entity's components that
 * is in the scene, it calls the `receive` hook, and then wakes the task if that is waiting for this event
 * type. Once a hook consumes the event, it goes to no further entity. The route is fixed when the call
 * begins, and entities that leave the scene meanwhile are skipped. VARVE_ERR_MISSING if the event is for one
 * component of one entity, and the entity lacks it. Hooks and observers may send; a parallel system gets
 * VARVE_ERR_BUSY. */
VARVE_API varve_status varve_scene_send(varve_world *world, const varve_scene_event *event,
                                        bool *consumed_or_null);

VARVE_END_DECLARATIONS

#endif
