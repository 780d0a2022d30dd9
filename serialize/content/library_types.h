/* The library registers some types of its own on first use: the clock, event queues, stacks and detached
 * components. Loading counts as a use, so a new world loads them as themselves and not as unknown
 * components. */
#ifndef VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H
#define VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H

#include "storage/types/type.h"

#include <varve/content.h>

/* Registers the library's type with this name, if there is one. A type that is derived from one of the
 * program's is registered only if the world has that type, under its name or its `was`. */
varve_status varve_register_library_type(varve_world *world, const char *name);

/* Whether this is the name of the clock, the systems' timers or an event queue. */
bool varve_is_frame_state(const char *name);

/* The type of the events in a queue of this world's; NULL for any other type. */
const varve_type *varve_queued_type(const varve_world *world, const varve_type *queue);

/* The list of events among the fields of a queue as it was saved, or NULL. */
const varve_field *varve_queued_field(const varve_type *saved);

#endif
