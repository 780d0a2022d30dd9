#include "core/frame/events.h"

#include "core/world/commands.h"
#include "storage/types/owned.h"

#include <stdio.h>

enum {
    PREFIX_LENGTH = sizeof VARVE_QUEUE_PREFIX - 1,
    LONGEST_NAME = 200,
    EVENTS_FIELD = 1,
    FIELD_COUNT = 4,
};

/* ---- A queue's type ---- */

static const varve_field reader_fields[] = {
    VARVE_FIELD(varve_reader, system, VARVE_TEXT),
    VARVE_FIELD(varve_reader, cursor, VARVE_U64),
};

/* All that the desc of one event's queue points to. */
typedef struct queue_layout {
    char name[PREFIX_LENGTH + LONGEST_NAME + 1];
    char was[PREFIX_LENGTH + LONGEST_NAME + 1];
    varve_field fields[FIELD_COUNT];
    varve_field bytes; /* stands for the fields of an event that declares none */
} queue_layout;

/* False if the name is too long. */
static bool lay_out(const varve_type *event, queue_layout *layout) {
    static const varve_field fields[FIELD_COUNT] = {
        VARVE_STRUCT_LIST(varve_queue, readers, varve_reader, reader_fields),
        VARVE_LIST_FIELD(varve_queue, events, char, VARVE_STRUCT),
        VARVE_FIELD(varve_queue, dropped, VARVE_U64),
        VARVE_FIELD(varve_queue, aged, VARVE_U64),
    };
    const size_t length = strlen(event->desc.name), size = varve_event_size(event);
    if (length > LONGEST_NAME) {
        return false;
    }
    memcpy(layout->name, VARVE_QUEUE_PREFIX, PREFIX_LENGTH);
    memcpy(layout->name + PREFIX_LENGTH, event->desc.name, length + 1);
    memcpy(layout->fields, fields, sizeof fields);
    layout->bytes = (varve_field){.name = "bytes", .kind = VARVE_U8, .size = size, .count = size};
    varve_field *events = &layout->fields[EVENTS_FIELD];
    events->item_size = size;
    events->fields = event->desc.field_count ? event->desc.fields : &layout->bytes;
    events->field_count = VARVE_MAX(event->desc.field_count, 1);
    return true;
}

/* Whether a type is laid out as some event's queue. */
static bool is_queue(const varve_type *type) {
    const varve_component_desc *desc = &type->desc;
    return desc->size == sizeof(varve_queue) && desc->field_count == FIELD_COUNT &&
           desc->fields[EVENTS_FIELD].kind == VARVE_LIST &&
           desc->fields[EVENTS_FIELD].offset == offsetof(varve_queue, events) &&
           strncmp(desc->name, VARVE_QUEUE_PREFIX, PREFIX_LENGTH) == 0;
}

const varve_type *varve_queue_type(const varve_world *world, varve_component event) {
    const varve_type *type = world ? varve_type_of(&world->storage, event) : NULL;
    queue_layout layout;
    const varve_type *queue =
        type && lay_out(type, &layout) ? varve_storage_lookup(&world->storage, layout.name) : NULL;
    /* It may be left from an earlier type of the same name. */
    return queue && varve_state_has_fields(queue, layout.fields, FIELD_COUNT) ? queue : NULL;
}

/* Checks an event's type, and makes the desc of its queue, which points into the layout. */
static varve_status describe_queue(varve_host *host, const varve_type *event, queue_layout *layout,
                                   varve_component_desc *queue) {
    const varve_component_desc *desc = &event->desc;
    if (varve_type_has_hooks(event)) {
        return VARVE_FAIL(
            host, VARVE_ERR_ARGUMENT,
            "component '%s' has hooks, so it cannot be an event: own through string and list fields",
            desc->name);
    }
    if (!lay_out(event, layout)) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT,
                          "the name of an event type has at most %d bytes, unlike '%s'", LONGEST_NAME,
                          desc->name);
    }
    const bool is_renamed = desc->was && strlen(desc->was) <= LONGEST_NAME;
    if (is_renamed) {
        memcpy(layout->was, VARVE_QUEUE_PREFIX, PREFIX_LENGTH);
        memcpy(layout->was + PREFIX_LENGTH, desc->was, strlen(desc->was) + 1);
    }
    const bool is_opaque = desc->size > 0 && desc->field_count == 0 && !varve_type_is_local(event);
    *queue = (varve_component_desc){
        .name = layout->name,
        .size = sizeof(varve_queue),
        .align = VARVE_ALIGNOF(varve_queue),
        .flags =
            (desc->flags & (VARVE_UNSAVED | VARVE_UNHASHED | VARVE_LOCAL)) | (is_opaque ? VARVE_UNSAVED : 0),
        .fields = layout->fields,
        .field_count = FIELD_COUNT,
        .was = is_renamed ? layout->was : NULL,
        .version = desc->version,
    };
    return VARVE_OK;
}

const varve_type *varve_queue_register(varve_world *world, varve_component event) {
    const varve_type *queue = varve_queue_type(world, event);
    if (varve_world_check_component(world, event) != VARVE_OK) {
        return NULL;
    }
    varve_host *host = varve_world_host(world);
    const varve_type *type = varve_type_of(&world->storage, event);
    if (queue && !varve_type_has_hooks(type)) {
        return queue;
    }
    queue_layout layout;
    varve_component_desc desc;
    if (describe_queue(host, type, &layout, &desc) != VARVE_OK) {
        return NULL;
    }
    if (varve_storage_lookup(&world->storage, layout.name)) {
        varve_report(host, VARVE_ERR_MISMATCH,
                     "the queue of event '%s' was made for another layout: call varve_events_close",
                     type->desc.name);
        return NULL;
    }
    return varve_type_of(&world->storage, varve_register(world, &desc));
}

varve_status varve_queue_create_type(varve_memory *memory, const varve_type *event, uint32_t id,
                                     varve_type **created) {
    queue_layout layout;
    varve_component_desc desc;
    const varve_status status = describe_queue(memory->host, event, &layout, &desc);
    return status == VARVE_OK ? varve_type_create(memory, &desc, id, created) : status;
}

/* ---- Sending and reading ---- */

bool varve_event_copy(varve_host *host, const varve_type *type, void *to, const void *from) {
    *(char *)to = 0; /* all there is of a tag */
    return type->desc.size == 0 || varve_type_copy(host, type, to, from, 1);
}

bool varve_event_equal(varve_host *host, const varve_type *type, const void *event, const void *other) {
    (void)host;
    return varve_shape_equal(&type->shape, event, other);
}

varve_status varve_queue_append(varve_world *world, varve_component event, const void *events, size_t count) {
    assert(!varve_world_host(world)->parallel);
    const varve_type *type = varve_queue_register(world, event);
    const bool existed = varve_state(world, type) != NULL;
    varve_queue *queue = type ? varve_state_write(world, type) : NULL;
    if (!queue) {
        return varve_last_error(world)->status;
    }
    const varve_place list = varve_state_list(type, queue, EVENTS_FIELD);
    if (varve_place_splice(&list, &type->allocator, queue->events.count, 0, events, count)) {
        return VARVE_OK;
    }
    if (!existed) {
        varve_resources_drop(world, (varve_component){type->id});
    }
    return VARVE_FAIL(varve_world_host(world), VARVE_ERR_MEMORY, "out of memory for events of '%s'",
                      type->desc.name + PREFIX_LENGTH);
}

varve_events varve_queue_range(const varve_world *world, const varve_type *queue_type, uint64_t from,
                               uint64_t to) {
    const varve_queue *queue = varve_state(world, queue_type);
    to = VARVE_MIN(to, varve_queue_end(queue));
    if (!queue || from >= to) {
        return (varve_events){0};
    }
    const uint64_t first = VARVE_MIN(VARVE_MAX(from, queue->dropped), to);
    const size_t size = queue_type->desc.fields[EVENTS_FIELD].item_size;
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
    if ((status = varve_check_placeholders(host, NULL, event_type, event)) != VARVE_OK) {
        return status;
    }
    return varve_queue_append(world, type,
                              event_type->desc.size == 0 ? NULL
                              : event                    ? event
                                                         : event_type->initial,
                              1);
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
    queue_layout layout;
    const varve_component queue =
        varve_lookup(world, lay_out(varve_type_of(&world->storage, type), &layout) ? layout.name : NULL);
    return queue.id ? varve_unregister(world, queue) : VARVE_OK;
}

/* ---- Aging ---- */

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

static void age(varve_world *world, const varve_type *type, const varve_queue *queue) {
    const varve_queue_hooks *hooks = hooks_of(world);
    const uint64_t first = hooks ? hooks->first_wanted(world, type, queue) : varve_queue_aged_end(queue);
    const size_t count =
        first > queue->dropped ? (size_t)VARVE_MIN(first - queue->dropped, queue->events.count) : 0;
    if (count == 0 && queue->aged == queue->events.count) {
        return; /* so that events which only wait cost a snapshot nothing */
    }
    varve_queue *written = varve_state_write(world, type);
    const varve_place list = varve_state_list(type, written, EVENTS_FIELD);
    varve_place_splice(&list, &type->allocator, 0, count, NULL, 0); /* in place, so it cannot fail */
    written->dropped += count;
    written->aged = written->events.count;
}

void varve_queues_age(varve_world *world, bool only_local) {
    for (uint32_t id = 0; id < world->resources.count; id++) {
        const varve_queue *queue = world->resources.items[id].value;
        const varve_type *type = queue ? varve_type_of(&world->storage, (varve_component){id}) : NULL;
        if (type && is_queue(type) && queue->events.count > 0 && (!only_local || varve_type_is_local(type))) {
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
