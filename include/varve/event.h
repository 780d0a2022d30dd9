/* Events: values that are sent once and that each reader sees once.
 *
 * An event type is any component type, a struct or a tag, with a name of up to 200 bytes. Its
 * queue is the resource "varve.Events.<name>", so pending events are in snapshots and checksums, and in files
 * if the type has fields. The queue takes the type's flags. Systems use varve_context_send and
 * varve_context_receive. */
#ifndef VARVE_EVENT_H
#define VARVE_EVENT_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

/** An array of events, in the order sent. It is valid until another event of the type is sent, the frame
 * ends, or the world is cleared, restored, swapped or loaded into. */
typedef struct varve_events {
    const void *items;
    size_t count;
    uint64_t missed; /**< how many were dropped before this reader could read them */
} varve_events;

/** Creates an event type's queue, if it has none. The first send does this too, except from inside an
 * observer. A world also needs the queue before it can restore or load another world's events. Until it
 * has had an event, a queue does not change the checksum. Structural. */
VARVE_API varve_status varve_events_open(varve_world *world, varve_component type);

/** Destroys an event type's queue, with its events and the systems' cursors, and unregisters the queue's
 * type. Call this before registering the event type again with another layout. It also succeeds if there is
 * no queue. Structural. */
VARVE_API varve_status varve_events_close(varve_world *world, varve_component type);

/** Whether an event type has a queue. Asking does not create one. */
VARVE_API bool varve_events_exist(const varve_world *world, varve_component type);

/** Appends a copy of an event to its type's queue. An observer may call this once the queue exists; a
 * parallel system gets VARVE_ERR_BUSY. VARVE_ERR_ARGUMENT if an entity field holds a placeholder. */
VARVE_API varve_status varve_events_send(varve_world *world, varve_component type, const void *event);

/** Returns the events after a reader's cursor, and moves the cursor past them. A cursor starts at 0, and
 * counts the events that it has passed. Keep it in a component or resource, so that it rolls back with the
 * queue. Otherwise set it to 0 whenever varve_world_epoch changes. A NULL cursor gives all pending events. */
VARVE_API varve_events varve_events_read(const varve_world *world, varve_component type, uint64_t *cursor);

/** Ends a frame for every queue: drops the events that were already pending at the previous call, but for
 * those that a system has still to read. A step does this, so call it only from a loop of your own.
 * Structural. */
VARVE_API varve_status varve_events_advance(varve_world *world);

VARVE_END_DECLARATIONS

#endif
