#include "core/frame/event_list.h"

varve_status varve_events_make(varve_host *host, const varve_type *type, void *to, const void *from,
                               size_t count) {
    if (type->desc.size == 0) {
        memset(to, 0, count);
        return VARVE_OK;
    }
    if (!from) {
        return varve_type_construct(host, type, to, count);
    }
    return varve_type_copy(host, type, to, from, count) ? VARVE_OK : VARVE_ERR_MEMORY;
}

static char *event_at(const varve_type *type, const varve_list *list, size_t index) {
    return (char *)list->items + index * varve_event_size(type);
}

static void move_events(const varve_type *type, char *to, const char *from, size_t count) {
    if (type->desc.size > 0) {
        varve_type_relocate(type, to, from, count);
    } else {
        memset(to, 0, count);
    }
}

void varve_event_list_release(const varve_event_layout *layout, varve_list *list) {
    varve_release_aligned(&(varve_memory){.allocator = layout->allocator}, list->items,
                          list->capacity * layout->size, layout->align);
    *list = (varve_list){0};
}

/* Sets *room to the list if it has room for more events, and otherwise to a larger block with nothing in it
 * yet. False after reporting. */
static bool find_room(varve_host *host, const varve_type *type, const varve_list *list, size_t more,
                      varve_list *room) {
    *room = *list;
    if (more <= list->capacity - list->count) {
        return true;
    }
    const varve_event_layout layout = varve_event_layout_of(type);
    const size_t most = SIZE_MAX / 4 / layout.size;
    room->capacity = VARVE_MAX(list->count + more, 2 * list->capacity);
    room->items = more <= most && room->capacity <= most
                      ? varve_allocate_aligned(&(varve_memory){.allocator = layout.allocator},
                                               room->capacity * layout.size, layout.align, "events")
                      : NULL;
    if (!room->items) {
        varve_report(host, VARVE_ERR_MEMORY, "out of memory for events of '%s'", type->desc.name);
    }
    return room->items != NULL;
}

static void move_in(const varve_type *type, varve_list *list, varve_list room, size_t added) {
    if (room.items != list->items && list->items) {
        const varve_event_layout layout = varve_event_layout_of(type);
        move_events(type, room.items, list->items, list->count);
        varve_event_list_release(&layout, list);
    }
    *list = room;
    list->count += added;
}

varve_status varve_event_list_append(varve_host *host, const varve_type *type, varve_list *list,
                                     const void *events, size_t count) {
    varve_list room;
    if (count == 0) {
        return VARVE_OK;
    }
    if (!find_room(host, type, list, count, &room)) {
        return VARVE_ERR_MEMORY;
    }
    const varve_status status =
        varve_events_make(host, type, event_at(type, &room, list->count), events, count);
    if (status == VARVE_OK) {
        move_in(type, list, room, count);
    } else if (room.items != list->items) {
        const varve_event_layout layout = varve_event_layout_of(type);
        varve_event_list_release(&layout, &room);
    }
    return status;
}

varve_status varve_event_list_take(varve_host *host, const varve_type *type, varve_list *list,
                                   varve_list *from) {
    assert(from->count > 0);
    varve_list room;
    if (!find_room(host, type, list, from->count, &room)) {
        return VARVE_ERR_MEMORY;
    }
    move_events(type, event_at(type, &room, list->count), from->items, from->count);
    move_in(type, list, room, from->count);
    from->count = 0;
    return VARVE_OK;
}

void varve_event_list_erase(varve_host *host, const varve_type *type, varve_list *list, size_t index,
                            size_t count) {
    assert(index <= list->count && count <= list->count - index);
    if (count == 0) {
        return;
    }
    varve_type_destroy(host, type, event_at(type, list, index), count);
    list->count -= count;
    /* In stretches of the gap's length, which do not overlap. */
    for (; index < list->count; index += count) {
        move_events(type, event_at(type, list, index), event_at(type, list, index + count),
                    VARVE_MIN(count, list->count - index));
    }
}
