/* Finding where two processes' worlds differ, by exchanging a few kilobytes. Part of net.h, and of the target
 * varve::net.
 *
 * Each side makes a search on its snapshot of the same frame. One side steps it with no message, and from
 * then on each sends the other its reply, until there is none. Both then have the report. */
#ifndef VARVE_DESYNC_H
#define VARVE_DESYNC_H

#include <varve/detail/net_linkage.h>
#include <varve/file.h>
#include <varve/snapshot.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_DESYNC_MESSAGE 1200u /**< in bytes, so that one fits a datagram */

typedef struct varve_desync varve_desync;

/** What differs. A search reports the first of these that it finds, in the entity with the lowest slot.
 * Resources come after the entities' values and parents. */
typedef enum varve_desync_kind {
    VARVE_DESYNC_NONE = 0,      /**< nothing: the snapshots have one checksum */
    VARVE_DESYNC_ENTITY,        /**< a slot has another entity, or on one side none */
    VARVE_DESYNC_PARENT,        /**< an entity has another parent */
    VARVE_DESYNC_COMPONENT,     /**< only one side has a component of an entity, or a resource */
    VARVE_DESYNC_LAYOUT,        /**< a type has other fields, flags or another version */
    VARVE_DESYNC_VALUE,         /**< a field of a component or a resource */
    VARVE_DESYNC_SIBLING_ORDER, /**< an entity follows another sibling */
    VARVE_DESYNC_ROW_ORDER,     /**< a row of a table has another entity, so iteration differs */
    VARVE_DESYNC_NEXT_HANDLE,   /**< a free slot will issue another handle */
} varve_desync_kind;

/** The result of a search. Each text is printable UTF-8, is "" where it does not apply, and is truncated
 * if it is long. */
typedef struct varve_desync_report {
    varve_desync_kind kind;
    varve_entity entity;       /**< on this side; 0 for a resource, and if this side has none */
    varve_entity their_entity; /**< on the other side */
    const char *table;         /**< the names of its components, such as "Position, Velocity" */
    size_t row;                /**< for VARVE_DESYNC_ROW_ORDER: the first that differs */
    const char *component;     /**< the switch of a toggled component X is "varve.Off.X" */
    const char *field;         /**< a path in the component, such as "items[3].weight" */
    const char *ours;          /**< this side's value, as varve_field_format writes it, or "absent" */
    const char *theirs;        /**< the other side's */
    const char *message;       /**< all of it in one line, for a log */
} varve_desync_report;

/** Options for a search. */
typedef struct varve_desync_desc {
    varve_allocator allocator VARVE_DETAIL_OPTIONAL; /**< for it and its replies; zero is the default */
} varve_desync_desc;

/** Makes a search on a snapshot, which it retains. Returns NULL on failure. `desc` and `error` may be
 * NULL. Any thread. */
VARVE_NET_API varve_desync *varve_desync_create(const varve_snapshot *snapshot, const varve_desync_desc *desc,
                                                varve_error *error);

/** Destroys a search and its report, on a thread that may destroy its snapshot. NULL is fine. Where
 * destroying that snapshot would be refused, as in an observer of a restore, so is this, and the search
 * stays. */
VARVE_NET_API void varve_desync_destroy(varve_desync *search);

/** Takes the other side's message, or NULL and 0 to begin, and replaces `reply` by the one to send back. Its
 * size is 0 if there is none. A message that is repeated, early or late is VARVE_ERR_MISMATCH, and a damaged
 * one VARVE_ERR_FORMAT: the search can go on after either. The first step reads the whole snapshot. `error`
 * may be NULL. Any one thread at a time. */
VARVE_NET_API varve_status varve_desync_step(varve_desync *search, const void *data, size_t size,
                                             varve_bytes *reply, varve_error *error);

/** The report, which lasts as long as the search, or NULL until the search has ended on this side. */
VARVE_NET_API const varve_desync_report *varve_desync_result(const varve_desync *search);

VARVE_END_DECLARATIONS

#endif
