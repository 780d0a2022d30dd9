/* How an undo stack follows play mode. */
#include "serialize/timeline/undo.h"

static void set_latest(varve_undo_stack *stack, varve_snapshot *snapshot, uint64_t frame) {
    varve_snapshot_destroy(stack->latest);
    stack->latest = snapshot;
    stack->latest_frame = frame;
}

/* Moves the current state on to the present frame, and drops the steps that could be redone. A frame that is
 * not recorded stays an uncommitted edit. */
static void reach_frame(varve_undo_stack *stack, const varve_session *session) {
    const varve_snapshot *frame = varve_session_frame(session);
    if (frame) {
        set_latest(stack, varve_snapshot_retain(frame), session->frame);
        varve_ring_truncate(&stack->play.ring, stack->play.current + 1);
        stack->play.checksum = 0;
    }
}

/* A frame is recorded before the edits that are made at it, so a rewind takes those away too. */
static void forget_steps_from(varve_undo_track *play, uint64_t frame) {
    while (play->current > 0 && varve_ring_at(&play->ring, play->current - 1)->frame >= frame) {
        play->current--;
    }
}

static bool start_from_the_world(varve_undo_stack *stack) {
    varve_world *world = varve_undo_world(stack);
    set_latest(stack, varve_snapshot_take(world, 0), varve_session_of(world)->frame);
    return stack->latest != NULL;
}

static void end_play_track(varve_undo_stack *stack) {
    set_latest(stack, NULL, 0);
    varve_ring_discard(&stack->play.ring);
    stack->play.current = 0;
    stack->play.checksum = stack->first_play_id = 0;
}

static bool tell(varve_session_follower *follower, varve_session_event event) {
    varve_undo_stack *stack = (void *)((char *)follower - offsetof(varve_undo_stack, follower));
    if (event == VARVE_SESSION_STOPPED) {
        end_play_track(stack);
        return true;
    }
    const varve_session *session = varve_session_of(varve_undo_world(stack));
    if (event == VARVE_SESSION_STARTED) {
        stack->first_play_id = ++stack->last_id;
    } else if (event == VARVE_SESSION_SOUGHT) {
        forget_steps_from(&stack->play, session->frame);
    }
    reach_frame(stack, session);
    return event != VARVE_SESSION_STARTED || stack->latest || start_from_the_world(stack);
}

bool varve_undo_follow_play(varve_undo_stack *stack) {
    varve_world *world = varve_undo_world(stack);
    stack->follower.tell = tell;
    varve_session_follow(world, &stack->follower);
    if (!varve_session_of(world)) {
        return true;
    }
    stack->first_play_id = ++stack->last_id;
    return start_from_the_world(stack);
}

void varve_undo_leave_play(varve_undo_stack *stack) {
    end_play_track(stack);
    if (stack->follower.tell && varve_undo_world(stack)) {
        varve_world_remove_attachment(varve_undo_world(stack), &stack->follower.attachment);
    }
}

varve_status varve_undo_file_latest(varve_undo_stack *stack) {
    varve_ring *ring = &stack->play.ring;
    /* If memory ran out at the start, the first state is still to be taken. */
    if (stack->first_play_id && ring->count == 0 && !stack->latest && !start_from_the_world(stack)) {
        return varve_last_error(varve_undo_world(stack))->status;
    }
    if (!stack->latest) {
        return VARVE_OK;
    }
    if (ring->count > 0) {
        assert(stack->play.current == ring->count - 1);
        varve_ring_replace_newest(ring, stack->latest);
    } else if (varve_ring_push_saved(ring, 0, stack->first_play_id, stack->latest) != VARVE_OK) {
        return VARVE_ERR_MEMORY;
    }
    varve_ring_at(ring, ring->count - 1)->frame = stack->latest_frame;
    set_latest(stack, NULL, 0);
    return VARVE_OK;
}
