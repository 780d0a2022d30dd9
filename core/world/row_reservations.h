/* Reserving for a call that moves many entities, each to a table of its own choice. */
#ifndef VARVE_CORE_WORLD_ROW_RESERVATIONS_H
#define VARVE_CORE_WORLD_ROW_RESERVATIONS_H

#include "core/world/world.h"

/* Reserves a row in a table for each time that it is listed. It sorts the list. */
varve_status varve_world_reserve_rows(varve_world *world, varve_table **tables, size_t count);

#endif
