/* The library registers some types of its own on first use: the clock, event queues, stacks and detached
 * components. Loading one is a use, so a new world takes it as what it is, and not as an unknown component.
 */
#ifndef VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H
#define VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H

#include "storage/types/type.h"

#include <varve/content.h>

/* Registers the type of this name, if it is such a one and the world has whatever type it is made from,
 * under that name or as its `was`. */
varve_status varve_register_library_type(varve_world *world, const char *name);

/* Whether this is the name of the clock, the systems' timers or an event queue. */
bool varve_is_frame_state(const char *name);

/* The type of the events in a queue of this world's; NULL for any other type. */
const varve_type *varve_queued_type(const varve_world *world, const varve_type *queue);

/* The list of events among the fields of a queue as it was saved, or NULL. */
const varve_field *varve_queued_field(const varve_type *saved);

#endif
