#include "core/world/transitions.h"

#include "core/world/world.h"

#include <stdlib.h>

static const char purpose[] = "an old value";

/* ---- Old values ---- */

/* It lies in scratch memory, and is destroyed when the call ends. */
typedef struct varve_old_value_record {
    struct varve_old_value_record *next;
    const varve_type *type;
    uint64_t key;
    void *value;
    bool is_filled; /* false until a replaced value has been handed over */
} old_value;

static uint64_t key_of(varve_entity entity, uint32_t id) {
    return (uint64_t)id << 32 | varve_slot(entity);
}

static old_value *find_old_value(const varve_world *world, varve_entity entity, uint32_t id) {
    return varve_map_next(&world->observers.old_value_map, key_of(entity, id), &(size_t){0});
}

static bool keep_old_value(varve_world *world, varve_entity entity, const varve_type *type, bool copies) {
    varve_observers *observers = &world->observers;
    varve_memory *memory = &world->storage.memory;
    /* A scene's hooks may set one value twice, in calls that share their end with a restore's. */
    const old_value *earlier = find_old_value(world, entity, type->id);
    if (earlier) {
        varve_map_remove(&observers->old_value_map, earlier->key, earlier);
    }
    if (copies && varve_type_is_move_only(type)) {
        return true;
    }
    old_value *old = varve_world_scratch(world, 1, sizeof *old);
    void *value =
        old ? varve_arena_array(memory, &world->scratch, 1, type->desc.size, type->desc.align, purpose)
            : NULL;
    if (!value || !varve_map_reserve(memory, &observers->old_value_map, 1, purpose) ||
        (copies && !varve_type_copy(varve_world_host(world), type, value,
                                    varve_get(world, entity, (varve_component){type->id}), 1))) {
        return false;
    }
    *old = (old_value){observers->old_values, type, key_of(entity, type->id), value, copies};
    observers->old_values = old;
    varve_map_insert(&observers->old_value_map, old->key, old);
    return true;
}

static bool take_old_value(varve_world *world, varve_entity entity, const varve_type *type, void *value) {
    old_value *old = find_old_value(world, entity, type->id);
    if (!old || old->is_filled) {
        return false;
    }
    varve_type_relocate(type, old->value, value, 1);
    old->is_filled = true;
    return true;
}

static void release_old_values(varve_world *world) {
    varve_observers *observers = &world->observers;
    for (const old_value *old; (old = observers->old_values);) {
        observers->old_values = old->next;
        if (varve_map_next(&observers->old_value_map, old->key, &(size_t){0}) == old) {
            varve_map_remove(&observers->old_value_map, old->key, old);
        }
        varve_type_destroy(varve_world_host(world), old->type, old->value, old->is_filled);
    }
}

const void *varve_old_value(const varve_world *world, varve_entity entity, uint32_t id) {
    const old_value *old = find_old_value(world, entity, id);
    return old && old->is_filled ? old->value : NULL;
}

/* ---- Listing ---- */

static bool append(varve_world *world, varve_transitions *list, varve_transition change) {
    if (!VARVE_ARENA_RESERVE_ONE(&world->storage.memory, &world->scratch, list)) {
        return false;
    }
    VARVE_APPEND(list, change);
    return true;
}

static bool add_set(varve_world *world, varve_transitions *list, varve_transition set, bool copies) {
    const varve_observers *observers = &world->observers;
    return (!varve_observers_want(observers, VARVE_WANTS_OLD_VALUE, set.type->id) ||
            keep_old_value(world, set.entity, set.type, copies)) &&
           (!varve_observers_want(observers, VARVE_MATCHES_VALUE, set.type->id) || append(world, list, set));
}

static bool add_presence(varve_world *world, varve_transitions *list, varve_transition change) {
    const varve_storage *storage = &world->storage;
    if (change.type->is_switch) {
        change.event = VARVE_ON_TOGGLE;
        change.type = varve_type_of(storage, varve_switched_by(storage, change.type));
    }
    if (!change.type || !varve_observers_want(&world->observers, VARVE_MATCHES_PRESENCE, change.type->id)) {
        return true;
    }
    /* A switch goes with its component, and afterwards nothing else would say that it had been off. */
    const varve_sparse_set *off = storage->registry.items[change.type->id].off;
    const bool loses_switch =
        change.event == VARVE_ON_REMOVE && off && varve_sparse_has_slot(off, varve_slot(change.entity));
    return append(world, list, change) &&
           (!loses_switch ||
            append(world, list, (varve_transition){change.entity, VARVE_ON_TOGGLE, change.type, 0}));
}

static bool add(varve_world *world, varve_transitions *list, uint32_t event, varve_entity entity,
                uint32_t id) {
    const varve_type *type = varve_type_of(&world->storage, (varve_component){id});
    if (!varve_is_alive(world, entity)) {
        const bool is_listed = list->count > 0 && list->items[list->count - 1].entity == entity;
        return !world->observers.matchers || is_listed ||
               append(world, list, (varve_transition){.entity = entity, .event = VARVE_ON_ENTER});
    }
    if (event == VARVE_ON_REPARENT) {
        const varve_index *index = &world->storage.index;
        const varve_entity parent = varve_handle_at(index, varve_parent_slot(index, varve_slot(entity)));
        return !(world->observers.any_events & VARVE_ON_REPARENT) ||
               append(world, list, (varve_transition){entity, event, NULL, parent});
    }
    assert(type);
    if (event == VARVE_ON_SET || event == VARVE_ON_REPLACE) {
        return add_set(world, list, (varve_transition){entity, VARVE_ON_SET, type, 0}, event == VARVE_ON_SET);
    }
    return add_presence(world, list, (varve_transition){entity, event, type, 0});
}

/* ---- Announcing ---- */

static int by_slot_and_name(const void *left, const void *right) {
    const varve_transition *a = left, *b = right;
    if (a->entity != b->entity) {
        return varve_slot(a->entity) < varve_slot(b->entity) ? -1 : 1;
    }
    return strcmp(a->type ? a->type->desc.name : "", b->type ? b->type->desc.name : "");
}

static void announce_entity(varve_world *world, const varve_transition *changes, size_t count,
                            uint32_t event) {
    const varve_matchers *matchers = world->observers.matchers;
    if (changes->event == VARVE_ON_ENTER) {
        if (event == VARVE_ON_ENTER) {
            varve_notify_life(world, event, changes->entity);
        }
        return;
    }
    for (size_t i = 0; event == VARVE_ON_ENTER && i < count; i++) {
        if (changes[i].event == VARVE_ON_REPARENT) {
            varve_observers_tell_reparent(world, changes[i].entity, changes[i].old_parent);
        }
    }
    if (matchers) {
        matchers->hear_changes(world, changes, count, event);
    }
}

static void announce(varve_world *world, varve_transitions *list, uint32_t event) {
    assert(event == VARVE_ON_LEAVE || event == VARVE_ON_ENTER);
    if (list->needs_sort) {
        qsort(list->items, list->count, sizeof *list->items, by_slot_and_name);
        list->needs_sort = false;
    }
    for (size_t first = 0, end = 0; first < list->count; first = end) {
        while (end < list->count && list->items[end].entity == list->items[first].entity) {
            end++;
        }
        announce_entity(world, list->items + first, end - first, event);
    }
}

void varve_transitions_open(varve_world *world) {
    static const varve_transition_hooks hooks = {add, announce, take_old_value, release_old_values};
    world->observers.transitions = &hooks;
}
