/* The type of an event's queue. It is derived from the event's type, and found by name.
 *
 * The queue of a plain event is an ordinary type with two lists. That of an event with hooks has hooks too,
 * and adapters on both lists, so that snapshots, diffs and files reach the events only through the event's
 * own hooks. Their `user` is a record of the event's type, which each record of the queue's type owns: see
 * type.h. */
#ifndef VARVE_CORE_FRAME_QUEUE_TYPE_H
#define VARVE_CORE_FRAME_QUEUE_TYPE_H

#include "core/frame/event_list.h"
#include "core/frame/state.h"

typedef struct varve_queue {
    varve_list readers; /* of varve_reader: see state.h and readers.h */
    varve_list events;  /* of varve_event_size bytes each */
    uint64_t dropped;   /* how many have been dropped, which is the number of the first in the list */
    uint64_t aged;      /* how many at the front were already pending at the last frame boundary */
} varve_queue;

typedef struct varve_reader {
    varve_short_name system;
    uint64_t cursor;
} varve_reader;

enum {
    VARVE_QUEUE_EVENTS_FIELD = 1
};

/* The type of this event's queue, or NULL. */
const varve_type *varve_queue_type(const varve_world *world, varve_component event);

/* The type that has the name of this event's queue, whatever its layout, or the null one. */
varve_component varve_queue_by_name(const varve_world *world, const varve_type *event);

/* Checks an event's type, and returns its queue's type, registering that if need be. NULL after reporting. */
const varve_type *varve_queue_register(varve_world *world, varve_component event);

/* Checks an event's type, and makes a record for its queue without registering it. */
varve_status varve_queue_create_type(varve_memory *memory, const varve_type *event, uint32_t id,
                                     varve_type **created);

/* Whether a type is laid out as some event's queue. */
bool varve_type_is_queue(const varve_type *type);

/* The bytes that one event takes in a queue of this type. */
static inline size_t varve_queue_event_size(const varve_type *queue) {
    return queue->event ? varve_event_size(queue->event)
                        : queue->desc.fields[VARVE_QUEUE_EVENTS_FIELD].item_size;
}

#endif
