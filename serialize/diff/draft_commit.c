/* Turns a draft into a plan, and carries that out. */
#include "core/world/lifecycle.h"
#include "serialize/diff/draft.h"
#include "serialize/diff/plan.h"

static bool is_silenced(const varve_draft *draft, varve_entity entity) {
    for (; entity && draft->has_unannounced; entity = varve_draft_parent(draft, entity)) {
        const varve_draft_entity *found = varve_draft_recall(&draft->touched, entity);
        if (found && found->is_unannounced) {
            return true;
        }
    }
    return false;
}

static void plan_values(const varve_draft *draft, varve_plan_step *step, const varve_draft_entity *holder) {
    for (const varve_draft_value *staged = holder->values; staged; staged = staged->next) {
        const varve_type *type = staged->type;
        const void *present = step->entity ? varve_present_value(draft->world, step->entity, type)
                                           : varve_resource(draft->world, (varve_component){type->id});
        if (!present == !staged->value && (!present || type->desc.size == 0)) {
            continue;
        }
        const uint32_t event = !present ? VARVE_ON_ADD : staged->value ? VARVE_ON_SET : VARVE_ON_REMOVE;
        step->values[step->value_count++] = (varve_plan_value){NULL, type, staged->value, event};
    }
}

static size_t count_values(const varve_draft_entity *holder) {
    size_t count = 0;
    for (const varve_draft_value *staged = holder->values; staged; staged = staged->next) {
        count++;
    }
    return count;
}

static bool plan_entity(varve_draft *draft, varve_plan *plan, const varve_draft_entity *touched) {
    varve_plan_step *step = varve_plan_add(plan, touched->entity, touched->is_new, count_values(touched));
    if (!step || (touched->is_moved && !varve_plan_move(plan, step, touched->parent, touched->previous))) {
        return false;
    }
    step->is_unannounced = is_silenced(draft, touched->entity);
    plan_values(draft, step, touched);
    if (!step->is_birth && !step->move && step->value_count == 0) {
        plan->step_count--;
    }
    return true;
}

/* False after reporting that there is no memory. The draft still owns the values. */
static bool make_plan(varve_draft *draft, varve_plan *plan) {
    for (size_t i = 0; i < draft->entities.count; i++) {
        if (!plan_entity(draft, plan, draft->entities.items[i])) {
            return false;
        }
    }
    plan->resources.values =
        varve_world_scratch(draft->world, count_values(&draft->resources), sizeof(varve_plan_value));
    if (!plan->resources.values) {
        return false;
    }
    plan_values(draft, &plan->resources, &draft->resources);
    return true;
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
    if (!varve_draft_ok(draft)) {
        return varve_draft_close(draft);
    }
    if (draft->entities.count == 0 && !draft->resources.values) {
        on_reserved(&drafted.plan);
        return varve_draft_close(draft);
    }
    if (!make_plan(draft, &drafted.plan)) {
        draft->status = VARVE_ERR_MEMORY;
        return varve_draft_close(draft);
    }
    draft->entities.count = 0; /* the plan owns their values now */
    draft->resources.values = NULL;
    draft->status = varve_plan_finish(&drafted.plan);
    if (varve_took_effect(draft->status)) {
        destroy_doomed(draft);
    }
    return varve_draft_close(draft);
}
