/* Finding entities by name, through a field index. A world has none until it first looks for a name. */
#ifndef VARVE_CORE_LINKS_NAME_INDEX_H
#define VARVE_CORE_LINKS_NAME_INDEX_H

#include "core/world/world.h"

/* The lowest entity with this name, under `*parent` or anywhere if that is NULL. Each backslash in an
 * `escaped` name stands before a letter. The name is not empty. */
varve_entity varve_names_find(varve_world *world, const varve_entity *parent, const char *name, size_t length,
                              bool escaped);

#endif
