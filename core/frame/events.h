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
    varve_list readers; /* of varve_reader: see state.h and readers.h */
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

/* The cursor that is past the events which were pending at the last frame boundary. */
static inline uint64_t varve_queue_aged_end(const varve_queue *queue) {
    return queue ? queue->dropped + VARVE_MIN(queue->aged, queue->events.count) : 0;
}

/* Copies one event of varve_event_size bytes to uninitialised memory; false after reporting. */
bool varve_event_copy(varve_host *host, const varve_type *type, void *to, const void *from);

bool varve_event_equal(varve_host *host, const varve_type *type, const void *event, const void *other);

/* How a world's systems keep the events that they have yet to read. */
typedef struct varve_queue_hooks {
    varve_status (*before_advance)(varve_world *world); /* in varve_events_advance */
    /* The number of the first event to keep, which is no more than varve_queue_aged_end. */
    uint64_t (*first_wanted)(const varve_world *world, const varve_type *type, const varve_queue *queue);
} varve_queue_hooks;

/* False after reporting. */
bool varve_queues_set_hooks(varve_world *world, const varve_queue_hooks *hooks);

/* Ends a frame for every queue, or for those of local types. */
void varve_queues_age(varve_world *world, bool only_local);

#endif
