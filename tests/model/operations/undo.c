/* Undo stacks, which last while any other operation changes their worlds. */
#include "tests/model/operations.h"
#include "tests/model/operations/editor.h"

#include <string.h>

enum {
    MOST_STEPS = 4
};

typedef struct undo_state {
    varve_undo_state ids[REPLICA_COUNT];
    reference reference;
    summary seen;
} undo_state;

typedef struct steps {
    varve_undo_stack *stacks[REPLICA_COUNT];
    undo_state states[MOST_STEPS + 1]; /* oldest first */
    size_t count, current;
} steps;

static void drop_states(steps *list, size_t first) {
    while (list->count > first) {
        reference_free(&list->states[--list->count].reference);
    }
}

void steps_close(pair *both) {
    if (both->steps) {
        drop_states(both->steps, 0);
        varve_undo_destroy(both->steps->stacks[DIRECT]);
        varve_undo_destroy(both->steps->stacks[TWIN]);
        free(both->steps);
        both->steps = NULL;
    }
}

/* Makes the pair as it is the newest state, after so many of those that there are. */
static void note_state(pair *both, size_t kept) {
    steps *list = both->steps;
    drop_states(list, kept);
    if (list->count == LENGTH(list->states)) {
        reference_free(&list->states[0].reference);
        memmove(list->states, list->states + 1, --list->count * sizeof *list->states);
    }
    list->current = list->count++;
    list->states[list->current] =
        (undo_state){{varve_undo_current(list->stacks[DIRECT]), varve_undo_current(list->stacks[TWIN])},
                     reference_copy(&both->reference),
                     both->seen};
}

static void open_steps(pair *both) {
    both->steps = calloc(1, sizeof *both->steps);
    CHECK(both->steps != NULL);
    FOR_REPLICAS(r, both) {
        varve_undo_stack **stack = &both->steps->stacks[r - both->replicas];
        ATTEMPT_MAKE(r, VARVE_OK,
                     *stack = varve_undo_create(r->world, &(varve_undo_desc){.max_steps = MOST_STEPS}));
    }
    note_state(both, 0);
}

static void commit_a_step(model *m) {
    pair *both = m->focus;
    if (!both->steps) {
        open_steps(both);
        return;
    }
    const steps *list = both->steps;
    const bool amends = list->current > 0 && choose_one_in(m, 4);
    FOR_REPLICAS(r, both) {
        varve_undo_stack *stack = list->stacks[r - both->replicas];
        CHECK(varve_undo_has_edits(stack) || both->seen.digest == list->states[list->current].seen.digest);
        ATTEMPT(r, VARVE_OK, (amends ? varve_undo_amend : varve_undo_commit)(stack, "edit"));
    }
    note_state(both, list->current + !amends);
}

static varve_status move(const steps *list, size_t role, size_t target, uint32_t flags) {
    varve_undo_stack *stack = list->stacks[role];
    return target == list->current       ? varve_undo_discard(stack, flags)
           : target + 1 == list->current ? varve_undo(stack, flags)
           : target == list->current + 1 ? varve_redo(stack, flags)
                                         : varve_undo_seek(stack, list->states[target].ids[role], flags);
}

static void go_to_state(model *m, size_t target) {
    pair *both = m->focus;
    steps *list = both->steps;
    const uint32_t flags = choose_one_in(m, 2) ? VARVE_RESTORE_NOTIFY : 0;
    FOR_REPLICAS(r, both) {
        const size_t role = (size_t)(r - both->replicas);
        ATTEMPT(r, VARVE_OK, move(list, role, target, flags));
        CHECK(!varve_undo_has_edits(list->stacks[role]));
    }
    list->current = target;
    const undo_state *state = &list->states[target];
    expect_restore(m, BY_UNDO, &state->reference, &state->seen, flags | VARVE_RESTORE_RETIRE);
}

static void undo_or_redo(model *m) {
    const steps *list = m->focus->steps;
    if (!list || choose_one_in(m, 2)) {
        commit_a_step(m);
    } else {
        go_to_state(m, list->current);
    }
    if (list) {
        go_to_state(m, choose_below(m, list->count));
    }
}

const operation undo_operations[] = {
    OPERATION(commit_a_step, 25, HARMLESS | STAPLE),
    OPERATION(undo_or_redo, 25, STAPLE),
    {0},
};
