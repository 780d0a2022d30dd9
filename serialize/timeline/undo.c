#include "serialize/timeline/undo.h"

static varve_status begin(const varve_undo_stack *stack, const char *action) {
    return varve_ring_begin(stack ? &stack->editor.ring : NULL, action);
}

static varve_host *host_of(const varve_undo_stack *stack) {
    return stack->editor.ring.store->memory.host;
}

/* Leaves out the id allocator's state, which undoing and stopping play both change. */
static uint64_t checksum_now(const varve_undo_stack *stack) {
    return varve_checksum(varve_undo_world(stack), VARVE_CHECKSUM_PRESENT);
}

static size_t step_count(const varve_undo_track *track) {
    return track->ring.count > 0 ? track->ring.count - 1 : 0;
}

/* ---- Making steps ---- */

/* Keeps the first `kept` states, and appends the world as it is. */
static varve_status save_state(varve_undo_stack *stack, size_t kept, const char *label) {
    if (!label) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_ARGUMENT, "an undo step's label is NULL");
    }
    varve_undo_track *track = varve_undo_track_of(stack);
    varve_status status = varve_undo_file_latest(stack);
    if (status != VARVE_OK ||
        (status = varve_ring_push(&track->ring, kept, stack->last_id + 1, label, 0)) != VARVE_OK) {
        return status;
    }
    varve_ring_trim(&track->ring);
    stack->last_id++;
    track->current = track->ring.count - 1;
    track->checksum = checksum_now(stack);
    if (track == &stack->play) {
        varve_ring_at(&track->ring, track->current)->frame = varve_session_of(varve_undo_world(stack))->frame;
    }
    return VARVE_OK;
}

/* Leaves the editor's track with one state: the world that the stop will bring back. */
static varve_status start_from_edited(varve_undo_stack *stack, const varve_session *session) {
    stack->editor.current = 0;
    stack->editor.checksum = 0;
    return varve_ring_push_saved(&stack->editor.ring, 0, ++stack->last_id, session->edited);
}

static void release_stack(varve_undo_stack *stack) {
    varve_undo_leave_play(stack);
    varve_ring_destroy(&stack->editor.ring, sizeof *stack);
}

varve_undo_stack *varve_undo_create(varve_world *world, const varve_undo_desc *desc) {
    varve_undo_stack *stack = NULL;
    if (varve_world_begin(world, "create an undo stack") != VARVE_OK ||
        !(stack = varve_ring_create(world, sizeof *stack))) {
        return NULL;
    }
    varve_ring *ring = &stack->editor.ring;
    ring->min_count = 2;
    ring->is_weighed = true;
    ring->max_count = desc && desc->max_steps ? desc->max_steps + 1 : 0; /* SIZE_MAX wraps to no limit */
    ring->max_bytes = desc ? desc->max_bytes : 0;
    stack->play.ring = *ring;
    const varve_session *session = varve_session_of(world);
    if ((session ? start_from_edited(stack, session) : save_state(stack, 0, "")) != VARVE_OK ||
        !varve_undo_follow_play(stack)) {
        release_stack(stack);
        return NULL;
    }
    return stack;
}

void varve_undo_destroy(varve_undo_stack *stack) {
    if (stack && varve_ring_may_drop(&stack->editor.ring, "destroy an undo stack")) {
        release_stack(stack);
    }
}

varve_status varve_undo_commit(varve_undo_stack *stack, const char *label) {
    const varve_status status = begin(stack, "commit an undo step");
    return status == VARVE_OK ? save_state(stack, varve_undo_track_of(stack)->current + 1, label) : status;
}

varve_status varve_undo_amend(varve_undo_stack *stack, const char *label) {
    const varve_status status = begin(stack, "amend an undo step");
    if (status == VARVE_OK && !varve_undo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is no step to amend");
    }
    return status == VARVE_OK ? save_state(stack, varve_undo_track_of(stack)->current, label) : status;
}

varve_status varve_undo_clear(varve_undo_stack *stack) {
    varve_status status = begin(stack, "clear an undo stack");
    if (status != VARVE_OK || (status = save_state(stack, 0, "")) != VARVE_OK) {
        return status;
    }
    const varve_session *session = varve_session_of(varve_undo_world(stack));
    return session ? start_from_edited(stack, session) : VARVE_OK; /* the ring has room, so it cannot fail */
}

/* ---- Moving between states ---- */

bool varve_undo_has_edits(varve_undo_stack *stack) {
    if (begin(stack, "look for uncommitted edits") != VARVE_OK) {
        return false;
    }
    /* The world's comes first: if it is the same as the state, the state gets its checksum for nothing. */
    const uint64_t now = checksum_now(stack), noted = varve_undo_track_of(stack)->checksum;
    const varve_snapshot *state = varve_undo_snapshot(stack, varve_undo_current(stack));
    return state && now != (noted ? noted : varve_snapshot_checksum(state, VARVE_CHECKSUM_PRESENT));
}

static varve_status restore_state(varve_undo_stack *stack, size_t index, uint32_t flags) {
    varve_status status = varve_undo_file_latest(stack);
    if (status != VARVE_OK) {
        return status;
    }
    varve_world *world = varve_undo_world(stack);
    varve_undo_track *track = varve_undo_track_of(stack);
    assert(index < track->ring.count);
    const varve_ring_entry *entry = varve_ring_at(&track->ring, index);
    status = varve_snapshot_restore(world, entry->snapshot, flags | VARVE_RESTORE_RETIRE);
    if (!varve_took_effect(status)) {
        return status;
    }
    track->current = index;
    track->checksum = checksum_now(stack);
    if (track == &stack->play) {
        varve_session_move_to(varve_session_of(world), entry->frame);
    }
    return status;
}

static varve_status move_to(varve_undo_stack *stack, size_t index, uint32_t flags, const char *action) {
    if (varve_undo_has_edits(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_BUSY,
                          "cannot %s while the world has uncommitted edits: commit or discard them first",
                          action);
    }
    return restore_state(stack, index, flags);
}

varve_status varve_undo_discard(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "discard edits");
    return status == VARVE_OK ? restore_state(stack, varve_undo_track_of(stack)->current, flags) : status;
}

varve_status varve_undo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "undo");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_undo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to undo%s",
                          stack->first_play_id ? " since play started" : "");
    }
    return move_to(stack, varve_undo_track_of(stack)->current - 1, flags, "undo");
}

varve_status varve_redo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "redo");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_redo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to redo%s",
                          stack->first_play_id ? " since play started" : "");
    }
    return move_to(stack, varve_undo_track_of(stack)->current + 1, flags, "redo");
}

varve_status varve_undo_seek(varve_undo_stack *stack, varve_undo_state state, uint32_t flags) {
    const char *action = "go to another undo state";
    const varve_status status = begin(stack, action);
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_undo_snapshot(stack, state) && state.id != varve_undo_current(stack).id) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "undo state %" PRIu64 " %s", state.id,
                          state.id == 0 || state.id > stack->last_id ? "is not of this stack"
                                                                     : "is no longer kept");
    }
    if (stack->first_play_id && varve_ring_find(&stack->editor.ring, state.id)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_BUSY,
                          "undo state %" PRIu64 " is of the edited world: stop play first", state.id);
    }
    return move_to(stack, varve_ring_rank(&varve_undo_track_of(stack)->ring, state.id), flags, action);
}

/* ---- Reading ---- */

varve_undo_state varve_undo_current(const varve_undo_stack *stack) {
    if (!stack) {
        return (varve_undo_state){0};
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return (varve_undo_state){track->ring.count > 0 ? varve_ring_at(&track->ring, track->current)->number
                                                    : stack->first_play_id};
}

const varve_snapshot *varve_undo_snapshot(const varve_undo_stack *stack, varve_undo_state state) {
    if (!stack) {
        return NULL;
    }
    if (stack->latest && state.id == varve_undo_current(stack).id) {
        return stack->latest;
    }
    const varve_ring_entry *entry = varve_ring_find(&stack->editor.ring, state.id);
    entry = entry ? entry : varve_ring_find(&stack->play.ring, state.id);
    return entry ? entry->snapshot : NULL;
}

const char *varve_undo_label(const varve_undo_stack *stack) {
    const varve_undo_track *track = stack ? varve_undo_track_of(stack) : NULL;
    return track && track->current > 0 ? varve_entry_label(varve_ring_at(&track->ring, track->current))
                                       : NULL;
}

const char *varve_redo_label(const varve_undo_stack *stack) {
    const varve_undo_track *track = stack ? varve_undo_track_of(stack) : NULL;
    return track && track->current < step_count(track)
               ? varve_entry_label(varve_ring_at(&track->ring, track->current + 1))
               : NULL;
}

size_t varve_undo_steps(const varve_undo_stack *stack, varve_undo_step *out, size_t capacity) {
    if (!stack) {
        return 0;
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    for (size_t i = 0; out && i < capacity && i < step_count(track); i++) {
        const varve_ring_entry *after = varve_ring_at(&track->ring, i + 1);
        out[i] = (varve_undo_step){.label = varve_entry_label(after),
                                   .before = {varve_ring_at(&track->ring, i)->number},
                                   .after = {after->number},
                                   .bytes = after->bytes,
                                   .is_undone = i >= track->current};
    }
    return step_count(track);
}

varve_undo_stats varve_undo_measure(const varve_undo_stack *stack) {
    if (!stack) {
        return (varve_undo_stats){0};
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return (varve_undo_stats){.undo_count = track->current,
                              .redo_count = step_count(track) - track->current,
                              .bytes = varve_ring_bytes((varve_ring *)&track->ring)};
}
