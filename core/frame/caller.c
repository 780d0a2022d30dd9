/* What a binding may ask about the call under way, and how it reports an error of its own. */
#include "core/frame/work.h"

#include <varve/binding.h>

varve_caller varve_binding_caller(const varve_world *world) {
    const varve_work *work = world && varve_is_parallel(world) ? varve_work_present(world) : NULL;
    return (varve_caller){.is_busy = world && varve_host_is_busy(&world->storage.host),
                          .is_in_setup = world && world->setup,
                          .commands = work ? work->commands : NULL,
                          .error = work ? &work->latest : varve_last_error(world)};
}

varve_status varve_report_error(varve_world *world, varve_status status, const char *message) {
    if (world && status != VARVE_OK) {
        varve_report(varve_world_host(world), status, "%s", message ? message : varve_status_name(status));
    }
    return status;
}
