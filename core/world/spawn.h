/* Making entities. */
#ifndef VARVE_CORE_WORLD_SPAWN_H
#define VARVE_CORE_WORLD_SPAWN_H

#include "core/world/staging.h"

#include <varve/entity.h>

/* varve_spawn with its status. `stage_flags` are as for varve_stage. */
varve_status varve_world_spawn(varve_world *world, const varve_value *values, size_t count,
                               uint32_t stage_flags, varve_entity *entity);

#endif
