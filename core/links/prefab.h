/* Instantiating as a part of a larger call, which finishes the instance before observers see it. */
#ifndef VARVE_CORE_LINKS_PREFAB_H
#define VARVE_CORE_LINKS_PREFAB_H

#include <varve/error.h>

/* Instantiates a prefab inside a structural call that has begun, and tells no observer. The instance goes
 * under `parent`: before the child `before`, or last if that is 0. Returns 0 after reporting. */
varve_entity varve_world_instantiate(varve_world *world, varve_entity prefab, varve_entity parent,
                                     varve_entity before);

/* Tells observers of every component in a new copy, parents first. */
void varve_announce_copy(varve_world *world, varve_entity root);

#endif
