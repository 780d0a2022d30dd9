/* An undo stack has two tracks of steps: the editor's, and one that lasts from the start of play to its stop.
 * Every call works on the track in use. A track is a ring of states, in which a step leads from one entry to
 * the next, which has its label.
 *
 * The editor's steps share their entries: each starts where the last ended. Frames run between play's steps,
 * so each of those has two entries of its own. If no frame ran, a step's first entry repeats the id and the
 * snapshot of the entry before it.
 *
 * In play, running a frame is no edit. The current state moves on with each recorded frame, and stays outside
 * the ring until a step starts from it. It does not move while there are uncommitted edits. */
#ifndef VARVE_SERIALIZE_TIMELINE_UNDO_H
#define VARVE_SERIALIZE_TIMELINE_UNDO_H

#include "serialize/timeline/ring.h"
#include "serialize/timeline/session.h"

typedef struct varve_undo_track {
    varve_ring ring; /* only that of play may be empty */
    size_t stride;   /* entries from one step's start to the next's: 1, or 2 in play */
    size_t current;  /* the entry that the world was last brought to, or saved as */
    /* Of the world just after that, including any changes by observers. 0 stands for the state's own. */
    uint64_t checksum;
    /* The world at that time, if observers had made its partly declared values differ from the state's. */
    varve_snapshot *observed;
    varve_tick clean_tick; /* later writes may be hidden edits: see hidden_edits.h */
    bool has_hidden_edits; /* there were some when play started */
} varve_undo_track;

struct varve_undo_stack {
    varve_undo_track editor, play;
    uint64_t last_id;

    varve_session_listener listener;
    bool is_in_play;
    /* The current state, if its number is not 0. No step is undone then. It has no snapshot only if memory
     * ran out when play started. */
    varve_ring_entry latest;
    bool frame_has_edits;  /* the frame that is running began with uncommitted edits */
    bool has_run_on_edits; /* such a frame has run since the current state */
};

static inline varve_undo_track *varve_undo_track_of(const varve_undo_stack *stack) {
    return (varve_undo_track *)(stack->is_in_play ? &stack->play : &stack->editor);
}

static inline varve_world *varve_undo_world(const varve_undo_stack *stack) {
    return stack->editor.ring.store->world;
}

/* How many steps are not undone. */
static inline size_t varve_undo_done_count(const varve_undo_track *track) {
    return (track->current + track->stride - 1) / track->stride;
}

/* The entry of the current state, in a ring or not. */
static inline const varve_ring_entry *varve_undo_current_entry(const varve_undo_stack *stack) {
    const varve_undo_track *track = varve_undo_track_of(stack);
    return stack->latest.number ? &stack->latest : varve_ring_at(&track->ring, track->current);
}

/* Notes that the world is now at the current state, with no uncommitted edits. False after reporting, and
 * what observers have changed may then count as an edit. */
bool varve_undo_mark_clean(varve_undo_stack *stack);

/* Forgets what was noted, so that the world is compared with the track's state itself. */
void varve_undo_forget_clean(varve_undo_track *track);

/* Whether the track in use has uncommitted edits that the checksum does not show. */
bool varve_undo_has_hidden_edits(const varve_undo_stack *stack);

/* ---- undo_play.c ---- */

/* Has a new stack listen to its world's play sessions, and join the present one. False after reporting. */
bool varve_undo_join_play(varve_undo_stack *stack);
void varve_undo_leave_play(varve_undo_stack *stack);

/* Drops play's steps, and makes the world as it is the current state. If it fails, it drops nothing. */
varve_status varve_undo_restart_play(varve_undo_stack *stack);

/* Takes the first state of play, if memory ran out when play started. */
varve_status varve_undo_ensure_state(varve_undo_stack *stack);

/* Releases `latest`, once an entry of the ring has become the current state. */
void varve_undo_drop_latest(varve_undo_stack *stack);

#endif
