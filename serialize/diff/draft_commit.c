/* Turns a draft into a plan, and carries that out. */
#include "core/world/lifecycle.h"
#include "serialize/diff/draft.h"
#include "serialize/diff/plan.h"

#include <stdlib.h>

static bool is_silenced(const varve_draft *draft, varve_entity entity) {
    for (; entity && draft->has_unannounced; entity = varve_draft_parent(draft, entity)) {
        const varve_draft_entity *found = varve_draft_recall(&draft->touched, entity);
        if (found && found->is_unannounced) {
            return true;
        }
    }
    return false;
}

/* A plan takes a move in the form of a diff's entry. */
static const varve_diff_entry *move_of(varve_draft *draft, const varve_draft_entity *touched) {
    varve_diff_entry *move = varve_draft_take(draft, 1, sizeof *move);
    if (move) {
        *move = (varve_diff_entry){.kind = VARVE_DIFF_REPARENTED,
                                   .entity = touched->entity,
                                   .after = {.parent = touched->parent, .previous = touched->previous}};
    }
    return move;
}

static void plan_value(varve_draft *draft, varve_plan_step *step, const varve_draft_value *staged) {
    const varve_type *type = staged->type;
    const void *present = step->entity ? varve_present_value(draft->world, step->entity, type)
                                       : varve_resource(draft->world, (varve_component){type->id});
    if (!present == !staged->value && (!present || type->desc.size == 0)) {
        return;
    }
    const uint32_t event = !present ? VARVE_ON_ADD : staged->value ? VARVE_ON_SET : VARVE_ON_REMOVE;
    step->values[step->value_count++] = (varve_plan_value){NULL, type, staged->value, event};
}

static void plan_entity(varve_draft *draft, varve_plan *plan, const varve_draft_entity *touched) {
    varve_plan_step step = {.entity = touched->entity,
                            .move = touched->is_moved ? move_of(draft, touched) : NULL,
                            .values = plan->values + plan->value_count,
                            .is_birth = touched->is_new,
                            .is_unannounced = is_silenced(draft, touched->entity)};
    for (const varve_draft_value *staged = touched->values; staged; staged = staged->next) {
        plan_value(draft, &step, staged);
    }
    if (step.is_birth || step.move || step.value_count > 0) {
        plan->steps[plan->step_count++] = step;
        plan->value_count += step.value_count;
    }
}

static int by_slot(const void *left, const void *right) {
    const uint32_t a = varve_slot(((const varve_plan_step *)left)->entity);
    const uint32_t b = varve_slot(((const varve_plan_step *)right)->entity);
    return (a > b) - (a < b);
}

static size_t count_values(const varve_draft_entity *holder) {
    size_t count = 0;
    for (const varve_draft_value *staged = holder->values; staged; staged = staged->next) {
        count++;
    }
    return count;
}

static void make_plan(varve_draft *draft, varve_plan *plan) {
    size_t value_count = count_values(&draft->resources);
    for (size_t i = 0; i < draft->entities.count; i++) {
        value_count += count_values(draft->entities.items[i]);
    }
    if (!(plan->steps = varve_draft_take(draft, draft->entities.count, sizeof *plan->steps)) ||
        !(plan->values = varve_draft_take(draft, value_count, sizeof *plan->values))) {
        return;
    }
    for (size_t i = 0; i < draft->entities.count; i++) {
        plan_entity(draft, plan, draft->entities.items[i]);
    }
    qsort(plan->steps, plan->step_count, sizeof *plan->steps, by_slot);
    plan->resources.values = plan->values + plan->value_count;
    for (const varve_draft_value *staged = draft->resources.values; staged; staged = staged->next) {
        plan_value(draft, &plan->resources, staged);
    }
    plan->value_count += plan->resources.value_count;
}

typedef struct drafted_plan {
    varve_plan plan;
    varve_draft *draft;
} drafted_plan;

static void on_reserved(varve_plan *plan) {
    varve_draft *draft = ((drafted_plan *)plan)->draft;
    if (draft->on_reserved) {
        draft->on_reserved(draft);
    }
}

static void destroy_doomed(varve_draft *draft) {
    varve_world *world = draft->world;
    for (size_t i = 0; i < draft->doomed.count; i++) {
        const varve_entity root = draft->doomed.items[i];
        varve_storage_release_reserved(&world->storage);
        varve_removals_release_reserved(&world->removals);
        if (varve_is_alive(world, root) && varve_subtree_destroy(world, root) != VARVE_OK) {
            draft->status =
                VARVE_FAIL(varve_world_host(world), VARVE_ERR_PARTIAL,
                           "all else is done, but " VARVE_ENTITY_FORMAT " could not be destroyed: %s",
                           VARVE_ENTITY_PARTS(root), varve_last_error(world)->message);
        }
    }
}

varve_status varve_draft_commit(varve_draft *draft) {
    drafted_plan drafted = {{.world = draft->world, .on_reserved = on_reserved}, draft};
    const bool is_empty = draft->entities.count == 0 && !draft->resources.values;
    if (!is_empty) {
        make_plan(draft, &drafted.plan);
    } else if (varve_draft_ok(draft)) {
        on_reserved(&drafted.plan);
    }
    if (!varve_draft_ok(draft) || is_empty) {
        return varve_draft_close(draft);
    }
    draft->entities.count = 0; /* the plan owns their values now */
    draft->resources.values = NULL;
    draft->status = varve_plan_carry_out(&drafted.plan);
    if (varve_took_effect(draft->status)) {
        destroy_doomed(draft);
    }
    return varve_draft_close(draft);
}
