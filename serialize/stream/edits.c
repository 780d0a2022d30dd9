#include "serialize/stream/edits.h"

#include "core/world/id_types.h"
#include "storage/next_handle.h"

#include <stdlib.h>

varve_status varve_edits_open(varve_edits *edits, varve_world *world) {
    *edits = (varve_edits){.plan.world = world, .first_new_type = (uint32_t)world->storage.registry.count};
    return varve_world_save_external(world, VARVE_TO_KEEP);
}

varve_entity varve_edits_new_handle(varve_edits *edits) {
    varve_storage *storage = &edits->plan.world->storage;
    varve_entity handle = 0;
    varve_index_next_handle(&storage->contents, &storage->index, &edits->last_slot, &handle);
    return handle;
}

varve_plan_step *varve_edits_add(varve_edits *edits, varve_entity entity, bool is_birth, size_t value_count) {
    varve_world *world = edits->plan.world;
    varve_plan_value *values = varve_world_scratch(world, value_count, sizeof *values);
    if (!values || !VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, &edits->steps)) {
        return NULL;
    }
    varve_plan_step *step = &edits->steps.items[edits->steps.count++];
    *step = (varve_plan_step){.entity = entity, .values = values, .is_birth = is_birth};
    return step;
}

bool varve_edits_move(varve_edits *edits, varve_plan_step *step, varve_entity parent, varve_entity previous) {
    varve_diff_entry *move = varve_world_scratch(edits->plan.world, 1, sizeof *move);
    if (move) {
        *move = (varve_diff_entry){.kind = VARVE_DIFF_REPARENTED,
                                   .entity = step->entity,
                                   .after = {.parent = parent, .previous = previous}};
    }
    step->move = move;
    return move != NULL;
}

bool varve_edits_destroy(varve_edits *edits, varve_entity entity) {
    static const varve_diff_entry death = {.kind = VARVE_DIFF_DESTROYED};
    varve_plan_step *step = varve_edits_add(edits, entity, false, 0);
    if (step) {
        step->death = &death;
    }
    return step != NULL;
}

/* NULL after reporting. */
static const varve_type *library_type(varve_world *world, const char *name) {
    const varve_type *type = varve_storage_lookup(&world->storage, name);
    return type || !varve_id_types_register(world, name) ? type : varve_storage_lookup(&world->storage, name);
}

bool varve_edits_add_away(varve_edits *edits, varve_entity entity, varve_id id) {
    varve_world *world = edits->plan.world;
    const varve_type *types[] = {library_type(world, VARVE_AWAY_NAME),
                                 varve_type_of(&world->storage, VARVE_DISABLED),
                                 library_type(world, VARVE_ID_NAME)};
    const size_t count = VARVE_DETAIL_LENGTH(types) - (id == 0);
    varve_id *staged = types[0] && types[2] ? varve_world_scratch(world, 1, sizeof id) : NULL;
    varve_plan_step *step = staged ? varve_edits_add(edits, entity, true, count) : NULL;
    if (!step) {
        return false;
    }
    *staged = id;
    for (size_t i = 0; i < count; i++) {
        step->values[step->value_count++] = (varve_plan_value){NULL, types[i], staged, VARVE_ON_ADD};
    }
    return true;
}

/* ---- Applying ---- */

static int by_slot_with_deaths_first(const void *left, const void *right) {
    const varve_plan_step *a = left, *b = right;
    if (varve_slot(a->entity) != varve_slot(b->entity)) {
        return varve_slot(a->entity) < varve_slot(b->entity) ? -1 : 1;
    }
    return (a->death == NULL) - (b->death == NULL);
}

static void unstage(varve_world *world, const varve_plan_step *step) {
    varve_plan_drop(&(varve_plan){.world = world, .values = step->values, .value_count = step->value_count});
}

varve_status varve_edits_close(varve_edits *edits, varve_status status) {
    varve_plan *plan = &edits->plan;
    plan->steps = edits->steps.items;
    plan->step_count = edits->steps.count;
    if (status == VARVE_OK) {
        if (plan->step_count > 1) {
            qsort(plan->steps, plan->step_count, sizeof *plan->steps, by_slot_with_deaths_first);
        }
        status = varve_plan_carry_out(plan);
    }
    if (!varve_took_effect(status)) {
        for (size_t i = 0; i < plan->step_count; i++) {
            unstage(plan->world, &plan->steps[i]);
        }
        unstage(plan->world, &plan->resources);
        varve_world_forget_types(plan->world, edits->first_new_type);
    }
    return status;
}
