#include "core/links/referrers.h"

#include "core/links/lowest_slots.h"

enum {
    PAGE = 128 /* entities that are listed at a time */
};

/* ---- Referrers ---- */

typedef struct lookup {
    varve_reference_walk walk;
    varve_entity target;
    uint32_t after;
    bool counts_all; /* even those for which there is no room */
    varve_lowest_slots found;
} lookup;

static bool holds(const varve_type *type, const void *value, varve_entity target) {
    const varve_reference_filter filter = varve_references_to(&target, VARVE_ALL_POLICIES);
    return value && varve_references_any(type, value, &filter);
}

/* Whether an entity refers to the target through a type that the walk has passed, and so was offered then. */
static bool was_offered(const lookup *work, varve_entity entity) {
    const varve_reference_walk *walk = &work->walk;
    const varve_storage *storage = &walk->world->storage;
    for (size_t i = 0; walk->wanted.id == 0 && work->found.count > 0 && i + 1 < walk->next; i++) {
        const varve_type *type =
            walk->references ? walk->references->types[i].type : storage->registry.items[i].type;
        if (type && type->shape.policies &&
            holds(type, varve_value_in_slot(storage, (varve_component){type->id}, varve_slot(entity)),
                  work->target)) {
            return true;
        }
    }
    return false;
}

static bool offer_pending(void *user, const varve_entity *entities, const char *values, size_t count) {
    lookup *work = user;
    const varve_type *type = work->walk.type;
    for (size_t i = 0; i < count; i++) {
        if (varve_slot(entities[i]) > work->after &&
            holds(type, values + i * type->desc.size, work->target) && !was_offered(work, entities[i])) {
            varve_lowest_slots_offer(&work->found, entities[i]);
        }
    }
    return true;
}

static void offer_filed(lookup *work) {
    const varve_reference_walk *walk = &work->walk;
    varve_entity page[PAGE];
    size_t wanted = work->counts_all ? SIZE_MAX : work->found.capacity;
    for (uint32_t after = work->after; wanted > 0;) {
        const size_t room = VARVE_MIN(wanted, PAGE);
        const size_t count =
            varve_field_index_list(walk->world, walk->index, work->target, after, page, room);
        for (size_t i = 0; i < count; i++) {
            after = varve_slot(page[i]);
            if ((walk->is_caught_up || !varve_field_index_is_pending(walk->world, walk->index, after)) &&
                !was_offered(work, page[i])) {
                varve_lowest_slots_offer(&work->found, page[i]);
                wanted--;
            }
        }
        wanted = count < room ? 0 : wanted;
    }
}

static size_t look_up(lookup *work) {
    varve_reference_walk *walk = &work->walk;
    while (work->target && varve_reference_walk_next(walk)) {
        /* The usual case: one index has the answer, in order, and it fits. */
        if (walk->is_caught_up && walk->wanted.id) {
            const size_t count = varve_field_index_list(walk->world, walk->index, work->target, work->after,
                                                        work->found.items, work->found.capacity);
            if (count < work->found.capacity || !work->counts_all) {
                return count;
            }
            work->found.count = count;
            work->after = count > 0 ? varve_slot(work->found.items[count - 1]) : work->after;
        }
        if (walk->index) {
            offer_filed(work);
        }
        if (!walk->is_caught_up) {
            varve_field_index_search_pending(walk->index,
                                             (varve_written_search){.storage = &walk->world->storage,
                                                                    .component = {walk->type->id},
                                                                    .visit = offer_pending,
                                                                    .user = work});
        }
    }
    return varve_lowest_slots_finish(&work->found);
}

size_t varve_referrers_after(varve_world *world, varve_entity target, varve_component component,
                             uint32_t after, varve_entity *out, size_t capacity) {
    lookup work = {
        varve_reference_walk_of(world, component), target, after, false, {out, capacity, 0, false}};
    const size_t count = look_up(&work);
    return VARVE_MIN(count, capacity);
}

varve_status varve_check_lookup(varve_world *world, varve_component component, const varve_entity *out,
                                size_t capacity) {
    if (!world) {
        return VARVE_ERR_ARGUMENT;
    }
    varve_host *host = varve_world_host(world);
    const varve_status status = component.id ? varve_check_references(world, host, component) : VARVE_OK;
    return status == VARVE_OK ? varve_check_list(host, out, capacity, "results") : status;
}

size_t varve_referrers(varve_world *world, varve_entity target, varve_component component, varve_entity *out,
                       size_t capacity) {
    if (varve_check_lookup(world, component, out, capacity) != VARVE_OK) {
        return 0;
    }
    lookup work = {varve_reference_walk_of(world, component), target, 0, true, {out, capacity, 0, false}};
    return look_up(&work);
}

bool varve_refers_to(const varve_world *world, varve_entity entity, varve_component component,
                     varve_entity target) {
    if (!varve_is_alive(world, entity)) {
        return false;
    }
    const varve_storage *storage = &world->storage;
    const size_t end =
        component.id ? VARVE_MIN((size_t)component.id + 1, storage->registry.count) : storage->registry.count;
    for (uint32_t id = component.id; id < end; id++) {
        const varve_type *type = storage->registry.items[id].type;
        if (type && type->shape.policies &&
            holds(type, varve_get(world, entity, (varve_component){id}), target)) {
            return true;
        }
    }
    return false;
}

/* ---- Targets ---- */

/* Whether a key of the walk's index has a referrer, and has none in an index that the walk has passed. It
 * does not change the index, whose keys the caller is stepping through. */
static bool is_first_use(const varve_reference_walk *walk, varve_entity target) {
    for (size_t i = 0; walk->wanted.id == 0 && i + 1 < walk->next; i++) {
        if (varve_field_index_has(walk->world, walk->references->types[i].index, target)) {
            return false;
        }
    }
    return varve_field_index_has(walk->world, walk->index, target);
}

/* False if some index could not catch up. */
static bool offer_keys(varve_world *world, varve_component component, varve_lowest_slots *found) {
    for (varve_reference_walk walk = varve_reference_walk_of(world, component);
         varve_reference_walk_next(&walk);) {
        if (!walk.is_caught_up) {
            return false;
        }
        uint64_t key;
        for (size_t at = 0; varve_field_index_next_key(walk.index, &at, &key);) {
            if (varve_is_alive(world, key) && is_first_use(&walk, key)) {
                varve_lowest_slots_offer(found, key);
            }
        }
    }
    return true;
}

size_t varve_targets(varve_world *world, varve_component component, varve_entity *out, size_t capacity) {
    if (varve_check_lookup(world, component, out, capacity) != VARVE_OK) {
        return 0;
    }
    varve_lowest_slots found = {out, capacity, 0, false};
    if (offer_keys(world, component, &found)) {
        return varve_lowest_slots_finish(&found);
    }
    found = (varve_lowest_slots){out, capacity, 0, false};
    for (varve_entity entity = 0, referrer; (entity = varve_next_entity(world, entity));) {
        if (varve_referrers_after(world, entity, component, 0, &referrer, 1) > 0) {
            varve_lowest_slots_offer(&found, entity);
        }
    }
    return found.count;
}
