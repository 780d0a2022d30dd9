#include "serialize/timeline/undo.h"
#include "serialize/timeline/hidden_edits.h"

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

void varve_undo_forget_clean(varve_undo_track *track) {
    varve_snapshot_destroy(track->observed);
    track->observed = NULL;
    track->checksum = 0;
    track->has_hidden_edits = false;
}

bool varve_undo_mark_clean(varve_undo_stack *stack) {
    varve_world *world = varve_undo_world(stack);
    varve_undo_track *track = varve_undo_track_of(stack);
    varve_undo_forget_clean(track);
    track->checksum = checksum_now(stack);
    track->clean_tick = varve_dirty_collect(&world->storage);
    stack->frame_has_edits = stack->has_run_on_edits = false;
    if (!varve_undo_has_hidden_edits(stack)) {
        return true;
    }
    track->observed = varve_snapshot_take(world, 0);
    return track->observed != NULL;
}

static size_t step_count(const varve_undo_track *track) {
    return track->ring.count > 0 ? (track->ring.count + track->stride - 2) / track->stride : 0;
}

/* The entry that a step starts from. It ends at the next. */
static size_t start_of(const varve_undo_track *track, size_t step) {
    return step * track->stride;
}

static bool set_current(varve_undo_stack *stack, size_t index) {
    varve_undo_track_of(stack)->current = index;
    varve_undo_drop_latest(stack);
    return varve_undo_mark_clean(stack);
}

/* ---- Making steps ---- */

/* Applies the limits, and makes the entry that was just pushed the current state. */
static void finish_step(varve_undo_stack *stack) {
    varve_undo_track *track = varve_undo_track_of(stack);
    varve_ring *ring = &track->ring;
    if (stack->is_in_play) {
        varve_ring_at(ring, ring->count - 1)->frame = varve_session_of(varve_undo_world(stack))->frame;
    }
    varve_ring_trim(ring);
    if (ring->count % track->stride != 0) {
        varve_ring_drop_oldest(ring); /* the end of a step that has lost its start */
    }
    stack->last_id++;
    set_current(stack, ring->count - 1);
}

/* Keeps the first `kept` states, and appends the world as it is. */
static varve_status save_state(varve_undo_stack *stack, size_t kept, const char *label) {
    const varve_status status =
        varve_ring_push(&varve_undo_track_of(stack)->ring, kept, stack->last_id + 1, label, 0);
    if (status == VARVE_OK) {
        finish_step(stack);
    }
    return status;
}

/* Keeps the steps that are done, and appends the current state and the world as it is. */
static varve_status save_play_step(varve_undo_stack *stack, const char *label) {
    varve_status status = varve_undo_ensure_state(stack);
    if (status != VARVE_OK) {
        return status;
    }
    varve_undo_track *play = &stack->play;
    status = varve_ring_push_pair(&play->ring, start_of(play, varve_undo_done_count(play)),
                                  *varve_undo_current_entry(stack), stack->last_id + 1, label);
    if (status == VARVE_OK) {
        finish_step(stack);
    }
    return status;
}

static varve_status refuse_null_label(const varve_undo_stack *stack) {
    return VARVE_FAIL(host_of(stack), VARVE_ERR_ARGUMENT, "an undo step's label is NULL");
}

/* Leaves the editor's track with one state: the world that the stop will bring back. */
static varve_status start_from_edited(varve_undo_stack *stack, const varve_session *session) {
    stack->editor.current = 0;
    varve_undo_forget_clean(&stack->editor);
    return varve_ring_push_saved(&stack->editor.ring, 0, ++stack->last_id, session->edited);
}

static void release_stack(varve_undo_stack *stack) {
    varve_undo_leave_play(stack);
    varve_undo_forget_clean(&stack->editor);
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
    stack->editor.stride = 1;
    stack->play = (varve_undo_track){.ring = *ring, .stride = 2};
    stack->play.ring.max_count = desc && desc->max_steps <= SIZE_MAX / 2 ? 2 * desc->max_steps : 0;
    const varve_session *session = varve_session_of(world);
    if ((session ? start_from_edited(stack, session) : save_state(stack, 0, "")) != VARVE_OK ||
        !varve_undo_join_play(stack)) {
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
    if (status != VARVE_OK) {
        return status;
    }
    if (!label) {
        return refuse_null_label(stack);
    }
    return stack->is_in_play ? save_play_step(stack, label)
                             : save_state(stack, stack->editor.current + 1, label);
}

varve_status varve_undo_amend(varve_undo_stack *stack, const char *label) {
    const varve_status status = begin(stack, "amend an undo step");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_undo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is no step to amend");
    }
    if (!label) {
        return refuse_null_label(stack);
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return save_state(stack, start_of(track, varve_undo_done_count(track) - 1) + 1, label);
}

varve_status varve_undo_clear(varve_undo_stack *stack) {
    varve_status status = begin(stack, "clear an undo stack");
    if (status != VARVE_OK) {
        return status;
    }
    if (!stack->is_in_play) {
        return save_state(stack, 0, "");
    }
    if ((status = varve_undo_restart_play(stack)) != VARVE_OK) {
        return status;
    }
    stack->latest.number = ++stack->last_id;
    /* The editor's ring has room, so this cannot fail. */
    return start_from_edited(stack, varve_session_of(varve_undo_world(stack)));
}

/* ---- Moving between states ---- */

bool varve_undo_has_hidden_edits(const varve_undo_stack *stack) {
    const varve_undo_track *track = varve_undo_track_of(stack);
    const varve_snapshot *clean =
        track->observed ? track->observed : varve_undo_current_entry(stack)->snapshot;
    return track->has_hidden_edits ||
           varve_has_hidden_edits(varve_undo_world(stack), clean, track->clean_tick);
}

/* The world's checksum comes first: if it is the same as the state, the state gets its own for nothing. */
static bool differs_from_state(varve_undo_stack *stack, uint64_t now) {
    const uint64_t noted = varve_undo_track_of(stack)->checksum;
    const varve_snapshot *state = varve_undo_current_entry(stack)->snapshot;
    return state && (now != (noted ? noted : varve_snapshot_checksum(state, VARVE_CHECKSUM_PRESENT)) ||
                     varve_undo_has_hidden_edits(stack));
}

bool varve_undo_has_edits(varve_undo_stack *stack) {
    return begin(stack, "look for uncommitted edits") == VARVE_OK &&
           differs_from_state(stack, checksum_now(stack));
}

/* Stands for the current state, which may be outside the ring, in place of an entry's index. */
#define CURRENT_STATE SIZE_MAX

static varve_status restore_state(varve_undo_stack *stack, size_t index, uint32_t flags) {
    varve_status status = varve_undo_ensure_state(stack);
    if (status != VARVE_OK) {
        return status;
    }
    varve_world *world = varve_undo_world(stack);
    const varve_ring *ring = &varve_undo_track_of(stack)->ring;
    assert(index == CURRENT_STATE || index < ring->count);
    const varve_ring_entry *entry =
        index == CURRENT_STATE ? varve_undo_current_entry(stack) : varve_ring_at(ring, index);
    status = varve_snapshot_restore(world, entry->snapshot, flags | VARVE_RESTORE_RETIRE);
    if (!varve_took_effect(status)) {
        return status;
    }
    const bool is_clean = index == CURRENT_STATE ? varve_undo_mark_clean(stack) : set_current(stack, index);
    if (stack->is_in_play && varve_session_move_to(world, entry->frame, entry->snapshot) != VARVE_OK) {
        return VARVE_ERR_PARTIAL;
    }
    return is_clean ? status
                    : VARVE_FAIL(host_of(stack), VARVE_ERR_PARTIAL,
                                 "what observers changed counts as an uncommitted edit: %s",
                                 varve_last_error(world)->message);
}

static varve_status move_to(varve_undo_stack *stack, size_t index, uint32_t flags, const char *action) {
    const uint64_t now = checksum_now(stack);
    if (now == 0) { /* external state could not be saved */
        return varve_last_error(varve_undo_world(stack))->status;
    }
    if (differs_from_state(stack, now)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_BUSY,
                          "cannot %s while the world has uncommitted edits: commit or discard them first",
                          action);
    }
    return restore_state(stack, index, flags);
}

varve_status varve_undo_discard(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "discard edits");
    if (status != VARVE_OK) {
        return status;
    }
    return restore_state(stack, CURRENT_STATE, flags);
}

varve_status varve_undo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "undo");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_undo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to undo%s",
                          stack->is_in_play ? " since play started" : "");
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return move_to(stack, start_of(track, varve_undo_done_count(track) - 1), flags, "undo");
}

varve_status varve_redo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = begin(stack, "redo");
    if (status != VARVE_OK) {
        return status;
    }
    if (!varve_redo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to redo%s",
                          stack->is_in_play ? " since play started" : "");
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return move_to(stack, start_of(track, varve_undo_done_count(track)) + 1, flags, "redo");
}

varve_status varve_undo_seek(varve_undo_stack *stack, varve_undo_state state, uint32_t flags) {
    const char *action = "go to another undo state";
    const varve_status status = begin(stack, action);
    if (status != VARVE_OK) {
        return status;
    }
    if (state.id == varve_undo_current(stack).id) {
        return move_to(stack, CURRENT_STATE, flags, action);
    }
    if (!varve_undo_snapshot(stack, state)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "undo state %" PRIu64 " %s", state.id,
                          state.id == 0 || state.id > stack->last_id ? "is not of this stack"
                                                                     : "is no longer kept");
    }
    if (stack->is_in_play && varve_ring_find(&stack->editor.ring, state.id)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_BUSY,
                          "undo state %" PRIu64 " is of the edited world: stop play first", state.id);
    }
    return move_to(stack, varve_ring_rank(&varve_undo_track_of(stack)->ring, state.id), flags, action);
}

/* ---- Reading ---- */

varve_undo_state varve_undo_current(const varve_undo_stack *stack) {
    return (varve_undo_state){stack ? varve_undo_current_entry(stack)->number : 0};
}

const varve_snapshot *varve_undo_snapshot(const varve_undo_stack *stack, varve_undo_state state) {
    if (!stack) {
        return NULL;
    }
    if (state.id == stack->latest.number) {
        return stack->latest.snapshot;
    }
    const varve_ring_entry *entry = varve_ring_find(&stack->editor.ring, state.id);
    entry = entry ? entry : varve_ring_find(&stack->play.ring, state.id);
    return entry ? entry->snapshot : NULL;
}

static const char *label_of(const varve_undo_track *track, size_t step) {
    return varve_entry_label(varve_ring_at(&track->ring, start_of(track, step) + 1));
}

const char *varve_undo_label(const varve_undo_stack *stack) {
    const varve_undo_track *track = stack ? varve_undo_track_of(stack) : NULL;
    return track && varve_undo_done_count(track) > 0 ? label_of(track, varve_undo_done_count(track) - 1)
                                                     : NULL;
}

const char *varve_redo_label(const varve_undo_stack *stack) {
    const varve_undo_track *track = stack ? varve_undo_track_of(stack) : NULL;
    return track && varve_undo_done_count(track) < step_count(track)
               ? label_of(track, varve_undo_done_count(track))
               : NULL;
}

size_t varve_undo_steps(const varve_undo_stack *stack, varve_undo_step *out, size_t capacity) {
    if (!stack) {
        return 0;
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    for (size_t i = 0; out && i < capacity && i < step_count(track); i++) {
        const varve_ring_entry *before = varve_ring_at(&track->ring, start_of(track, i));
        const varve_ring_entry *after = varve_ring_at(&track->ring, start_of(track, i) + 1);
        /* A step of play also keeps what frames changed since the step before it. */
        out[i] = (varve_undo_step){.label = varve_entry_label(after),
                                   .before = {before->number},
                                   .after = {after->number},
                                   .bytes = after->bytes + (stack->is_in_play && i > 0 ? before->bytes : 0),
                                   .is_undone = i >= varve_undo_done_count(track)};
    }
    return step_count(track);
}

varve_undo_stats varve_undo_measure(const varve_undo_stack *stack) {
    if (!stack) {
        return (varve_undo_stats){0};
    }
    const varve_undo_track *track = varve_undo_track_of(stack);
    return (varve_undo_stats){.undo_count = varve_undo_done_count(track),
                              .redo_count = step_count(track) - varve_undo_done_count(track),
                              .bytes = varve_ring_bytes((varve_ring *)&track->ring)};
}
