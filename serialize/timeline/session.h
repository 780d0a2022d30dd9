/* A play session: a snapshot of the edited world and a history of the frames since, kept with the world from
 * start to stop. Neither is part of the world's contents, so a restore does not affect them.
 *
 * Play mode drives it, and undo stacks follow it. Neither calls the other, so a program links only the one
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

/* Says that the world has been restored to a state from this frame, by other means than a rewind. */
void varve_session_move_to(varve_session *session, uint64_t frame);

/* ---- Followers ---- */

typedef enum varve_session_event {
    VARVE_SESSION_STARTED,
    VARVE_SESSION_RAN,     /* a frame has run */
    VARVE_SESSION_SOUGHT,  /* a recorded frame has been restored */
    VARVE_SESSION_STOPPED, /* also sent when the world ends, in play or not */
} varve_session_event;

typedef struct varve_session_follower varve_session_follower;

struct varve_session_follower {
    varve_attachment attachment;
    /* False after reporting, which only a start may be. */
    bool (*tell)(varve_session_follower *follower, varve_session_event event);
};

/* Has a follower told of the world's sessions, until its attachment is removed or the world ends. */
void varve_session_follow(varve_world *world, varve_session_follower *follower);

/* Tells every follower. False if any was. */
bool varve_session_tell(varve_world *world, varve_session_event event);

#endif
