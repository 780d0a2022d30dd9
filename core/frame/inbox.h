/* A system's inboxes: one for each type of event that it receives. The simulation's systems read the queues
 * themselves (readers.h), and local systems read through journals (journal.h). */
#ifndef VARVE_CORE_FRAME_INBOX_H
#define VARVE_CORE_FRAME_INBOX_H

#include "core/frame/journal.h"

typedef struct varve_system varve_system;

typedef struct varve_inbox {
    varve_unread unread;    /* in the current turn, if there is no journal */
    varve_journal *journal; /* NULL unless the system is local and its events can be copied */
} varve_inbox;

/* Registers the queues and makes the journals; false after reporting. Destroy them even then. */
bool varve_inboxes_create(varve_system *system);
void varve_inboxes_destroy(varve_system *system);

void varve_inboxes_visit_journals(varve_system *system, void (*visit)(varve_journal *journal));

/* Passes on what a system has read to a successor of the same name, which may be NULL, and forgets the rest.
 */
void varve_inboxes_hand_over(varve_system *system, varve_system *successor);

/* Makes the system's queues and cursors if need be, and updates its journals; false after reporting. */
bool varve_inboxes_update(varve_system *system, varve_journal_time now);

/* Call this before queues age with no step of the simulation: all, or those of local types. It gives the
 * system a cursor in each of them, and updates its journals. It makes no queue. False after reporting. */
bool varve_inboxes_hold(varve_system *system, varve_journal_time now, bool only_local);

/* A turn opens the inboxes, which may fail, and then notes that it has read them. Close them even after a
 * failure. */
bool varve_inboxes_open(varve_system *system, varve_journal_time now);
void varve_inboxes_mark_read(varve_system *system);
void varve_inboxes_close(varve_system *system);

/* Notes a turn that the system's condition or switch declined; false after reporting. */
bool varve_inboxes_decline(varve_system *system, bool is_fixed);

/* Notes a turn that was not declined, but in which the system's interval had not passed. */
void varve_inboxes_wait(varve_system *system, bool is_fixed);

/* How many events were waiting for the system at the last update. */
uint64_t varve_inboxes_backlog(const varve_system *system);

/* The events of the current turn. */
varve_events varve_inbox_received(const varve_system *system, size_t place);
varve_events varve_inbox_withdrawn(const varve_system *system, size_t place);

#endif
