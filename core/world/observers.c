#include "core/world/world.h"

static const char purpose[] = "an observer";

static void note_interest(varve_observers *observers, const varve_observer_desc *desc) {
    assert(desc->component.id < observers->events.count);
    observers->events.items[desc->component.id] |= desc->events;
    varve_watch_filter_add_component(&observers->filter, desc->component.id);
    if (desc->events & VARVE_DEATH_EVENTS) {
        varve_watch_filter_add_deaths(&observers->filter, desc->component.id);
    }
}

/* Takes ended observers out of the list, unless a notice is going through it, and summarises the rest. */
static void drop_ended(varve_observers *observers) {
    if (observers->dispatching || !observers->has_ended) {
        return;
    }
    size_t kept = 0;
    observers->filter = (varve_watch_filter){0};
    for (size_t i = 0; i < observers->list.count; i++) {
        observers->events.items[observers->list.items[i].desc.component.id] = 0;
    }
    for (size_t i = 0; i < observers->list.count; i++) {
        const varve_observer_entry entry = observers->list.items[i];
        if (entry.desc.events) {
            note_interest(observers, &entry.desc);
            observers->list.items[kept++] = entry;
        }
    }
    observers->list.count = kept;
    observers->has_ended = false;
}

varve_observer varve_observers_add(varve_world *world, const varve_observer_desc *desc) {
    varve_observers *observers = &world->observers;
    varve_memory *memory = &world->storage.memory;
    const size_t id = desc->component.id;
    assert(world->reactions && desc->events && observers->last_id < UINT32_MAX);
    if (!VARVE_RESERVE(memory, &observers->events, id + 1, purpose) ||
        !VARVE_RESERVE(memory, &observers->list, observers->list.count + 1, purpose)) {
        return (varve_observer){0};
    }
    while (observers->events.count <= id) {
        observers->events.items[observers->events.count++] = 0;
    }
    note_interest(observers, desc);
    varve_spawn_cache_clear(&world->spawn_cache);
    observers->list.items[observers->list.count++] =
        (varve_observer_entry){*desc, ++observers->last_id, varve_setup_build(world)};
    return (varve_observer){observers->last_id};
}

static void end_observers(varve_observers *observers, varve_observer observer, varve_component component) {
    for (size_t i = 0; i < observers->list.count; i++) {
        varve_observer_entry *entry = &observers->list.items[i];
        if (entry->id == observer.id || (component.id != 0 && entry->desc.component.id == component.id)) {
            entry->desc.events = 0;
            observers->has_ended = true;
        }
    }
    drop_ended(observers);
}

void varve_observers_end(varve_world *world, varve_observer observer) {
    end_observers(&world->observers, observer, (varve_component){0});
}

void varve_observers_forget(varve_world *world, varve_component component) {
    end_observers(&world->observers, (varve_observer){0}, component);
}

static uint32_t build_of(const void *entry) {
    return ((const varve_observer_entry *)entry)->build;
}

void varve_observers_hand_over(varve_world *world, varve_build_pair builds) {
    varve_observers *observers = &world->observers;
    VARVE_HAND_OVER(&observers->list, build_of, builds);
    for (size_t id = 0; id < observers->events.count; id++) {
        observers->events.items[id] = 0;
    }
    observers->has_ended = true;
    drop_ended(observers);
}

void varve_observers_discard(varve_world *world) {
    VARVE_DISCARD(&world->storage.memory, &world->observers.list);
    VARVE_DISCARD(&world->storage.memory, &world->observers.events);
    world->observers.filter = (varve_watch_filter){0};
}

static void dispatch(varve_world *world, uint32_t event, varve_entity entity, uint32_t id) {
    varve_observers *observers = &world->observers;
    assert(!observers->dispatching && varve_is_alive(world, entity));
    observers->dispatching = true;
    varve_host_enter(varve_world_host(world));
    /* By index and by value, since a callback may add observers and so move the list. */
    for (size_t i = 0, count = observers->list.count; i < count; i++) {
        const varve_observer_desc desc = observers->list.items[i].desc;
        const bool destroying = event == VARVE_ON_DESTROY;
        if ((desc.events & event) &&
            (desc.component.id == 0 ||
             (destroying ? varve_has(world, entity, desc.component) : desc.component.id == id))) {
            desc.callback(
                &(varve_notice){
                    world, world->reactions, event, entity, {destroying ? desc.component.id : id}},
                desc.user);
        }
    }
    varve_host_leave(varve_world_host(world));
    observers->dispatching = false;
    drop_ended(observers);
}

void varve_notify(varve_world *world, uint32_t event, varve_entity entity, uint32_t id) {
    if (varve_observers_want(&world->observers, event, id)) {
        dispatch(world, event, entity, id);
    }
}

void varve_notify_destroy(varve_world *world, varve_entity entity) {
    const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
    bool wanted =
        world->observers.list.count > 0 && varve_sparse_count(&world->storage, varve_slot(entity)) > 0;
    for (uint32_t i = 0; !wanted && i < table->column_count; i++) {
        wanted = varve_observers_want(&world->observers, VARVE_ON_DESTROY, table->columns[i].id);
    }
    if (wanted) {
        dispatch(world, VARVE_ON_DESTROY, entity, 0);
    }
}
