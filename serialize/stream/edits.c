#include "serialize/stream/edits.h"

#include "core/world/id_types.h"
#include "storage/next_handle.h"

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
    varve_plan_step *step = staged ? varve_plan_add(&edits->plan, entity, true, count) : NULL;
    if (!step) {
        return false;
    }
    *staged = id;
    for (size_t i = 0; i < count; i++) {
        step->values[step->value_count++] = (varve_plan_value){NULL, types[i], staged, VARVE_ON_ADD};
    }
    return true;
}

varve_status varve_edits_close(varve_edits *edits, varve_status status) {
    if (status == VARVE_OK) {
        status = varve_plan_finish(&edits->plan);
    } else {
        varve_plan_drop(&edits->plan);
    }
    if (!varve_took_effect(status)) {
        varve_world_forget_types(edits->plan.world, edits->first_new_type);
    }
    return status;
}
