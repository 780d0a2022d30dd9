/* Making a plan step by step, with no diff. Moves and deaths take the form of a diff's entries. */
#include "serialize/diff/plan.h"

#include <stdlib.h>

varve_plan_step *varve_plan_add(varve_plan *plan, varve_entity entity, bool is_birth, size_t value_count) {
    varve_world *world = plan->world;
    varve_plan_value *values = varve_world_scratch(world, value_count, sizeof *values);
    if (!values || (plan->step_count == plan->step_capacity &&
                    !varve_arena_grow(&world->storage.memory, &world->scratch, &plan->steps,
                                      &plan->step_capacity, sizeof *plan->steps))) {
        return NULL;
    }
    varve_plan_step *step = &plan->steps[plan->step_count++];
    *step = (varve_plan_step){.entity = entity, .values = values, .is_birth = is_birth};
    return step;
}

bool varve_plan_move(const varve_plan *plan, varve_plan_step *step, varve_entity parent,
                     varve_entity previous) {
    varve_diff_entry *move = varve_world_scratch(plan->world, 1, sizeof *move);
    if (move) {
        *move = (varve_diff_entry){.kind = VARVE_DIFF_REPARENTED,
                                   .entity = step->entity,
                                   .after = {.parent = parent, .previous = previous}};
    }
    step->move = move;
    return move != NULL;
}

bool varve_plan_destroy(varve_plan *plan, varve_entity entity) {
    static const varve_diff_entry death = {.kind = VARVE_DIFF_DESTROYED};
    varve_plan_step *step = varve_plan_add(plan, entity, false, 0);
    if (step) {
        step->death = &death;
    }
    return step != NULL;
}

static int by_slot_with_deaths_first(const void *left, const void *right) {
    const varve_plan_step *a = left, *b = right;
    if (varve_slot(a->entity) != varve_slot(b->entity)) {
        return varve_slot(a->entity) < varve_slot(b->entity) ? -1 : 1;
    }
    return (a->death == NULL) - (b->death == NULL);
}

varve_status varve_plan_finish(varve_plan *plan) {
    if (plan->step_count > 1) {
        qsort(plan->steps, plan->step_count, sizeof *plan->steps, by_slot_with_deaths_first);
    }
    return varve_plan_carry_out(plan);
}
