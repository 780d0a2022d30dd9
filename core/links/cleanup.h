/* Clean-up policies: what becomes of the references to entities that die. These are the callbacks that
 * reference_hooks.h describes. */
#ifndef VARVE_CORE_LINKS_CLEANUP_H
#define VARVE_CORE_LINKS_CLEANUP_H

#include "core/world/lifecycle.h"

bool varve_cleanup_may_run(varve_world *world, const varve_entity *entities, size_t count);
varve_status varve_cleanup_collect(varve_world *world, varve_deaths *deaths);
void varve_cleanup_commit(varve_world *world, const varve_deaths *deaths);

#endif
