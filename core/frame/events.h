/* Event queues. Each is a resource, whose type is derived from the event's type and found by name. Nothing
 * else is stored, so nothing needs updating when a world is cleared, restored, swapped or made `like`
 * another.
 *
 * Events are numbered from 0 as they are sent, and a cursor is the number of the next one to read. */
#ifndef VARVE_CORE_FRAME_EVENTS_H
#define VARVE_CORE_FRAME_EVENTS_H

#include "core/frame/state.h"

#define VARVE_QUEUE_PREFIX "varve.Events."

typedef struct varve_queue {
    varve_list readers; /* of varve_reader, one for each system: see state.h */
    varve_list events;  /* an event that is a tag takes one zero byte */
    uint64_t dropped;   /* how many have been dropped, which is the number of the first in the list */
    uint64_t aged;      /* how many at the front were already pending at the last frame boundary */
} varve_queue;

typedef struct varve_reader {
    varve_short_name system;
    uint64_t cursor;
} varve_reader;

/* The bytes that one event takes in a queue. */
static inline size_t varve_event_size(const varve_type *event) {
    return VARVE_MAX(event->desc.size, 1);
}

/* The type of this event's queue, or NULL. */
const varve_type *varve_queue_type(const varve_world *world, varve_component event);

/* Checks an event's type, and returns its queue's type, registering that if need be. NULL after reporting. */
const varve_type *varve_queue_register(varve_world *world, varve_component event);

/* Checks an event's type, and makes a record for its queue without registering it. */
varve_status varve_queue_create_type(varve_memory *memory, const varve_type *event, uint32_t id,
                                     varve_type **created);

/* Appends copies of events of varve_event_size bytes, all or none. */
varve_status varve_queue_append(varve_world *world, varve_component event, const void *events, size_t count);

/* The pending events from one cursor up to another. */
varve_events varve_queue_range(const varve_world *world, const varve_type *queue_type, uint64_t from,
                               uint64_t to);

/* The cursor that is past all events. */
static inline uint64_t varve_queue_end(const varve_queue *queue) {
    return queue ? queue->dropped + queue->events.count : 0;
}

#endif
