#include "core/world/world.h"

static const char purpose[] = "an observer";

typedef void observer_function(const varve_notice *notice, void *user);

_Static_assert(VARVE_CHANNEL_EVENTS / VARVE_ON_ADD == (1 << VARVE_CHANNEL_COUNT) - 1,
               "an event is a channel");

/* ---- Delivering ---- */

static void gather(varve_observers *observers, uint32_t event, uint32_t id) {
    if (id < observers->events.count && (observers->events.items[id] & event)) {
        varve_callback_list_gather(&observers->list, varve_lowest_bit(event / VARVE_ON_ADD), id);
    }
}

static bool is_held_back(const varve_world *world, const varve_type *type) {
    return world->observers.holds_back_local && varve_type_is_local(type);
}

/* For an event of a whole entity: the observers of any component, and of each that it has. */
static void gather_by_entity(varve_world *world, uint32_t event, varve_entity entity) {
    const varve_table *table = varve_entity_table(world, entity);
    for (uint32_t i = 0; i < table->column_count; i++) {
        gather(&world->observers, event, table->columns[i].id);
    }
    for (varve_sparse_walk walk = varve_sparse_walk_of(&world->storage, entity);
         varve_sparse_walk_next(&walk);) {
        if (!is_held_back(world, walk.type)) {
            gather(&world->observers, event, walk.type->id);
        }
    }
}

void varve_observers_call(varve_world *world, varve_notice notice) {
    varve_callback_list *list = &world->observers.list;
    if (list->due.count == 0) {
        return;
    }
    const uint32_t id = notice.component.id;
    const void *old_value = notice.event == VARVE_ON_SET ? varve_old_value(world, notice.entity, id) : NULL;
    notice.world = world;
    notice.commands = world->reactions;
    varve_host_enter(varve_world_host(world));
    for (const varve_callback *due; (due = varve_callback_list_take(&world->storage.memory, list));) {
        notice.component.id = id ? id : (uint32_t)due->subject;
        notice.old_value = due->flags & VARVE_OBSERVE_OLD_VALUE ? old_value : NULL;
        ((observer_function *)due->function)(&notice, due->user);
    }
    varve_host_leave(varve_world_host(world));
}

void varve_observers_call_one(varve_world *world, varve_observer observer, varve_notice notice) {
    varve_callback *found = varve_callback_list_find(&world->observers.list, observer.id);
    if (found) {
        varve_callback_list_gather_one(&world->observers.list, found);
        varve_observers_call(world, notice);
    }
}

void varve_observers_tell_reparent(varve_world *world, varve_entity entity, varve_entity old_parent) {
    gather_by_entity(world, VARVE_ON_REPARENT, entity);
    varve_observers_call(
        world, (varve_notice){.event = VARVE_ON_REPARENT, .entity = entity, .old_parent = old_parent});
}

void varve_observers_tell_held_back(varve_world *world, varve_entity entity, uint32_t id) {
    gather(&world->observers, VARVE_ON_DESTROY, id);
    varve_observers_call(world,
                         (varve_notice){.event = VARVE_ON_DESTROY, .entity = entity, .component = {id}});
    gather(&world->observers, VARVE_ON_REMOVE, 0);
    gather(&world->observers, VARVE_ON_REMOVE, id);
    varve_observers_call(world,
                         (varve_notice){.event = VARVE_ON_REMOVE, .entity = entity, .component = {id}});
}

static void dispatch(varve_world *world, uint32_t event, varve_entity entity, uint32_t id) {
    assert(varve_is_alive(world, entity) && (id == 0) == (event == VARVE_ON_DESTROY));
    const varve_type *type = world->storage.registry.items[id].type;
    if (id == 0) {
        gather_by_entity(world, event, entity);
    } else if (!type->is_switch && !is_held_back(world, type)) {
        gather(&world->observers, event, 0);
        gather(&world->observers, event, id);
    }
    varve_observers_call(world, (varve_notice){.event = event, .entity = entity, .component = {id}});
}

/* ---- Adding and ending ---- */

void varve_observers_note_interest(varve_observers *observers, uint32_t id, uint32_t events) {
    assert(id < observers->events.count);
    observers->events.items[id] |= events;
    observers->any_events |= events;
    if (events & ~(uint32_t)VARVE_ON_REPARENT) {
        varve_watch_filter_add_component(&observers->filter, id);
    }
    if (events & VARVE_DEATH_EVENTS) {
        varve_watch_filter_add_deaths(&observers->filter, id);
    }
}

static void note_interest(varve_world *world, const varve_callback *observer) {
    if (observer->matcher) {
        world->observers.matchers->note_interest(world, observer);
        return;
    }
    const uint32_t events = observer->channels * VARVE_ON_ADD;
    const bool wants_old = (events & VARVE_ON_SET) && (observer->flags & VARVE_OBSERVE_OLD_VALUE);
    varve_observers_note_interest(&world->observers, (uint32_t)observer->subject,
                                  events | (wants_old ? VARVE_WANTS_OLD_VALUE : 0));
}

static void rebuild_filter(varve_world *world) {
    varve_observers *observers = &world->observers;
    observers->filter = (varve_watch_filter){0};
    for (size_t id = 0; (observers->any_events & VARVE_WANTS_OLD_VALUE) && id < observers->events.count;
         id++) {
        observers->events.items[id] &= ~(uint32_t)VARVE_WANTS_OLD_VALUE;
    }
    observers->any_events = 0;
    for (const varve_callback *at = observers->list.first; at;
         at = varve_callback_list_after(&observers->list, at)) {
        note_interest(world, at);
    }
}

/* Frees the matchers of one build's observers, or of all if that is NULL. Those observers are about to end.
 */
static void release_matchers(varve_world *world, const uint32_t *build) {
    const varve_observers *observers = &world->observers;
    for (varve_callback *at = observers->list.first; at;
         at = varve_callback_list_after(&observers->list, at)) {
        if (at->matcher && (!build || at->build == *build)) {
            observers->matchers->release(world, at);
        }
    }
}

static void discard(varve_world *world) {
    varve_observers *observers = &world->observers;
    if (observers->matchers) {
        release_matchers(world, NULL);
        observers->matchers->discard(world);
    }
    varve_callback_list_discard(&world->storage.memory, &observers->list);
    VARVE_DISCARD(&world->storage.memory, &observers->events);
    varve_map_discard(&world->storage.memory, &observers->old_value_map);
    observers->filter = (varve_watch_filter){0};
}

void varve_observers_open(varve_world *world) {
    world->observers.dispatch = dispatch;
    world->observers.discard = discard;
}

bool varve_observers_reserve_id(varve_world *world, size_t id) {
    varve_observers *observers = &world->observers;
    if (!VARVE_RESERVE(&world->storage.memory, &observers->events, id + 1, purpose)) {
        return false;
    }
    while (observers->events.count <= id) {
        observers->events.items[observers->events.count++] = 0;
    }
    return true;
}

varve_callback *varve_observers_add(varve_world *world, const varve_observer_desc *desc) {
    varve_callback_list *list = &world->observers.list;
    assert(world->reactions);
    varve_observers_open(world);
    const varve_callback callback = {.function = (void (*)(void))desc->callback,
                                     .user = desc->user,
                                     .subject = desc->component.id,
                                     .channels = desc->events / VARVE_ON_ADD,
                                     .build = varve_setup_build(world),
                                     .flags = desc->flags};
    const uint32_t id = varve_observers_reserve_id(world, desc->component.id)
                            ? varve_callback_list_add(&world->storage.memory, list, callback, purpose)
                            : 0;
    if (!id) {
        return NULL;
    }
    if ((desc->events & VARVE_ON_REPARENT) || (desc->flags & VARVE_OBSERVE_OLD_VALUE)) {
        varve_transitions_open(world);
    }
    note_interest(world, &callback);
    varve_spawn_cache_clear(&world->spawn_cache);
    return varve_callback_list_find(list, id);
}

static void end_observer(varve_world *world, varve_callback *observer) {
    varve_observers *observers = &world->observers;
    const uint32_t id = (uint32_t)observer->subject;
    if (observer->matcher) {
        observers->matchers->release(world, observer);
    }
    varve_callback_list_end(&world->storage.memory, &observers->list, observer);
    for (uint32_t channel = 0; channel < VARVE_CHANNEL_COUNT; channel++) {
        if (!varve_callback_list_first_of(&observers->list, channel, id)) {
            observers->events.items[id] &= ~((uint32_t)VARVE_ON_ADD << channel);
        }
    }
    if (varve_watch_filter_note_end(&observers->filter, observers->list.count)) {
        rebuild_filter(world);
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
    const varve_matchers *matchers = world->observers.matchers;
    for (varve_callback *found; matchers && (found = matchers->naming(world, component));) {
        end_observer(world, found);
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
    release_matchers(world, &builds.leaving);
    varve_callback_list_hand_over(&world->storage.memory, &observers->list, builds);
    for (size_t id = 0; id < observers->events.count; id++) {
        observers->events.items[id] = 0;
    }
    rebuild_filter(world);
}
