/* Sending notices to the observers that want them. */
#include "core/world/world.h"

void varve_notify(varve_world *world, uint32_t event, varve_entity entity, uint32_t id) {
    if (varve_observers_want(&world->observers, event, id)) {
        world->observers.dispatch(world, event, entity, id);
    }
}

void varve_notify_destroy(varve_world *world, varve_entity entity) {
    const varve_table *table = varve_entity_table(world, entity);
    bool wanted =
        world->observers.list.count > 0 && varve_sparse_count(&world->storage, varve_slot(entity)) > 0;
    for (uint32_t i = 0; !wanted && i < table->column_count; i++) {
        wanted = varve_observers_want(&world->observers, VARVE_ON_DESTROY, table->columns[i].id);
    }
    if (wanted) {
        world->observers.dispatch(world, VARVE_ON_DESTROY, entity, 0);
    }
}

void varve_notify_life(varve_world *world, uint32_t event, varve_entity entity) {
    if (world->observers.matchers) {
        world->observers.matchers->hear_life(world, event, entity);
    }
}

bool varve_transitions_add(varve_world *world, varve_transitions *list, uint32_t event, varve_entity entity,
                           uint32_t id) {
    return !world->observers.transitions || world->observers.transitions->add(world, list, event, entity, id);
}

void varve_transitions_announce(varve_world *world, varve_transitions *list, uint32_t event) {
    if (list->count > 0) {
        world->observers.transitions->announce(world, list, event);
    }
}
