/* An undo stack is a ring of states, never empty. Step N leads from entry N to entry N + 1, which has its
 * label. */
#include "serialize/timeline/ring.h"

struct varve_undo_stack {
    varve_ring ring;
    size_t current;    /* the entry that the world was last brought to, or saved as */
    uint64_t checksum; /* of the world just after that, including any changes by observers */
    uint64_t last_id;
};

static const varve_ring *ring_of(const varve_undo_stack *stack) {
    return stack ? &stack->ring : NULL;
}

static varve_host *host_of(const varve_undo_stack *stack) {
    return stack->ring.store->memory.host;
}

/* Leaves out the id allocator's state, which undoing and stopping play both change. */
static uint64_t checksum_now(const varve_undo_stack *stack) {
    return varve_checksum(stack->ring.store->world, VARVE_CHECKSUM_PRESENT);
}

/* ---- Making steps ---- */

/* Keeps the first `kept` states, and appends the world as it is. */
static varve_status save_state(varve_undo_stack *stack, size_t kept, const char *label) {
    assert(kept <= stack->ring.count);
    if (!label) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_ARGUMENT, "an undo step's label is NULL");
    }
    const varve_status status = varve_ring_push(&stack->ring, kept, stack->last_id + 1, label, 0);
    if (status == VARVE_OK) {
        varve_ring_trim(&stack->ring);
        stack->last_id++;
        stack->current = stack->ring.count - 1;
        stack->checksum = checksum_now(stack);
    }
    return status;
}

varve_undo_stack *varve_undo_create(varve_world *world, const varve_undo_desc *desc) {
    varve_undo_stack *stack = NULL;
    if (varve_world_begin(world, "create an undo stack") != VARVE_OK ||
        !(stack = varve_ring_create(world, sizeof *stack))) {
        return NULL;
    }
    stack->ring.min_count = 2;
    stack->ring.is_weighed = true;
    stack->ring.max_count =
        desc && desc->max_steps ? desc->max_steps + 1 : 0; /* SIZE_MAX wraps to no limit */
    stack->ring.max_bytes = desc ? desc->max_bytes : 0;
    if (save_state(stack, 0, "") != VARVE_OK) {
        varve_ring_destroy(&stack->ring, sizeof *stack);
        return NULL;
    }
    return stack;
}

void varve_undo_destroy(varve_undo_stack *stack) {
    if (stack && varve_ring_may_drop(&stack->ring, "destroy an undo stack")) {
        varve_ring_destroy(&stack->ring, sizeof *stack);
    }
}

varve_status varve_undo_commit(varve_undo_stack *stack, const char *label) {
    const varve_status status = varve_ring_begin(ring_of(stack), "commit an undo step");
    return status == VARVE_OK ? save_state(stack, stack->current + 1, label) : status;
}

varve_status varve_undo_amend(varve_undo_stack *stack, const char *label) {
    const varve_status status = varve_ring_begin(ring_of(stack), "amend an undo step");
    if (status == VARVE_OK && stack->current == 0) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is no step to amend");
    }
    return status == VARVE_OK ? save_state(stack, stack->current, label) : status;
}

varve_status varve_undo_clear(varve_undo_stack *stack) {
    const varve_status status = varve_ring_begin(ring_of(stack), "clear an undo stack");
    return status == VARVE_OK ? save_state(stack, 0, "") : status;
}

/* ---- Moving between states ---- */

bool varve_undo_has_edits(varve_undo_stack *stack) {
    return varve_ring_begin(ring_of(stack), "look for uncommitted edits") == VARVE_OK &&
           checksum_now(stack) != stack->checksum;
}

static varve_status restore_state(varve_undo_stack *stack, size_t index, uint32_t flags) {
    assert(index < stack->ring.count);
    const varve_status status = varve_snapshot_restore(
        stack->ring.store->world, varve_ring_at(&stack->ring, index)->snapshot, flags | VARVE_RESTORE_RETIRE);
    if (varve_took_effect(status)) {
        stack->current = index;
        stack->checksum = checksum_now(stack);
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
    const varve_status status = varve_ring_begin(ring_of(stack), "discard edits");
    return status == VARVE_OK ? restore_state(stack, stack->current, flags) : status;
}

varve_status varve_undo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = varve_ring_begin(ring_of(stack), "undo");
    if (status == VARVE_OK && !varve_undo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to undo");
    }
    return status == VARVE_OK ? move_to(stack, stack->current - 1, flags, "undo") : status;
}

varve_status varve_redo(varve_undo_stack *stack, uint32_t flags) {
    const varve_status status = varve_ring_begin(ring_of(stack), "redo");
    if (status == VARVE_OK && !varve_redo_label(stack)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "there is nothing to redo");
    }
    return status == VARVE_OK ? move_to(stack, stack->current + 1, flags, "redo") : status;
}

varve_status varve_undo_seek(varve_undo_stack *stack, varve_undo_state state, uint32_t flags) {
    const char *action = "go to another undo state";
    const varve_status status = varve_ring_begin(ring_of(stack), action);
    if (status == VARVE_OK && !varve_undo_snapshot(stack, state)) {
        return VARVE_FAIL(host_of(stack), VARVE_ERR_MISSING, "undo state %" PRIu64 " %s", state.id,
                          state.id == 0 || state.id > stack->last_id ? "is not of this stack"
                                                                     : "is no longer kept");
    }
    return status == VARVE_OK ? move_to(stack, varve_ring_rank(&stack->ring, state.id), flags, action)
                              : status;
}

/* ---- Reading ---- */

static varve_undo_state state_at(const varve_undo_stack *stack, size_t index) {
    return (varve_undo_state){varve_ring_at(&stack->ring, index)->number};
}

varve_undo_state varve_undo_current(const varve_undo_stack *stack) {
    return stack ? state_at(stack, stack->current) : (varve_undo_state){0};
}

const varve_snapshot *varve_undo_snapshot(const varve_undo_stack *stack, varve_undo_state state) {
    const varve_ring_entry *entry = varve_ring_find(ring_of(stack), state.id);
    return entry ? entry->snapshot : NULL;
}

const char *varve_undo_label(const varve_undo_stack *stack) {
    return stack && stack->current > 0 ? varve_entry_label(varve_ring_at(&stack->ring, stack->current))
                                       : NULL;
}

const char *varve_redo_label(const varve_undo_stack *stack) {
    return stack && stack->current + 1 < stack->ring.count
               ? varve_entry_label(varve_ring_at(&stack->ring, stack->current + 1))
               : NULL;
}

size_t varve_undo_steps(const varve_undo_stack *stack, varve_undo_step *out, size_t capacity) {
    const size_t count = stack ? stack->ring.count - 1 : 0;
    for (size_t i = 0; out && i < capacity && i < count; i++) {
        const varve_ring_entry *after = varve_ring_at(&stack->ring, i + 1);
        out[i] = (varve_undo_step){.label = varve_entry_label(after),
                                   .before = state_at(stack, i),
                                   .after = {after->number},
                                   .bytes = after->bytes,
                                   .is_undone = i >= stack->current};
    }
    return count;
}

varve_undo_stats varve_undo_measure(const varve_undo_stack *stack) {
    if (!stack) {
        return (varve_undo_stats){0};
    }
    return (varve_undo_stats){.undo_count = stack->current,
                              .redo_count = stack->ring.count - 1 - stack->current,
                              .bytes = varve_ring_bytes(&stack->ring)};
}
