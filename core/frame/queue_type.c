#include "core/frame/queue_type.h"

#include "storage/types/owned.h"

enum {
    PREFIX_LENGTH = sizeof VARVE_QUEUE_PREFIX - 1,
    LONGEST_NAME = 200,
    FIELD_COUNT = 4,
};

static const varve_field reader_fields[] = {
    VARVE_FIELD(varve_reader, system, VARVE_TEXT),
    VARVE_FIELD(varve_reader, cursor, VARVE_U64),
};

static const varve_field queue_fields[FIELD_COUNT] = {
    VARVE_STRUCT_LIST(varve_queue, readers, varve_reader, reader_fields),
    VARVE_LIST_FIELD(varve_queue, events, char, VARVE_STRUCT),
    VARVE_FIELD(varve_queue, dropped, VARVE_U64),
    VARVE_FIELD(varve_queue, aged, VARVE_U64),
};

/* ---- The adapters and hooks, for events with hooks. Each `event` is a varve_type. ---- */

static void *list_items(const void *list, size_t *count, void *event) {
    (void)event;
    *count = ((const varve_list *)list)->count;
    return ((const varve_list *)list)->items;
}

static varve_place readers_place(varve_list *readers) {
    return (varve_place){&queue_fields[0], (char *)readers, sizeof *readers, 1, VARVE_LIST};
}

static bool splice_readers(varve_list *readers, const varve_type *event, size_t index, size_t removed,
                           const void *items, size_t added) {
    const varve_place place = readers_place(readers);
    return varve_place_splice(&place, &event->allocator, index, removed, items, added);
}

static bool grow_readers(void *list, size_t count, void *event) {
    return splice_readers(list, event, ((varve_list *)list)->count, 0, NULL, count);
}

static void erase_readers(void *list, size_t index, size_t count, void *event) {
    splice_readers(list, event, index, count, NULL, 0);
}

static bool grow_events(void *list, size_t count, void *event) {
    return varve_event_list_append(NULL, event, list, NULL, count) == VARVE_OK;
}

static void erase_events(void *list, size_t index, size_t count, void *event) {
    varve_event_list_erase(NULL, event, list, index, count);
}

static bool construct_queues(void *queues, size_t count, void *event) {
    (void)event;
    memset(queues, 0, count * sizeof(varve_queue));
    return true;
}

static void destroy_queues(void *queues, size_t count, void *event) {
    const varve_event_layout layout = varve_event_layout_of(event);
    for (varve_queue *queue = queues; count > 0; count--, queue++) {
        const varve_place readers = readers_place(&queue->readers);
        varve_place_release(&readers, &layout.allocator);
        varve_event_list_erase(NULL, event, &queue->events, 0, queue->events.count);
        varve_event_list_release(&layout, &queue->events);
    }
}

static bool copy_queues(void *to, const void *from, size_t count, void *event) {
    for (size_t i = 0; i < count; i++) {
        const varve_queue *original = (const varve_queue *)from + i;
        varve_queue *copy = (varve_queue *)to + i;
        *copy = (varve_queue){.dropped = original->dropped, .aged = original->aged};
        if (!splice_readers(&copy->readers, event, 0, 0, original->readers.items, original->readers.count) ||
            varve_event_list_append(NULL, event, &copy->events, original->events.items,
                                    original->events.count) != VARVE_OK) {
            destroy_queues(to, i + 1, event);
            return false;
        }
    }
    return true;
}

static bool queues_equal(const void *queue, const void *other, void *event) {
    const varve_component_desc *desc = &((const varve_type *)event)->desc;
    const varve_list *a = &((const varve_queue *)queue)->events, *b = &((const varve_queue *)other)->events;
    bool is_equal = a->count == b->count;
    for (size_t i = 0; is_equal && desc->equal && i < a->count; i++) {
        is_equal = desc->equal((const char *)a->items + i * desc->size,
                               (const char *)b->items + i * desc->size, desc->user);
    }
    return is_equal;
}

/* ---- The desc ---- */

/* All that the desc of one event's queue points to. */
typedef struct queue_layout {
    char name[PREFIX_LENGTH + LONGEST_NAME + 1];
    char was[PREFIX_LENGTH + LONGEST_NAME + 1];
    varve_field fields[FIELD_COUNT];
    size_t field_count;
    varve_field bytes; /* stands for the fields of a plain event that declares none */
    varve_list_adapter readers, events;
} queue_layout;

/* False if the name is too long. */
static bool write_name(char *to, const char *event_name) {
    const size_t length = strlen(event_name);
    if (length > LONGEST_NAME) {
        return false;
    }
    memcpy(to, VARVE_QUEUE_PREFIX, PREFIX_LENGTH);
    memcpy(to + PREFIX_LENGTH, event_name, length + 1);
    return true;
}

static void lay_out_fields(const varve_type *event, queue_layout *layout) {
    const size_t size = varve_event_size(event);
    memcpy(layout->fields, queue_fields, sizeof queue_fields);
    layout->field_count = FIELD_COUNT;
    layout->bytes = (varve_field){.name = "bytes", .kind = VARVE_U8, .size = size, .count = size};
    varve_field *events = &layout->fields[VARVE_QUEUE_EVENTS_FIELD];
    events->item_size = size;
    events->fields = event->desc.field_count ? event->desc.fields : &layout->bytes;
    events->field_count = VARVE_MAX(event->desc.field_count, 1);
    if (!varve_type_has_hooks(event)) {
        return;
    }
    layout->readers = (varve_list_adapter){list_items, grow_readers, erase_readers, 0, (void *)event};
    layout->events = (varve_list_adapter){list_items, grow_events, erase_events, 0, (void *)event};
    layout->fields[0].list_adapter = &layout->readers;
    events->list_adapter = &layout->events;
    if (event->desc.field_count == 0) {
        /* Nothing may read the bytes of such an event, so its list is not declared. */
        memmove(events, events + 1, (--layout->field_count - VARVE_QUEUE_EVENTS_FIELD) * sizeof *events);
    }
}

/* Checks an event's type, and makes the desc of its queue, which points into the layout. */
static varve_status describe_queue(varve_host *host, const varve_type *event, queue_layout *layout,
                                   varve_component_desc *queue) {
    const varve_component_desc *desc = &event->desc;
    if (!write_name(layout->name, desc->name)) {
        return VARVE_FAIL(host, VARVE_ERR_LIMIT,
                          "the name of an event type has at most %d bytes, unlike '%s'", LONGEST_NAME,
                          desc->name);
    }
    lay_out_fields(event, layout);
    const bool is_opaque = desc->size > 0 && desc->field_count == 0 && !varve_type_is_local(event);
    *queue = (varve_component_desc){
        .name = layout->name,
        .size = sizeof(varve_queue),
        .align = VARVE_ALIGNOF(varve_queue),
        .flags =
            (desc->flags & (VARVE_UNSAVED | VARVE_UNHASHED | VARVE_LOCAL)) | (is_opaque ? VARVE_UNSAVED : 0),
        .fields = layout->fields,
        .field_count = layout->field_count,
        .was = desc->was && write_name(layout->was, desc->was) ? layout->was : NULL,
        .version = desc->version,
    };
    if (varve_type_has_hooks(event)) {
        queue->copy = desc->copy ? copy_queues : NULL;
        queue->destroy = destroy_queues;
        queue->construct = construct_queues;
        queue->equal = desc->equal ? queues_equal : NULL;
        queue->user = (void *)event;
    }
    return VARVE_OK;
}

/* ---- Finding and making ---- */

bool varve_type_is_queue(const varve_type *type) {
    const varve_component_desc *desc = &type->desc;
    return type->event || (desc->size == sizeof(varve_queue) && desc->field_count == FIELD_COUNT &&
                           desc->fields[VARVE_QUEUE_EVENTS_FIELD].kind == VARVE_LIST &&
                           desc->fields[VARVE_QUEUE_EVENTS_FIELD].offset == offsetof(varve_queue, events) &&
                           strncmp(desc->name, VARVE_QUEUE_PREFIX, PREFIX_LENGTH) == 0);
}

varve_component varve_queue_by_name(const varve_world *world, const varve_type *event) {
    char name[PREFIX_LENGTH + LONGEST_NAME + 1];
    return varve_lookup(world, write_name(name, event->desc.name) ? name : NULL);
}

const varve_type *varve_queue_type(const varve_world *world, varve_component event) {
    const varve_type *type = world ? varve_type_of(&world->storage, event) : NULL;
    const varve_type *queue = type ? varve_type_of(&world->storage, varve_queue_by_name(world, type)) : NULL;
    if (!queue) {
        return NULL;
    }
    /* It may be left from an earlier type of the same name. */
    queue_layout layout;
    lay_out_fields(type, &layout);
    return varve_type_has_hooks(type) == (queue->event != NULL) &&
                   varve_state_has_fields(queue, layout.fields, layout.field_count)
               ? queue
               : NULL;
}

const varve_type *varve_queue_register(varve_world *world, varve_component event) {
    if (varve_world_check_component(world, event) != VARVE_OK) {
        return NULL;
    }
    const varve_type *known = varve_queue_type(world, event);
    if (known) {
        return known;
    }
    varve_host *host = varve_world_host(world);
    const varve_type *type = varve_type_of(&world->storage, event);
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
    varve_type *queue = varve_type_of(&world->storage, varve_register(world, &desc));
    if (queue && queue->event && !queue->lease) {
        varve_type_share_lease(queue, type);
    }
    return queue;
}

varve_status varve_queue_create_type(varve_memory *memory, const varve_type *event, uint32_t id,
                                     varve_type **created) {
    queue_layout layout;
    varve_component_desc desc;
    varve_status status = describe_queue(memory->host, event, &layout, &desc);
    if (status == VARVE_OK && (status = varve_type_create(memory, &desc, id, created)) == VARVE_OK) {
        varve_type_share_lease(*created, event);
    }
    return status;
}
