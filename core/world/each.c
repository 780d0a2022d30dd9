/* varve_each: a loop over a query, and then the commands that it recorded. */
#include "core/world/commands.h"

varve_status varve_each(varve_iter it, varve_commands *commands, varve_each_callback *callback, void *user) {
    const varve_query *query = (const varve_query *)(const void *)it.cursor.query;
    if (!callback) {
        return VARVE_FAIL(query ? &varve_query_storage(query)->host : NULL, VARVE_ERR_ARGUMENT,
                          "varve_each needs a callback");
    }
    if (query) {
        const varve_busy *buffer = commands ? &commands->in_each : &(varve_busy){0};
        varve_busy_enter(&query->in_each, "that varve_each is using");
        varve_busy_enter(buffer, "that varve_each is using");
        while (varve_next(&it)) {
            callback(&it, commands, user);
        }
        varve_busy_leave(buffer);
        varve_busy_leave(&query->in_each);
    }
    return it.status == VARVE_OK && commands ? varve_commands_apply(commands) : it.status;
}
