/* How an undo stack keeps up with play mode. */
#include "serialize/timeline/undo.h"

void varve_undo_drop_latest(varve_undo_stack *stack) {
    varve_snapshot_destroy(stack->latest.snapshot);
    stack->latest = (varve_ring_entry){0};
}

static void keep_steps(varve_undo_track *play, size_t count) {
    varve_ring_truncate(&play->ring, 2 * count);
    play->current = count > 0 ? 2 * count - 1 : 0;
}

/* Makes a snapshot of the present frame the current state, and takes ownership of it. */
static void set_latest(varve_undo_stack *stack, varve_snapshot *snapshot) {
    const uint64_t id = stack->latest.number ? stack->latest.number : ++stack->last_id;
    varve_undo_drop_latest(stack);
    stack->latest = (varve_ring_entry){
        .number = id, .frame = varve_session_of(varve_undo_world(stack))->frame, .snapshot = snapshot};
    varve_undo_mark_clean(stack);
}

varve_status varve_undo_restart_play(varve_undo_stack *stack) {
    varve_snapshot *snapshot = varve_snapshot_take(varve_undo_world(stack), 0);
    if (!snapshot) {
        return varve_last_error(varve_undo_world(stack))->status;
    }
    keep_steps(&stack->play, 0);
    set_latest(stack, snapshot);
    return VARVE_OK;
}

varve_status varve_undo_ensure_state(varve_undo_stack *stack) {
    return varve_undo_current_entry(stack)->snapshot ? VARVE_OK : varve_undo_restart_play(stack);
}

/* ---- Frames ---- */

/* Moves the current state on to the present frame, and drops the steps that could be redone. A frame that is
 * not recorded stays an uncommitted edit. */
static void reach_frame(varve_undo_stack *stack, const varve_session *session) {
    const varve_snapshot *frame = varve_session_frame(session);
    if (frame) {
        keep_steps(&stack->play, varve_undo_done_count(&stack->play));
        set_latest(stack, varve_snapshot_retain(frame));
    }
}

/* A frame is recorded before the edits that are made at it, so a rewind takes those away too. The exception
 * is a frame that an undo or a redo recorded: it is a step's own snapshot, with that step's edits in it. */
static void rewind_steps(varve_undo_track *play, const varve_session *session) {
    const varve_snapshot *frame = varve_session_frame(session);
    assert(frame);
    size_t count = varve_undo_done_count(play);
    while (count > 0 && varve_ring_at(&play->ring, 2 * count - 2)->frame >= session->frame &&
           varve_ring_at(&play->ring, 2 * count - 1)->snapshot != frame) {
        count--;
    }
    keep_steps(play, count);
    /* A step that spans frames, such as a drag, now ends at this one. */
    if (count > 0 && varve_ring_at(&play->ring, play->current)->frame >= session->frame) {
        varve_ring_replace_newest(&play->ring, frame);
        varve_ring_at(&play->ring, play->current)->frame = session->frame;
    }
}

static void after_frame(varve_undo_stack *stack, const varve_session *session) {
    stack->has_run_on_edits = stack->frame_has_edits;
    if (!stack->has_run_on_edits) {
        reach_frame(stack, session);
    }
}

static void after_seek(varve_undo_stack *stack, const varve_session *session) {
    /* The frames since an uncommitted edit contain it, so it is still uncommitted. */
    if (stack->has_run_on_edits && session->frame > varve_undo_current_entry(stack)->frame) {
        return;
    }
    rewind_steps(&stack->play, session);
    reach_frame(stack, session);
}

/* ---- Sessions ---- */

static void begin_play_track(varve_undo_stack *stack) {
    stack->is_in_play = true;
    stack->latest.number = ++stack->last_id;
}

static void end_play_track(varve_undo_stack *stack) {
    varve_undo_drop_latest(stack);
    varve_ring_discard(&stack->play.ring);
    stack->play.current = 0;
    varve_undo_forget_clean(&stack->play);
    stack->is_in_play = stack->has_run_on_edits = false;
}

static bool on_event(varve_session_listener *listener, varve_session_event event) {
    varve_undo_stack *stack = (void *)((char *)listener - offsetof(varve_undo_stack, listener));
    if (event == VARVE_SESSION_STOPPED) {
        /* What the stop has written is no edit. Its restore has moved the tick on. */
        const varve_world *world = varve_undo_world(stack);
        stack->editor.clean_tick = world ? world->storage.head.tick - 1 : 0;
        end_play_track(stack);
        return true;
    }
    const varve_session *session = varve_session_of(varve_undo_world(stack));
    if (event == VARVE_SESSION_STARTED) {
        stack->editor.has_hidden_edits = varve_undo_has_hidden_edits(stack);
        begin_play_track(stack);
        reach_frame(stack, session);
        return varve_undo_ensure_state(stack) == VARVE_OK;
    }
    if (event == VARVE_SESSION_WILL_RUN) {
        stack->frame_has_edits = stack->has_run_on_edits || (session->history && varve_undo_has_edits(stack));
    } else if (event == VARVE_SESSION_RAN) {
        after_frame(stack, session);
    } else {
        after_seek(stack, session);
    }
    return true;
}

bool varve_undo_join_play(varve_undo_stack *stack) {
    varve_world *world = varve_undo_world(stack);
    stack->listener.on_event = on_event;
    varve_session_listen(world, &stack->listener);
    if (varve_session_of(world)) {
        begin_play_track(stack);
    }
    return varve_undo_ensure_state(stack) == VARVE_OK;
}

void varve_undo_leave_play(varve_undo_stack *stack) {
    end_play_track(stack);
    if (stack->listener.on_event && varve_undo_world(stack)) {
        varve_world_remove_attachment(varve_undo_world(stack), &stack->listener.attachment);
    }
}
