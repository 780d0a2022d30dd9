/* The public calls, which join the server to the inspection that answers it. */
#include "tools/inspector/server.h"

#include <stdio.h>
#include <stdlib.h>

struct varve_inspector {
    varve_server server;
    char url[sizeof "http://127.0.0.1:65535//" + VARVE_TOKEN_LENGTH];
};

varve_inspector *varve_inspector_create(varve_world *world, const varve_inspector_desc *desc) {
    varve_inspection *inspection = varve_detail_inspection_create(world, desc);
    if (!inspection) {
        return NULL;
    }
    varve_inspector *inspector = calloc(1, sizeof *inspector);
    varve_error cause = {VARVE_ERR_MEMORY, "out of memory"};
    if (!inspector || !varve_server_start(&inspector->server, inspection, desc ? desc->port : 0, &cause)) {
        free(inspector);
        varve_detail_inspection_destroy(inspection);
        varve_detail_inspection_report(world, cause.status, cause.message);
        return NULL;
    }
    const varve_guard *guard = &inspector->server.guard;
    snprintf(inspector->url, sizeof inspector->url, "http://127.0.0.1:%u/%s/", (unsigned)guard->port,
             guard->token);
    return inspector;
}

void varve_inspector_destroy(varve_inspector *inspector) {
    if (inspector) {
        varve_server_stop(&inspector->server);
        varve_detail_inspection_destroy(inspector->server.inspection);
        free(inspector);
    }
}

const char *varve_inspector_url(const varve_inspector *inspector) {
    return inspector ? inspector->url : "";
}

bool varve_inspector_poll(varve_inspector *inspector) {
    return !inspector || varve_detail_inspection_poll(inspector->server.inspection);
}
