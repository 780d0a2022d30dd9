/* Undo and redo for editors. Edit the world by any means, then commit the edits as one labelled step.
 *
 * Undo and redo bring entities back under their original handles. They always restore with
 * VARVE_RESTORE_RETIRE, so a handle from an undone step is never reused for another entity. Make every call
 * on the world's thread. Those that take a mutable stack are refused where structural calls are. Errors are
 * reported to the world. Once the world is destroyed, the steps can only be listed.
 *
 * From varve_play_start to varve_play_stop the editor's steps are set aside, and every call works on steps of
 * play's own, which end with the stop. A recorded frame is no edit: the current state moves on with it,
 * unless there are uncommitted edits, which the frame then joins. Undo and redo also go to the frame of the
 * edit. The labels of play's steps last only until the next frame, rewind or stop. */
#ifndef VARVE_UNDO_H
#define VARVE_UNDO_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

typedef struct varve_undo_stack varve_undo_stack;

/** The oldest steps are forgotten until both limits are met, but the latest can always be undone. */
typedef struct varve_undo_desc {
    size_t max_steps; /**< 0 is no limit */
    /** 0 is no limit. It bounds varve_undo_stats.bytes, which includes one whole copy of the world. */
    size_t max_bytes;
} varve_undo_desc;

/** Identifies the state before or after a step, or the stack's current state. Ids are never reused. To track
 * unsaved changes, note the current state when saving: the document is unchanged while that state is current
 * and there are no uncommitted edits. */
typedef struct varve_undo_state {
    uint64_t id;
} varve_undo_state;

typedef struct varve_undo_step {
    const char *label;       /**< lasts until the next commit, amend or clear */
    varve_undo_state before; /**< the previous step's `after`, unless frames of play ran in between */
    varve_undo_state after;
    size_t bytes; /**< what it added to the stack */
    bool is_undone;
} varve_undo_step;

typedef struct varve_undo_stats {
    size_t undo_count; /**< of steps that can be undone */
    size_t redo_count;
    size_t bytes; /**< counted as in varve_history_stats, with the labels */
} varve_undo_stats;

/** Creates an undo stack with no steps, whose first state is the world as it is. In play, the state that it
 * has after the stop is the edited world. Returns NULL if it fails, which it does as varve_snapshot_take
 * does. */
VARVE_API varve_undo_stack *varve_undo_create(varve_world *world, const varve_undo_desc *desc);

/** Destroys the stack and its steps, before or after its world. NULL is fine. */
VARVE_API void varve_undo_destroy(varve_undo_stack *stack);

/** Records the edits since the current state as one step, even if there are none, and drops the steps that
 * could be redone. The label is copied, and may not be NULL. It fails as varve_snapshot_take does, and then
 * drops no step. */
VARVE_API varve_status varve_undo_commit(varve_undo_stack *stack, const char *label);

/** Merges the edits since the current state into the latest step that is not undone, so that a drag or a
 * typed word is one step. The step gets a new label and a new state, and steps that could be redone are
 * dropped. VARVE_ERR_MISSING if there is no such step; otherwise it fails as varve_undo_commit does. */
VARVE_API varve_status varve_undo_amend(varve_undo_stack *stack, const char *label);

/** Whether there are uncommitted edits: whether the world's VARVE_CHECKSUM_PRESENT checksum has changed since
 * the stack last committed or restored. A value with hooks that has been written since then counts too,
 * unless its equal hook, or fields that declare all its bytes, show it unchanged. So does an edit to the
 * undeclared bytes of a `partly_declared` type. False if the call is refused. */
VARVE_API bool varve_undo_has_edits(varve_undo_stack *stack);

/** Reverts the uncommitted edits, by restoring the current state. `flags` are varve_snapshot_restore's, and
 * it can fail as that does. Structural. */
VARVE_API varve_status varve_undo_discard(varve_undo_stack *stack, uint32_t flags);

/** Undoes one step. VARVE_ERR_MISSING if there is none. VARVE_ERR_BUSY if there are uncommitted edits: commit
 * or discard them first. `flags` are varve_snapshot_restore's, and it can fail as that does. Structural. */
VARVE_API varve_status varve_undo(varve_undo_stack *stack, uint32_t flags);

/** Redoes the step that was undone last. VARVE_ERR_MISSING if there is none. VARVE_ERR_BUSY if there are
 * uncommitted edits: commit or discard them first. `flags` are varve_snapshot_restore's, and it can fail as
 * that does. Structural. */
VARVE_API varve_status varve_redo(varve_undo_stack *stack, uint32_t flags);

/** Undoes or redoes any number of steps in one restore, to reach a state. VARVE_ERR_MISSING if the stack no
 * longer has the state. VARVE_ERR_BUSY in play for a state from before it, and if there are uncommitted
 * edits: commit or discard them first. `flags` are varve_snapshot_restore's, and it can fail as that does.
 * Structural. */
VARVE_API varve_status varve_undo_seek(varve_undo_stack *stack, varve_undo_state state, uint32_t flags);

/** Forgets every step, and begins again with the world as it is. In play it forgets the editor's steps too.
 * It fails as varve_undo_commit does. */
VARVE_API varve_status varve_undo_clear(varve_undo_stack *stack);

/** The state that the stack last committed or restored. The world may have edits on top of it. */
VARVE_API varve_undo_state varve_undo_current(const varve_undo_stack *stack);

/** Returns a state's snapshot, or NULL if the stack does not have the state. The snapshot belongs to the
 * stack, and is valid until the next commit, amend or clear. That of a state of play also goes with the next
 * frame, rewind, undo or stop. */
VARVE_API const varve_snapshot *varve_undo_snapshot(const varve_undo_stack *stack, varve_undo_state state);

/** Returns the label of the step that varve_undo would undo, or NULL. It is valid until the next commit,
 * amend or clear. */
VARVE_API const char *varve_undo_label(const varve_undo_stack *stack);

/** Returns the label of the step that varve_redo would redo, or NULL. It is valid until the next commit,
 * amend or clear. */
VARVE_API const char *varve_redo_label(const varve_undo_stack *stack);

/** Copies up to `capacity` steps, oldest first and including undone ones. Returns how many the stack has. */
VARVE_API size_t varve_undo_steps(const varve_undo_stack *stack, varve_undo_step *out, size_t capacity);

/** Returns how many steps the stack has, and its memory use. Constant time, but for the first call after a
 * reader has had a large value put together. */
VARVE_API varve_undo_stats varve_undo_measure(const varve_undo_stack *stack);

VARVE_END_DECLARATIONS

#endif
