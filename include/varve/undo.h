/* Undo and redo for editors. Edit the world by any means, then commit the edits as one labelled step.
 *
 * Undo and redo bring entities back under their own handles. They always restore with VARVE_RESTORE_RETIRE,
 * so a handle from an undone step is never issued for something else. Every call belongs to the world's
 * thread, and those that take a mutable stack are refused where structural calls are. Errors go to the world,
 * and once that has gone, the steps can only be listed. */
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

/** Names the state that a step led to, or the one that the stack began with. A stack never issues one twice,
 * so a document is as it was saved while the current state is the one noted then and there are no edits. */
typedef struct varve_undo_state {
    uint64_t id;
} varve_undo_state;

typedef struct varve_undo_step {
    const char *label; /**< lasts until the next commit, amend or clear */
    varve_undo_state before;
    varve_undo_state after;
    size_t bytes; /**< what it added to the stack */
    bool is_undone;
} varve_undo_step;

typedef struct varve_undo_stats {
    size_t undo_count; /**< of steps that can be undone */
    size_t redo_count;
    size_t bytes; /**< counted as in varve_history_stats, with the labels */
} varve_undo_stats;

/** Makes a stack with no steps, which begins with the world as it is. It fails as varve_snapshot_take does.
 */
VARVE_API varve_undo_stack *varve_undo_create(varve_world *world, const varve_undo_desc *desc);

/** Destroys the stack and its steps, before or after its world. NULL is fine. */
VARVE_API void varve_undo_destroy(varve_undo_stack *stack);

/** Makes a step of the edits since the current state, even of none, and drops the steps that were undone. The
 * label is copied, and may not be NULL. It fails as varve_snapshot_take does, and then no step has gone. */
VARVE_API varve_status varve_undo_commit(varve_undo_stack *stack, const char *label);

/** The same, but adds the edits to the latest step that is not undone, under a new label and state: a drag or
 * a typed word is one step. VARVE_ERR_MISSING if there is no such step. */
VARVE_API varve_status varve_undo_amend(varve_undo_stack *stack, const char *label);

/** Whether there are uncommitted edits: whether the world's VARVE_CHECKSUM_PRESENT checksum has changed since
 * the stack last committed or restored. False if the call is refused. */
VARVE_API bool varve_undo_has_edits(varve_undo_stack *stack);

/** Throws uncommitted edits away. Like the three below, it takes varve_snapshot_restore's flags and fails as
 * that does. Structural. */
VARVE_API varve_status varve_undo_discard(varve_undo_stack *stack, uint32_t flags);

/** Undoes a step. VARVE_ERR_MISSING if there is none. Like the two below, it fails with VARVE_ERR_BUSY rather
 * than lose uncommitted edits: commit or discard them first. */
VARVE_API varve_status varve_undo(varve_undo_stack *stack, uint32_t flags);

/** Redoes the step that was undone last. VARVE_ERR_MISSING if there is none. */
VARVE_API varve_status varve_redo(varve_undo_stack *stack, uint32_t flags);

/** Undoes or redoes any number of steps in one restore. VARVE_ERR_MISSING if the state is no longer kept. */
VARVE_API varve_status varve_undo_seek(varve_undo_stack *stack, varve_undo_state state, uint32_t flags);

/** Forgets every step, and begins again with the world as it is. It fails as varve_undo_commit does. */
VARVE_API varve_status varve_undo_clear(varve_undo_stack *stack);

/** The state that the stack last committed or restored. The world may have edits on top of it. */
VARVE_API varve_undo_state varve_undo_current(const varve_undo_stack *stack);

/** A state's snapshot, which is the stack's and lasts until the next commit, amend or clear, or NULL. */
VARVE_API const varve_snapshot *varve_undo_snapshot(const varve_undo_stack *stack, varve_undo_state state);

/** The label of the step that varve_undo would undo, or NULL. It lasts as a step's does. */
VARVE_API const char *varve_undo_label(const varve_undo_stack *stack);

/** The same for varve_redo. */
VARVE_API const char *varve_redo_label(const varve_undo_stack *stack);

/** Lists the steps, oldest first and undone ones too, and returns how many there are. */
VARVE_API size_t varve_undo_steps(const varve_undo_stack *stack, varve_undo_step *out, size_t capacity);

/** How many steps it has, and their memory. Constant time. */
VARVE_API varve_undo_stats varve_undo_measure(const varve_undo_stack *stack);

VARVE_END_DECLARATIONS

#endif
