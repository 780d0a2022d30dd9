/* Sending scene events. Receivers may change anything, so the event is copied and its route listed first. */
#include "core/scene/task.h"
#include "core/world/edit.h"

static const char purpose[] = "a scene event";

static varve_status check_event(varve_world *world, const varve_scene_event *event) {
    varve_host *host = varve_world_host(world);
    if (!event) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "the scene event is NULL");
    }
    varve_status status = varve_world_check_entity(world, event->entity);
    if (status != VARVE_OK || (status = varve_world_check_component(world, event->type)) != VARVE_OK ||
        (event->component.id &&
         (status = varve_world_check_component(world, event->component)) != VARVE_OK)) {
        return status;
    }
    if ((unsigned)event->route > VARVE_ROUTE_DOWN) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT, "%d is not a route for a scene event", (int)event->route);
    }
    if (event->route == VARVE_ROUTE_ENTITY && event->component.id &&
        !varve_has(world, event->entity, event->component)) {
        return varve_world_report_missing(world, event->entity, event->component);
    }
    const varve_scene *scene = varve_scene_of(world);
    if (scene && scene->event_depth == VARVE_MAX_SCENE_EVENT_DEPTH) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT, "scene event '%s' would pass the depth limit of %d",
                          varve_describe(world, event->type)->name, VARVE_MAX_SCENE_EVENT_DEPTH);
    }
    return VARVE_OK;
}

/* ---- The route ---- */

static bool add_stop(varve_scene *scene, varve_entity entity) {
    return !varve_behaviour_after(scene, entity, NULL) ||
           VARVE_PUSH(varve_scene_memory(scene), &scene->routes, purpose, entity);
}

static bool list_route(varve_scene *scene, const varve_scene_event *event) {
    bool listed = true;
    if (event->route == VARVE_ROUTE_DOWN) {
        for (varve_walk walk = varve_walk_from(scene->world, event->entity);
             listed && varve_walk_next(&walk);) {
            listed = add_stop(scene, walk.entity);
        }
        return listed;
    }
    for (varve_entity entity = event->entity; listed && entity;
         entity = event->route == VARVE_ROUTE_UP ? varve_parent(scene->world, entity) : 0) {
        listed = add_stop(scene, entity);
    }
    return listed;
}

/* ---- Delivery ---- */

typedef struct delivery {
    varve_scene *scene;
    varve_scene_event event;
    uint64_t epoch; /* a receiver that clears or restores the world ends the delivery */
    bool consumed;
    varve_status status;
} delivery;

static void apply_commands(delivery *work) {
    const varve_status status = varve_life_apply_commands(work->scene);
    work->status = work->status == VARVE_OK ? status : work->status;
}

static void deliver_to(delivery *work, varve_entity entity, const varve_behaviour *behaviour) {
    varve_scene *scene = work->scene;
    varve_hook hook = varve_life_hook(scene, entity, behaviour);
    hook.event_type = work->event.type;
    hook.event = work->event.value;
    if (behaviour->desc.receive && varve_hook_get(&hook) &&
        varve_life_stage(varve_life_of(scene, entity, behaviour)) >= VARVE_LIFE_ADDED) {
        work->consumed |= behaviour->desc.receive(&hook);
        apply_commands(work);
    }
    if (scene->world->epoch == work->epoch) {
        varve_task_offer_event(scene, behaviour, hook);
        apply_commands(work);
    }
}

static void deliver(delivery *work, size_t first_stop) {
    varve_scene *scene = work->scene;
    varve_world *world = scene->world;
    assert(scene->event_depth < VARVE_MAX_SCENE_EVENT_DEPTH && first_stop <= scene->routes.count);
    /* No receiver may destroy the world, or change the behaviours. */
    varve_busy_enter(&world->stepping, "during a scene event");
    scene->event_depth++;
    for (size_t i = first_stop; i < scene->routes.count && !work->consumed; i++) {
        const varve_entity entity = scene->routes.items[i];
        for (const varve_behaviour *each = NULL;
             world->epoch == work->epoch && (each = varve_behaviour_after(scene, entity, each));) {
            if (!work->event.component.id || work->event.component.id == each->desc.component.id) {
                deliver_to(work, entity, each);
            }
        }
    }
    scene->event_depth--;
    varve_busy_leave(&world->stepping);
}

/* Whether an event stays the sender's, and so is delivered from where it lies. */
static bool is_lent(const varve_type *type, const void *value) {
    return value && varve_type_is_move_only(type) && type->desc.relocate;
}

static varve_status make_copy(varve_host *host, const varve_type *type, void *copy, const void *value) {
    if (!value) {
        return varve_type_construct(host, type, copy, 1);
    }
    return is_lent(type, value) || varve_type_copy(host, type, copy, value, 1) ? VARVE_OK : VARVE_ERR_MEMORY;
}

/* A move-only value is lent or copied bytewise, and not destroyed. This keeps a reference to the type, since
 * a receiver may unregister it. */
static varve_status deliver_copy(delivery *work, size_t first_stop) {
    varve_world *world = work->scene->world;
    varve_memory *memory = &world->storage.memory;
    varve_type *type = varve_type_of(&world->storage, work->event.type);
    const size_t size = type->desc.size, align = type->desc.align;
    _Alignas(VARVE_PLAIN_ALIGN) char small[128];
    void *copy = size <= sizeof small && align <= VARVE_PLAIN_ALIGN
                     ? small
                     : varve_allocate_aligned(memory, size, align, purpose);
    const void *given = work->event.value;
    const varve_status status =
        copy ? make_copy(varve_world_host(world), type, copy, given) : VARVE_ERR_MEMORY;
    if (status == VARVE_OK) {
        type->references++;
        work->event.value = is_lent(type, given) ? given : copy;
        deliver(work, first_stop);
        work->event.value = NULL;
        varve_type_destroy(varve_world_host(world), type, copy,
                           !varve_type_is_move_only(type) || (!given && type->desc.construct));
        varve_type_release(memory, type);
    }
    if (copy != small) {
        varve_release_aligned(memory, copy, size, align);
    }
    return status == VARVE_OK ? work->status : status;
}

varve_status varve_scene_send(varve_world *world, const varve_scene_event *event, bool *consumed_or_null) {
    if (consumed_or_null) {
        *consumed_or_null = false;
    }
    varve_status status = varve_scene_check_thread(world, "send a scene event");
    varve_scene *scene = varve_scene_of(world);
    if (status != VARVE_OK || (status = check_event(world, event)) != VARVE_OK || !scene) {
        return status;
    }
    delivery work = {.scene = scene, .event = *event, .epoch = world->epoch};
    const size_t first_stop = scene->routes.count;
    status = list_route(scene, event) ? deliver_copy(&work, first_stop) : VARVE_ERR_MEMORY;
    scene->routes.count = first_stop;
    if (consumed_or_null) {
        *consumed_or_null = work.consumed;
    }
    return status;
}
