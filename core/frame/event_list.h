/* A list of events of one type, for types that varve_place_splice cannot copy or move: it goes through their
 * hooks. It is a varve_list whose capacity is in events, and zero is an empty one. The host may be NULL. */
#ifndef VARVE_CORE_FRAME_EVENT_LIST_H
#define VARVE_CORE_FRAME_EVENT_LIST_H

#include "storage/types/type.h"

/* The bytes that one event takes. A tag takes one zero byte. */
static inline size_t varve_event_size(const varve_type *event) {
    return VARVE_MAX(event->desc.size, 1);
}

/* All that it takes to free a list's block. */
typedef struct varve_event_layout {
    varve_allocator allocator;
    size_t size;
    size_t align;
} varve_event_layout;

static inline varve_event_layout varve_event_layout_of(const varve_type *event) {
    return (varve_event_layout){event->allocator, varve_event_size(event),
                                VARVE_MAX(event->desc.align, VARVE_PLAIN_ALIGN)};
}

/* Makes events in uninitialised memory: copies, or default values if `from` is NULL. A move-only type's are
 * moved. A failure is reported, and leaves nothing to destroy. */
varve_status varve_events_make(varve_host *host, const varve_type *type, void *to, const void *from,
                               size_t count);

/* Appends events as varve_events_make makes them, all or none. They may lie in the list. */
varve_status varve_event_list_append(varve_host *host, const varve_type *type, varve_list *list,
                                     const void *events, size_t count);

/* Moves all of another list's events to the end, or none. */
varve_status varve_event_list_take(varve_host *host, const varve_type *type, varve_list *list,
                                   varve_list *from);

/* Destroys events, and closes the gap. */
void varve_event_list_erase(varve_host *host, const varve_type *type, varve_list *list, size_t index,
                            size_t count);

/* Frees the block of a list that has no events. */
void varve_event_list_release(const varve_event_layout *layout, varve_list *list);

#endif
