/* The library registers some types of its own on first use: the clock, event queues, stacks and detached
 * components. Loading one is a use, so a new world takes it as what it is, and not as an unknown component.
 */
#ifndef VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H
#define VARVE_SERIALIZE_CONTENT_LIBRARY_TYPES_H

#include <varve/content.h>

/* Registers the type of this name, if it is such a one and the world has whatever type it is made from. */
varve_status varve_register_library_type(varve_world *world, const char *name);

#endif
