/* Following references transitively. A walk is breadth first, and its list of entities is also its queue.
 * It counts its own memory, so that parallel systems can walk. */
#include "core/links/referrers.h"
#include "storage/base/map.h"

enum {
    PAGE = 64 /* referrers that are listed at a time */
};

static const char purpose[] = "a walk along references";

typedef struct walk {
    varve_world *world;
    varve_component component;
    varve_memory memory;
    VARVE_VECTOR(varve_entity) reached; /* from the start on */
    varve_map visited;
    bool has_failed;
} walk;

/* Returns true after a failure, which ends a search of a value. */
static bool reach(varve_entity entity, void *user) {
    walk *work = user;
    size_t probe = 0;
    if (work->has_failed || varve_map_next(&work->visited, entity, &probe)) {
        return work->has_failed;
    }
    if (!varve_map_reserve(&work->memory, &work->visited, 1, purpose) ||
        !VARVE_RESERVE(&work->memory, &work->reached, work->reached.count + 1, purpose)) {
        return work->has_failed = true;
    }
    varve_map_insert(&work->visited, entity, work);
    VARVE_APPEND(&work->reached, entity);
    return false;
}

static bool reach_if_alive(varve_entity entity, void *user) {
    return varve_is_alive(((walk *)user)->world, entity) && reach(entity, user);
}

static void reach_targets(walk *work, varve_entity entity) {
    const varve_reference_filter filter = {VARVE_ALL_POLICIES, reach_if_alive, work};
    varve_reference_walk types = varve_reference_walk_of(work->world, work->component);
    while (varve_reference_walk_next_type(&types)) {
        const void *value = varve_get(work->world, entity, (varve_component){types.type->id});
        if (value) {
            varve_references_any(types.type, value, &filter);
        }
    }
}

static void reach_referrers(walk *work, varve_entity entity) {
    varve_entity page[PAGE];
    for (size_t count = PAGE, after = 0; count == PAGE; after = count ? varve_slot(page[count - 1]) : 0) {
        count = varve_referrers_after(work->world, entity, work->component, (uint32_t)after, page, PAGE);
        for (size_t i = 0; i < count; i++) {
            reach(page[i], work);
        }
    }
}

static varve_status run(varve_world *world, varve_entity start, varve_component component, varve_entity *out,
                        size_t capacity, size_t *count, void (*step)(walk *work, varve_entity entity)) {
    varve_status status = varve_check_output(world, out, capacity, count);
    if (status != VARVE_OK || (status = varve_check_lookup(world, component, out, capacity)) != VARVE_OK ||
        (status = varve_world_check_entity(world, start)) != VARVE_OK) {
        return status;
    }
    walk work = {.world = world,
                 .component = component,
                 .memory = {.allocator = world->storage.memory.allocator, .host = varve_world_host(world)}};
    reach(start, &work);
    for (size_t i = 0; !work.has_failed && i < work.reached.count; i++) {
        step(&work, work.reached.items[i]);
    }
    *count = work.has_failed ? 0 : work.reached.count - 1;
    for (size_t i = 0; i < VARVE_MIN(*count, capacity); i++) {
        out[i] = work.reached.items[i + 1];
    }
    VARVE_DISCARD(&work.memory, &work.reached);
    varve_map_discard(&work.memory, &work.visited);
    return work.has_failed ? VARVE_ERR_MEMORY : VARVE_OK;
}

varve_status varve_targets_transitive(varve_world *world, varve_entity start, varve_component component,
                                      varve_entity *out, size_t capacity, size_t *count) {
    return run(world, start, component, out, capacity, count, reach_targets);
}

varve_status varve_referrers_transitive(varve_world *world, varve_entity start, varve_component component,
                                        varve_entity *out, size_t capacity, size_t *count) {
    return run(world, start, component, out, capacity, count, reach_referrers);
}
