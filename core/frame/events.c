#include "core/frame/events.h"

#include "core/world/commands.h"
#include "storage/types/owned.h"

#include <stdio.h>

/* ---- What systems add ---- */

typedef struct hook_holder {
    varve_attachment attachment;
    const varve_queue_hooks *hooks;
} hook_holder;

static void detach_hooks(varve_attachment *attachment, varve_world *world) {
    varve_release(&world->storage.memory, attachment, 1, sizeof(hook_holder));
}

static const varve_attachment_kind hooks_kind = {.detach = detach_hooks};

static const varve_queue_hooks *hooks_of(const varve_world *world) {
    const hook_holder *holder = (const hook_holder *)(const void *)varve_world_attachment(world, &hooks_kind);
    return holder ? holder->hooks : NULL;
}

bool varve_queues_set_hooks(varve_world *world, const varve_queue_hooks *hooks) {
    hook_holder *holder = varve_world_ensure_attachment(world, &hooks_kind, sizeof *holder, "the schedule");
    if (holder) {
        holder->hooks = hooks;
    }
    return holder != NULL;
}

/* ---- Sending and reading ---- */

/* Appends copies of events, or default values if `events` is NULL. With `moved`, it empties that list
 * instead. */
static varve_status append_to(varve_host *host, const varve_type *queue_type, varve_queue *queue,
                              const varve_type *type, const void *events, size_t count, varve_list *moved) {
    if (queue_type->event) {
        return moved ? varve_event_list_take(host, queue_type->event, &queue->events, moved)
                     : varve_event_list_append(host, queue_type->event, &queue->events, events, count);
    }
    assert(events || count == 1);
    const varve_place list = varve_state_list(queue_type, queue, VARVE_QUEUE_EVENTS_FIELD);
    const void *items = type->desc.size == 0 ? NULL : events ? events : type->initial;
    return varve_place_splice(&list, &queue_type->allocator, queue->events.count, 0, items, count)
               ? VARVE_OK
               : VARVE_FAIL(host, VARVE_ERR_MEMORY, "out of memory for events of '%s'", type->desc.name);
}

/* A failure leaves no queue where there was none. */
static varve_status append(varve_world *world, varve_component event, const void *events, size_t count,
                           varve_list *moved) {
    assert(!varve_world_host(world)->parallel);
    const varve_type *queue_type = varve_queue_register(world, event);
    const bool existed = varve_state(world, queue_type) != NULL;
    varve_queue *queue = queue_type ? varve_state_write(world, queue_type) : NULL;
    if (!queue) {
        return varve_last_error(world)->status;
    }
    const varve_status status = append_to(varve_world_host(world), queue_type, queue,
                                          varve_type_of(&world->storage, event), events, count, moved);
    if (status != VARVE_OK && !existed) {
        varve_resources_drop(world, (varve_component){queue_type->id});
    }
    return status;
}

varve_status varve_queue_take(varve_world *world, varve_component event, const varve_type *type,
                              varve_list *events) {
    const varve_status status = append(world, event, events->items, events->count, events);
    varve_event_list_erase(varve_world_host(world), type, events, 0, events->count);
    return status;
}

varve_status varve_event_check_movable(const varve_world *world, varve_host *host, const varve_type *type,
                                       const void *event) {
    if (!event || !varve_type_is_move_only(type)) {
        return VARVE_OK;
    }
    const varve_queue *queue = varve_state(world, varve_queue_type(world, (varve_component){type->id}));
    if (queue && (uintptr_t)event - (uintptr_t)queue->events.items < queue->events.count * type->desc.size) {
        return VARVE_FAIL(host, VARVE_ERR_ARGUMENT,
                          "event '%s' is move-only, and its queue owns this one already", type->desc.name);
    }
    return varve_check_movable(world, host, type, event);
}

varve_events varve_queue_range(const varve_world *world, const varve_type *queue_type, uint64_t from,
                               uint64_t to) {
    const varve_queue *queue = varve_state(world, queue_type);
    to = VARVE_MIN(to, varve_queue_end(queue));
    if (!queue || from >= to) {
        return (varve_events){0};
    }
    const uint64_t first = VARVE_MIN(VARVE_MAX(from, queue->dropped), to);
    const size_t size = varve_queue_event_size(queue_type);
    return (varve_events){first < to ? (const char *)queue->events.items + (first - queue->dropped) * size
                                     : NULL,
                          (size_t)(to - first), first - from};
}

static varve_status refuse_as_busy(varve_host *host, const char *verb, const varve_type *event,
                                   const char *advice) {
    char action[sizeof host->error.message];
    snprintf(action, sizeof action, "%s event '%s'", verb, event->desc.name);
    return varve_busy_check(&host->busy, host, action, advice);
}

varve_status varve_events_send(varve_world *world, varve_component type, const void *event) {
    varve_status status = world ? varve_world_check_component(world, type) : VARVE_ERR_ARGUMENT;
    if (status != VARVE_OK) {
        return status;
    }
    varve_host *host = varve_world_host(world);
    const varve_type *event_type = varve_type_of(&world->storage, type);
    if (host->parallel) {
        return refuse_as_busy(host, "send", event_type, "send it with varve_context_send");
    }
    if ((status = varve_world_check_local(world, type)) != VARVE_OK) {
        return status;
    }
    const bool may_make_queue =
        !varve_host_is_busy(host) || (varve_host_is_in_local_system(host) && varve_queue_type(world, type));
    if (!may_make_queue && !varve_events_exist(world, type)) {
        return refuse_as_busy(host, "make the queue of", event_type, "call varve_events_open first");
    }
    if (varve_type_has_hooks(event_type) && varve_host_is_in_value_hook(host)) {
        /* The hook may be running in the middle of a change to this very queue. */
        return refuse_as_busy(host, "send", event_type, NULL);
    }
    if ((status = varve_check_placeholders(host, NULL, event_type, event)) != VARVE_OK ||
        (status = varve_event_check_movable(world, host, event_type, event)) != VARVE_OK) {
        return status;
    }
    return append(world, type, event, 1, NULL);
}

varve_events varve_events_read(const varve_world *world, varve_component type, uint64_t *cursor) {
    const varve_type *queue_type = varve_queue_type(world, type);
    varve_events events = varve_queue_range(world, queue_type, cursor ? *cursor : 0, UINT64_MAX);
    if (cursor) {
        *cursor = varve_queue_end(varve_state(world, queue_type));
    } else {
        events.missed = 0;
    }
    return events;
}

/* ---- Queues ---- */

bool varve_events_exist(const varve_world *world, varve_component type) {
    return varve_state(world, varve_queue_type(world, type)) != NULL;
}

varve_status varve_events_open(varve_world *world, varve_component type) {
    const varve_status status = varve_world_begin(world, "open an event queue");
    if (status != VARVE_OK) {
        return status;
    }
    const varve_type *queue = varve_queue_register(world, type);
    return queue && (varve_state(world, queue) || varve_state_write(world, queue))
               ? VARVE_OK
               : varve_last_error(world)->status;
}

varve_status varve_events_close(varve_world *world, varve_component type) {
    varve_status status = varve_world_begin(world, "close an event queue");
    if (status != VARVE_OK || (status = varve_world_check_component(world, type)) != VARVE_OK) {
        return status;
    }
    const varve_component queue = varve_queue_by_name(world, varve_type_of(&world->storage, type));
    status = queue.id ? varve_unregister(world, queue) : VARVE_OK;
    if (varve_took_effect(status) && hooks_of(world)) {
        hooks_of(world)->closed(world, type);
    }
    return status;
}

/* ---- Aging ---- */

static void age(varve_world *world, const varve_type *type, const varve_queue *queue) {
    const varve_queue_hooks *hooks = hooks_of(world);
    const uint64_t first = hooks ? hooks->first_wanted(world, type, queue) : varve_queue_aged_end(queue);
    const size_t count =
        first > queue->dropped ? (size_t)VARVE_MIN(first - queue->dropped, queue->events.count) : 0;
    if (count == 0 && queue->aged == queue->events.count) {
        return; /* so that events which only wait cost a snapshot nothing */
    }
    varve_queue *written = varve_state_write(world, type);
    if (type->event) {
        varve_event_list_erase(varve_world_host(world), type->event, &written->events, 0, count);
    } else {
        /* In place, so it cannot fail. */
        varve_state_splice(type, written, VARVE_QUEUE_EVENTS_FIELD, 0, count, NULL, 0);
    }
    written->dropped += count;
    written->aged = written->events.count;
}

void varve_queues_age(varve_world *world, bool only_local) {
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_queue *queue = world->resources.items[id].value;
        const varve_type *type = queue ? varve_type_of(&world->storage, (varve_component){id}) : NULL;
        if (type && varve_type_is_queue(type) && queue->events.count > 0 &&
            (!only_local || varve_type_is_local(type))) {
            age(world, type, queue);
        }
    }
}

varve_status varve_events_advance(varve_world *world) {
    varve_status status = varve_world_begin(world, "advance the event queues");
    const varve_queue_hooks *hooks = status == VARVE_OK ? hooks_of(world) : NULL;
    if (status != VARVE_OK || (hooks && (status = hooks->before_advance(world)) != VARVE_OK)) {
        return status;
    }
    varve_queues_age(world, false);
    return VARVE_OK;
}
