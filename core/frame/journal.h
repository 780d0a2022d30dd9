/* A journal is one local system's record of one type of event. It is outside the world's state, so it
 * outlasts a rollback, and can tell a replayed event from a new one.
 *
 * It copies events out of their queue whenever it is brought up to date, and notes the simulation's frame of
 * each. Its entries are in two lists:
 *
 *     live      The events of the present timeline, in the order sent. An entry stays after it is delivered,
 *               for as long as a rollback can reach its frame.
 *     undone    Those of frames that a rollback took back. An equal event in the replay of its frame moves an
 *               entry to `live` again. One that is left after that replay is withdrawn, and stays until the
 *               system has been told, since another rollback may yet bring it back.
 *
 * Each list has room for the entries of both, so following a rollback needs no memory. */
#ifndef VARVE_CORE_FRAME_JOURNAL_H
#define VARVE_CORE_FRAME_JOURNAL_H

#include "core/frame/readers.h"

/* What the system has had of an event. Among equal events, a replay claims them in this order. */
typedef enum varve_delivery {
    VARVE_DELIVERED,
    VARVE_PASSED_OVER, /* the system was declining its turns */
    VARVE_UNDELIVERED,
} varve_delivery;

typedef struct varve_journal_entry {
    void *event; /* a block of its own, which never moves */
    uint64_t frame;
    uint64_t serial; /* orders entries as they were sent */
    uint64_t hash;   /* of the event, once it is undone */
    varve_delivery delivery;
    bool can_replay;   /* false if no step sent it, and no restore takes it back */
    bool is_withdrawn; /* in `undone` */
    bool is_claimed;   /* in `undone`: it is live again, and this is what it left behind */
} varve_journal_entry;

typedef VARVE_VECTOR(varve_journal_entry) varve_journal_entries;

typedef struct varve_journal {
    varve_world *world;
    varve_component event;
    const char *system;
    varve_type *type; /* its own copy of the record, so that it blocks no reload; NULL until an update */

    varve_journal_entries live;
    varve_journal_entries undone; /* by frame, then hash, then delivery */
    size_t first_undelivered;     /* none in `live` is before this */
    void *spare;                  /* blocks for events, in a list through their first bytes */
    uint64_t serial;
    uint64_t missed;
    bool was_declined;

    /* The world, at the last update. */
    uint64_t next;     /* the cursor, unless the type is local: then its queue has that */
    uint32_t queue_id; /* of the queue that the cursor is for */
    uint64_t epoch, rollback_count;
    uint64_t frame;
    uint64_t furthest_frame; /* that the simulation has reached, before any rollbacks */

    /* Copies for the system's turn: the events that it receives, and then those withdrawn. */
    char *mail;
    size_t mail_capacity, received_count, withdrawn_count;
    uint64_t mail_missed;
} varve_journal;

/* When a journal is brought up to date. */
typedef struct varve_journal_time {
    uint64_t frame;        /* on the simulation's clock */
    uint32_t max_rollback; /* see varve_schedule_desc */
    bool ends_step;        /* what is new was sent in that frame, and not since it ended */
} varve_journal_time;

/* Follows any restore since the last update, and takes the queue's new events. Call it before and after each
 * of the simulation's steps, and before queues age. False after reporting; the next update then takes what is
 * left. */
bool varve_journal_update(varve_journal *journal, varve_journal_time now);

/* Call this when the queue has aged with no step. No replay can then be told from new events. */
void varve_journal_close_frame(varve_journal *journal);

/* Notes a declined turn. From the second in a row, it passes over all that is undelivered. */
void varve_journal_decline(varve_journal *journal);

/* Copies what the system has yet to get into the mail; false after reporting. */
bool varve_journal_fill_mail(varve_journal *journal);

/* Notes that the system gets the mail. It cannot fail. */
void varve_journal_deliver(varve_journal *journal);

varve_events varve_journal_received(const varve_journal *journal);
varve_events varve_journal_withdrawn(const varve_journal *journal);

void varve_journal_empty_mail(varve_journal *journal);

/* Call this when a hot reload has replaced types, while the old code is still there. The copies stay if their
 * layout has. */
void varve_journal_reload(varve_journal *journal);

/* Frees the memory that no entry needs. */
void varve_journal_compact(varve_journal *journal);

/* Destroys all copies, and lets go of their type. Undelivered events count as missed. The journal can go on.
 */
void varve_journal_discard(varve_journal *journal);

#endif
