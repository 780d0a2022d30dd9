/* Events: values that are sent once and that each reader sees once.
 *
 * An event type is a component type without hooks: a struct or a tag, with a name of up to 200 bytes. Its
 * queue is the resource "varve.Events.<name>", so pending events are in snapshots and checksums, and in files
 * if the type has fields. The queue takes the type's flags. Systems use varve_context_send and
 * varve_context_receive. */
#ifndef VARVE_EVENT_H
#define VARVE_EVENT_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** Events in the order sent. They last until the next one of their type is sent, the frame ends, or the
 * world is cleared, restored, swapped or loaded into. */
typedef struct varve_events {
    const void *items;
    size_t count;
    uint64_t missed; /**< how many were dropped before this reader came to them */
} varve_events;

/** Makes the type's queue if there is none. Sending does that too, but an observer cannot, and a world needs
 * the queue's type before it can restore or load another's events. Structural. */
VARVE_API varve_status varve_events_open(varve_world *world, varve_component type);

/** Drops the type's queue, with its events and its systems' cursors, and unregisters the queue's type. Do
 * this before the event type is registered again with another layout. No queue is fine. Structural. */
VARVE_API varve_status varve_events_close(varve_world *world, varve_component type);

/** Whether the type has a queue. It makes none. */
VARVE_API bool varve_events_exist(const varve_world *world, varve_component type);

/** Appends a copy of an event. An observer may, once the queue exists; a parallel system gets
 * VARVE_ERR_BUSY. A placeholder in an entity field is VARVE_ERR_ARGUMENT. */
VARVE_API varve_status varve_events_send(varve_world *world, varve_component type, const void *event);

/** The events that a reader has not seen, and moves its cursor past them. A cursor counts the events before
 * it and starts at 0. Keep it in a component or resource, and it rolls back with the queue; any other should
 * be set to 0 when the epoch moves. With a NULL cursor, all pending events. */
VARVE_API varve_events varve_events_read(const varve_world *world, varve_component type, uint64_t *cursor);

/** Marks a frame boundary, which drops the events that have seen one before. varve_step ends with this, so
 * call it only from a loop of your own. Structural. */
VARVE_API varve_status varve_events_advance(varve_world *world);

VARVE_END_DECLARATIONS

#endif
