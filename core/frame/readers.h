/* The systems' cursors in event queues, and which events they keep from being dropped.
 *
 * A system has a cursor in a queue's `readers` from its first turn or the queue's first aging, once the queue
 * has had an event. While its turns are declined, by its condition or its switch, a second entry of the same
 * name follows that one: where it will resume.
 *
 * | Reader                      | Keeps the events from                                                    |
 * | Running, or waiting to      | its cursor                                                               |
 * | Done, or not in this world  | nowhere                                                                  |
 * | Declined                    | nowhere, so it resumes with whatever is still pending                    |
 * | Declined, in a fixed step   | its last turn, so what it resumes with does not depend on the frame rate |
 *
 * A local system has a cursor only in the queue of a local type. See also journal.h. */
#ifndef VARVE_CORE_FRAME_READERS_H
#define VARVE_CORE_FRAME_READERS_H

#include "core/frame/events.h"

/* The events that a reader has yet to read. */
typedef struct varve_unread {
    const varve_type *queue;
    uint64_t cursor;
    uint64_t from; /* past the cursor if declined turns passed over some */
    uint64_t to;
} varve_unread;

/* Finds what a system has yet to read, and makes the queue and its cursor if need be. A new reader starts at
 * the oldest pending event, and has missed none. False after reporting. */
bool varve_reader_open(varve_world *world, varve_component event, const char *system, varve_unread *unread);

/* Moves the cursor past what varve_reader_open has just found. It cannot fail. */
void varve_reader_advance(varve_world *world, const char *system, const varve_unread *unread);

/* Notes a declined turn; false after reporting. */
bool varve_reader_decline(varve_world *world, varve_component event, const char *system, bool is_fixed);

/* Notes that a system outside the fixed step keeps its events again, though it does not run yet. */
void varve_reader_resume(varve_world *world, varve_component event, const char *system);

/* Removes a system's entries from a queue, whose type may be NULL. */
void varve_reader_erase(varve_world *world, const varve_type *queue_type, const char *system);

/* The entry that says where a reader resumes, or NULL if its latest turn was not declined. */
const varve_reader *varve_reader_pause(const varve_queue *queue, const varve_reader *reader);

#endif
