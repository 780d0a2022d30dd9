/* The HTTP server: libmicrohttpd, driven by one thread that serves one request at a time. */
#ifndef VARVE_INSPECTOR_SERVER_H
#define VARVE_INSPECTOR_SERVER_H

#include "storage/base/platform.h"
#include "tools/inspector/guard.h"
#include "tools/inspector/system.h"

enum {
    VARVE_MOST_CONNECTIONS = 16
};

typedef struct varve_client {
    struct MHD_Connection *connection; /* NULL while the place is free */
    int64_t deadline;                  /* for sending a whole request, or for taking a whole reply */
    const char *resource;              /* NULL until the request's head has been let in */
    char *body;
    size_t body_length; /* counts on past the limit */
} varve_client;

/* It must not move while it runs. */
typedef struct varve_server {
    varve_inspection *inspection;
    struct MHD_Daemon *daemon;
    struct MHD_Response *page;
    varve_guard guard;
    varve_server_thread thread;
    varve_atomic is_stopping;
    varve_client clients[VARVE_MOST_CONNECTIONS];
} varve_server;

/* The server starts as zeros. Stop it only if this succeeds. */
bool varve_server_start(varve_server *server, varve_inspection *inspection, uint16_t port,
                        varve_error *cause);
void varve_server_stop(varve_server *server);

#endif
