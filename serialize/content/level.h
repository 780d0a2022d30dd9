/* What sets a level apart from other content: it has no state of a running world, every entity has an id of
 * its own, and it knows the initial values that a writer may leave out. */
#ifndef VARVE_SERIALIZE_CONTENT_LEVEL_H
#define VARVE_SERIALIZE_CONTENT_LEVEL_H

#include "serialize/content/catalogue.h"
#include "storage/archetype.h"

/* Whether the type with this name is state of a running world. */
bool varve_is_running_state(const char *name);

/* Whether a column is a tag that its entities only inherit, or one that records inheritance. A load brings
 * those back. */
bool varve_is_inherited_column(const varve_archetype *archetype, uint32_t column);

/* Completes a captured level that is in order. VARVE_ERR_MISSING or VARVE_ERR_EXISTS unless every entity
 * has an id of its own. */
varve_status varve_level_finish(varve_content *content, const varve_catalogue *catalogue);

#endif
