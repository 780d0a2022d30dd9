#include "core/world/world.h"

static const char purpose[] = "an observer";

typedef void observer_function(const varve_notice *notice, void *user);

_Static_assert(VARVE_ALL_EVENTS / VARVE_ON_ADD == (1 << VARVE_CHANNEL_COUNT) - 1, "an event is a channel");

/* ---- Delivering ---- */

static void gather(varve_observers *observers, uint32_t event, uint32_t id) {
    if (id < observers->events.count && (observers->events.items[id] & event)) {
        varve_callback_list_gather(&observers->list, varve_lowest_bit(event / VARVE_ON_ADD), id);
    }
}

static void gather_destroy(varve_world *world, varve_entity entity) {
    const varve_table *table = varve_table_at(&world->storage, varve_world_locate(world, entity));
    for (uint32_t i = 1; i < table->column_count; i++) {
        gather(&world->observers, VARVE_ON_DESTROY, table->columns[i].id);
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        gather(&world->observers, VARVE_ON_DESTROY, walk.type->id);
    }
}

static void dispatch(varve_world *world, uint32_t event, varve_entity entity, uint32_t id) {
    varve_observers *observers = &world->observers;
    assert(varve_is_alive(world, entity) && (id == 0) == (event == VARVE_ON_DESTROY));
    if (id != 0 && world->storage.registry.items[id].type->is_switch) {
        return;
    }
    gather(observers, event, 0);
    if (id == 0) {
        gather_destroy(world, entity);
    } else {
        gather(observers, event, id);
    }
    varve_host_enter(varve_world_host(world));
    for (const varve_callback *due;
         (due = varve_callback_list_take(&world->storage.memory, &observers->list));) {
        const varve_notice notice = {
            world, world->reactions, event, entity, {id ? id : (uint32_t)due->subject}};
        ((observer_function *)due->function)(&notice, due->user);
    }
    varve_host_leave(varve_world_host(world));
}

/* ---- Adding and ending ---- */

static void note_interest(varve_observers *observers, const varve_callback *observer) {
    const uint32_t id = (uint32_t)observer->subject, events = observer->channels * VARVE_ON_ADD;
    assert(id < observers->events.count);
    observers->events.items[id] |= events;
    varve_watch_filter_add_component(&observers->filter, id);
    if (events & VARVE_DEATH_EVENTS) {
        varve_watch_filter_add_deaths(&observers->filter, id);
    }
}

static void rebuild_filter(varve_observers *observers) {
    observers->filter = (varve_watch_filter){0};
    for (const varve_callback *at = observers->list.first; at;
         at = varve_callback_list_after(&observers->list, at)) {
        note_interest(observers, at);
    }
}

static void discard(varve_world *world) {
    varve_callback_list_discard(&world->storage.memory, &world->observers.list);
    VARVE_DISCARD(&world->storage.memory, &world->observers.events);
    world->observers.filter = (varve_watch_filter){0};
}

varve_observer varve_observers_add(varve_world *world, const varve_observer_desc *desc) {
    varve_observers *observers = &world->observers;
    varve_memory *memory = &world->storage.memory;
    const size_t id = desc->component.id;
    assert(world->reactions && desc->events);
    observers->dispatch = dispatch;
    observers->discard = discard;
    if (!VARVE_RESERVE(memory, &observers->events, id + 1, purpose)) {
        return (varve_observer){0};
    }
    while (observers->events.count <= id) {
        observers->events.items[observers->events.count++] = 0;
    }
    const varve_callback callback = {.function = (void (*)(void))desc->callback,
                                     .user = desc->user,
                                     .subject = id,
                                     .channels = desc->events / VARVE_ON_ADD,
                                     .build = varve_setup_build(world)};
    const varve_observer added = {varve_callback_list_add(memory, &observers->list, callback, purpose)};
    if (added.id) {
        note_interest(observers, &callback);
        varve_spawn_cache_clear(&world->spawn_cache);
    }
    return added;
}

static void end_observer(varve_world *world, varve_callback *observer) {
    varve_observers *observers = &world->observers;
    const uint32_t id = (uint32_t)observer->subject;
    varve_callback_list_end(&world->storage.memory, &observers->list, observer);
    for (uint32_t channel = 0; channel < VARVE_CHANNEL_COUNT; channel++) {
        if (!varve_callback_list_first_of(&observers->list, channel, id)) {
            observers->events.items[id] &= ~((uint32_t)VARVE_ON_ADD << channel);
        }
    }
    if (varve_watch_filter_note_end(&observers->filter, observers->list.count)) {
        rebuild_filter(observers);
    }
}

void varve_observers_end(varve_world *world, varve_observer observer) {
    varve_callback *found = varve_callback_list_find(&world->observers.list, observer.id);
    if (found) {
        end_observer(world, found);
    }
}

void varve_observers_forget(varve_world *world, varve_component component) {
    for (uint32_t channel = 0; channel < VARVE_CHANNEL_COUNT; channel++) {
        for (varve_callback *first;
             (first = varve_callback_list_first_of(&world->observers.list, channel, component.id));) {
            end_observer(world, first);
        }
    }
}

void varve_observers_end_all_of(varve_world *world, const void *user) {
    for (varve_callback *at = world->observers.list.first, *next; at; at = next) {
        next = varve_callback_list_after(&world->observers.list, at);
        if (at->user == user) {
            end_observer(world, at);
        }
    }
}

void varve_observers_hand_over(varve_world *world, varve_build_pair builds) {
    varve_observers *observers = &world->observers;
    varve_callback_list_hand_over(&world->storage.memory, &observers->list, builds);
    for (size_t id = 0; id < observers->events.count; id++) {
        observers->events.items[id] = 0;
    }
    rebuild_filter(observers);
}
