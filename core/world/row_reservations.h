/* Reserving for a call whose many entities go to different tables and sets. A table or a set may be reserved
 * in only once, so all that comes to it is counted first. */
#ifndef VARVE_CORE_WORLD_ROW_RESERVATIONS_H
#define VARVE_CORE_WORLD_ROW_RESERVATIONS_H

#include "core/world/world.h"

/* Reserves a row in a table for each time that it is listed. It sorts the list. */
varve_status varve_world_reserve_rows(varve_world *world, varve_table **tables, size_t count);

/* Reserves in sparse sets. `counts` is by component id, and the entries of other types are ignored. False
 * after reporting. */
bool varve_world_reserve_sparse(varve_world *world, const size_t *counts, size_t id_count);

#endif
