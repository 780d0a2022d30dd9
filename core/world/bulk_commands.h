/* Deferring a call on all the entities of a query.
 *
 * A request keeps the query's terms, not the query, which its owner may destroy before the buffer is applied.
 */
#ifndef VARVE_CORE_WORLD_BULK_COMMANDS_H
#define VARVE_CORE_WORLD_BULK_COMMANDS_H

#include "core/world/request.h"

typedef varve_status varve_bulk_call(varve_world *world, const varve_query *query,
                                     const varve_request *request, varve_outcome *outcome);

/* `added` and `named` may be NULL. They come first among the request's values and its components. */
varve_status varve_defer_bulk(varve_commands *commands, const varve_query *query, varve_bulk_call *call,
                              const varve_value *added, const varve_component *named);

#endif
