/* Clearing a world's last error. */
#include "core/world/world.h"

void varve_clear_last_error(varve_world *world) {
    /* Workers never write the world's error. Inside on_error, the call that failed has yet to read it. */
    varve_host *host = world ? varve_world_host(world) : NULL;
    if (host && !host->parallel && !varve_atomic_load(&host->reporting)) {
        host->error = (varve_error){.status = VARVE_OK};
    }
}
