/* An undo stack has two tracks of steps: the editor's, and one that lasts from the start of play to its stop.
 * Every call works on the track in use. A track is a ring of states: step N leads from entry N to entry N +
 * 1, which has its label.
 *
 * In play, running a frame is no edit. The current state moves on with each recorded frame, so that the next
 * step starts from there. The frame waits in `latest` until the ring is next needed, which spares a running
 * game the work of weighing it. */
#ifndef VARVE_SERIALIZE_TIMELINE_UNDO_H
#define VARVE_SERIALIZE_TIMELINE_UNDO_H

#include "serialize/timeline/ring.h"
#include "serialize/timeline/session.h"

typedef struct varve_undo_track {
    varve_ring ring; /* only that of play may be empty: its first state is then `latest` */
    size_t current;  /* the entry that the world was last brought to, or saved as */
    /* Of the world just after that, including any changes by observers. 0 stands for the state's own. */
    uint64_t checksum;
} varve_undo_track;

struct varve_undo_stack {
    varve_undo_track editor, play;
    uint64_t last_id;

    varve_session_follower follower;
    uint64_t first_play_id; /* 0 outside play */
    varve_snapshot *latest; /* takes the place of play's current entry, which is its newest; or NULL */
    uint64_t latest_frame;
};

static inline varve_undo_track *varve_undo_track_of(const varve_undo_stack *stack) {
    return (varve_undo_track *)(stack->first_play_id ? &stack->play : &stack->editor);
}

static inline varve_world *varve_undo_world(const varve_undo_stack *stack) {
    return stack->editor.ring.store->world;
}

/* ---- undo_play.c ---- */

/* Has a new stack follow its world's play sessions, and the present one. False after reporting. */
bool varve_undo_follow_play(varve_undo_stack *stack);
void varve_undo_leave_play(varve_undo_stack *stack);

/* Puts the current state in its track's ring, if it is not there yet. No caller can tell the difference. */
varve_status varve_undo_file_latest(varve_undo_stack *stack);

#endif
