/* A play session: a snapshot of the edited world and a history of the frames since, kept with the world from
 * start to stop. Neither is part of the world's contents, so a restore does not affect them.
 *
 * Play mode drives it, and undo stacks listen to it. Neither calls the other, so a program links only the one
 * that it uses. */
#ifndef VARVE_SERIALIZE_TIMELINE_SESSION_H
#define VARVE_SERIALIZE_TIMELINE_SESSION_H

#include "core/world/world.h"

typedef struct varve_session {
    varve_attachment attachment;
    varve_play_mode mode;
    uint64_t frame;
    varve_snapshot *edited;
    varve_history *history; /* or NULL */
    uint64_t record_nanoseconds;
    uint32_t restore_flags;
} varve_session;

/* Attaches a session of all zeros; NULL after reporting. */
varve_session *varve_session_open(varve_world *world);
void varve_session_close(varve_world *world, varve_session *session);

/* NULL outside play. The world may be NULL. */
varve_session *varve_session_of(const varve_world *world);

/* The snapshot of the present frame, or NULL if that is not recorded. */
const varve_snapshot *varve_session_frame(const varve_session *session);

/* Says that an undo stack has restored a snapshot from this frame. If the history lacks the frame, the
 * snapshot is recorded as it. VARVE_ERR_PARTIAL if there is no memory for that. */
varve_status varve_session_move_to(varve_world *world, uint64_t frame, const varve_snapshot *snapshot);

/* ---- Listeners ---- */

typedef enum varve_session_event {
    VARVE_SESSION_STARTED,
    VARVE_SESSION_WILL_RUN, /* a frame is about to run, though it may still be refused */
    VARVE_SESSION_RAN,      /* a frame has run */
    VARVE_SESSION_SOUGHT,   /* a recorded frame has been restored */
    VARVE_SESSION_STOPPED,  /* also sent when the world ends, in play or not */
} varve_session_event;

typedef struct varve_session_listener varve_session_listener;

struct varve_session_listener {
    varve_attachment attachment;
    /* Returns false after reporting an error. Only VARVE_SESSION_STARTED may fail. */
    bool (*on_event)(varve_session_listener *listener, varve_session_event event);
};

/* Sends a listener the events of the world's sessions, until its attachment is removed or the world ends. */
void varve_session_listen(varve_world *world, varve_session_listener *listener);

/* Sends an event to every listener. False if any of them failed. */
bool varve_session_notify(varve_world *world, varve_session_event event);

#endif
