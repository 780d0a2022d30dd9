/* The hierarchy changes of a plan. Every entity that moves or dies is unlinked first, so that no intermediate
 * state has a cycle. Each moved entity is then linked after the sibling that it follows, which is linked
 * before it. */
#include "core/links/hierarchy.h"
#include "serialize/diff/plan.h"

#include <assert.h>

/* NULL if no chosen entry is about this entity. */
static varve_plan_step *step_of(const varve_plan *plan, varve_entity entity) {
    size_t low = 0;
    for (size_t high = plan->step_count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (varve_slot(plan->steps[middle].entity) < varve_slot(entity)) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    /* A slot may have two: one that goes, and one that arrives. */
    for (size_t i = low; i < plan->step_count && i < low + 2; i++) {
        if (plan->steps[i].entity == entity) {
            return &plan->steps[i];
        }
    }
    return NULL;
}

static bool will_live(const varve_plan *plan, varve_entity entity) {
    const varve_plan_step *step = step_of(plan, entity);
    return step ? !step->death : varve_is_alive(plan->world, entity);
}

static varve_entity planned_parent(const varve_plan *plan, varve_entity entity) {
    const varve_plan_step *step = step_of(plan, entity);
    return step && step->move ? step->move->after.parent : varve_parent(plan->world, entity);
}

static void push(varve_plan_step **list, varve_plan_step *step) {
    step->next = *list;
    *list = step;
}

static varve_plan_step *pop(varve_plan_step **list) {
    varve_plan_step *step = *list;
    *list = step->next;
    return step;
}

/* ---- Checking ---- */

static varve_status list_deaths(varve_plan *plan) {
    varve_plan_step *stack = NULL;
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_entity parent =
            plan->steps[i].death ? varve_parent(plan->world, plan->steps[i].entity) : 0;
        if (plan->steps[i].death && (!parent || will_live(plan, parent))) {
            push(&stack, &plan->steps[i]);
        }
    }
    while (stack) {
        varve_plan_step *dying = pop(&stack);
        push(&plan->deaths, dying);
        for (varve_entity child = varve_first_child(plan->world, dying->entity); child;
             child = varve_next_sibling(plan->world, child)) {
            varve_plan_step *step = step_of(plan, child);
            if (step && step->death) {
                push(&stack, step);
            } else if (!step || !step->move) {
                return VARVE_PLAN_REFUSE(plan, dying->death, VARVE_ERR_EXISTS,
                                         "no chosen entry destroys or moves its child, " VARVE_ENTITY_FORMAT,
                                         VARVE_ENTITY_PARTS(child));
            }
        }
    }
    return VARVE_OK;
}

/* Looks for a cycle by walking up from an entity that moves. `passed` maps each visited slot to the step
 * whose walk visited it. Earlier walks all reached a root, so this one stops where it meets them. */
static varve_status check_ancestors(const varve_plan *plan, varve_plan_step *step, varve_map *passed) {
    for (varve_entity top = step->entity; top; top = planned_parent(plan, top)) {
        const varve_plan_step *walker = varve_map_next(passed, varve_slot(top), &(size_t){0});
        if (walker == step) {
            return VARVE_PLAN_REFUSE(plan, step->move, VARVE_ERR_CYCLE,
                                     "that would be a cycle, making " VARVE_ENTITY_FORMAT " its own ancestor",
                                     VARVE_ENTITY_PARTS(top));
        }
        if (walker) {
            return VARVE_OK;
        }
        if (!varve_map_reserve(&plan->world->storage.memory, passed, 1, "scratch memory")) {
            return VARVE_ERR_MEMORY;
        }
        varve_map_insert(passed, varve_slot(top), step);
    }
    return VARVE_OK;
}

static varve_status check_moves(const varve_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_diff_entry *move = plan->steps[i].move;
        if (move && move->after.parent && !will_live(plan, move->after.parent)) {
            return VARVE_PLAN_REFUSE(plan, move, VARVE_ERR_STALE,
                                     "the parent, " VARVE_ENTITY_FORMAT ", would not be alive",
                                     VARVE_ENTITY_PARTS(move->after.parent));
        }
    }
    varve_map passed = {0};
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < plan->step_count; i++) {
        status = plan->steps[i].move ? check_ancestors(plan, &plan->steps[i], &passed) : VARVE_OK;
    }
    varve_map_discard(&plan->world->storage.memory, &passed);
    return status;
}

varve_status varve_plan_check_tree(varve_plan *plan) {
    const varve_status status = list_deaths(plan);
    return status == VARVE_OK ? check_moves(plan) : status;
}

/* ---- Committing ---- */

void varve_plan_unlink(const varve_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++) {
        const varve_plan_step *step = &plan->steps[i];
        if (step->death || (step->move && !step->is_birth)) {
            varve_hierarchy_unlink(plan->world, varve_slot(step->entity));
        }
    }
}

static void link_step(varve_world *world, varve_plan_step *step) {
    assert(step->move); /* no step is on a stack twice, since siblings form no cycle */
    const varve_diff_state to = step->move->after;
    step->move = NULL;
    if (!to.parent) {
        return;
    }
    varve_entity next_sibling = 0;
    if (!to.previous) {
        next_sibling = varve_first_child(world, to.parent);
    } else if (varve_parent(world, to.previous) == to.parent) {
        next_sibling = varve_next_sibling(world, to.previous);
    }
    varve_hierarchy_link(world, varve_slot(step->entity), varve_slot(to.parent), varve_slot(next_sibling));
}

void varve_plan_link(const varve_plan *plan) {
    for (size_t i = 0; i < plan->step_count; i++) {
        varve_plan_step *stack = NULL;
        for (varve_plan_step *step = &plan->steps[i]; step && step->move;
             step = step_of(plan, step->move->after.previous)) {
            push(&stack, step);
        }
        while (stack) {
            link_step(plan->world, pop(&stack));
        }
    }
}
