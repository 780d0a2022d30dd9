/* Event queues. Each is a resource, whose type is derived from the event's type and found by name. Nothing
 * else is stored, so nothing needs updating when a world is cleared, restored, swapped or made `like`
 * another.
 *
 * Events are numbered from 0 as they are sent, and a cursor is the number of the next one to read. */
#ifndef VARVE_CORE_FRAME_EVENTS_H
#define VARVE_CORE_FRAME_EVENTS_H

#include "core/frame/queue_type.h"

/* Appends the events of a list, all or none, and leaves it empty either way. */
varve_status varve_queue_take(varve_world *world, varve_component event, const varve_type *type,
                              varve_list *events);

/* Refuses a move-only event that the world already owns. */
varve_status varve_event_check_movable(const varve_world *world, varve_host *host, const varve_type *type,
                                       const void *event);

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

/* How a world's systems keep the events that they have yet to read. */
typedef struct varve_queue_hooks {
    varve_status (*before_advance)(varve_world *world); /* in varve_events_advance */
    void (*closed)(varve_world *world, varve_component event);
    /* The number of the first event to keep, which is no more than varve_queue_aged_end. */
    uint64_t (*first_wanted)(const varve_world *world, const varve_type *type, const varve_queue *queue);
} varve_queue_hooks;

/* False after reporting. */
bool varve_queues_set_hooks(varve_world *world, const varve_queue_hooks *hooks);

/* Ends a frame for every queue, or for those of local types. */
void varve_queues_age(varve_world *world, bool only_local);

#endif
