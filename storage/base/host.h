/* A world's dealings with the program around it: reporting errors, and knowing when that program's code
 * is running inside the library, where structural calls must be refused. */
#ifndef VARVE_STORAGE_BASE_HOST_H
#define VARVE_STORAGE_BASE_HOST_H

#include "storage/base/platform.h"

#include <varve/error.h>

#include <inttypes.h>

typedef struct varve_host {
    varve_atomic callbacks; /* hooks, observers and the like that are running now */
    varve_atomic reporting; /* of two errors at once, from threads or from on_error, the first is kept */
    bool parallel;          /* worker threads are running, so errors go to `divert`, if anywhere */
    void (*divert)(const struct varve_host *host, const varve_error *error);
    void (*on_error)(const varve_error *error, void *user);
    void *user;
    varve_error error;
} varve_host;

/* How messages spell an entity: "entity 42v3" is slot 42, generation 3. */
#define VARVE_ENTITY_FORMAT "entity %" PRIu32 "v%" PRIu32
#define VARVE_ENTITY_PARTS(entity) (uint32_t)(entity), (uint32_t)((entity) >> 32)

/* Records an error and tells on_error. The host may be NULL, once its world has gone. */
VARVE_COLD VARVE_PRINTF(3) void varve_report(varve_host *host, varve_status status, const char *format, ...);

/* Reports, and is the status: `return VARVE_FAIL(host, VARVE_ERR_LIMIT, ...)`. A macro, so that compilers
 * and analysers see that it is not VARVE_OK. */
#define VARVE_FAIL(host, status, ...) (varve_report(host, status, __VA_ARGS__), (varve_status)(status))

static inline void varve_host_enter(varve_host *host) {
    if (host) {
        varve_atomic_add(&host->callbacks, 1);
    }
}

static inline void varve_host_leave(varve_host *host) {
    if (host) {
        varve_atomic_add(&host->callbacks, -1);
    }
}

static inline bool varve_host_is_busy(const varve_host *host) {
    return varve_atomic_load(&host->callbacks) != 0;
}

/* Bracket a stretch in which worker threads use the world. */
static inline void varve_host_begin_parallel(varve_host *host) {
    varve_host_enter(host);
    host->parallel = true;
}

static inline void varve_host_end_parallel(varve_host *host) {
    host->parallel = false;
    varve_host_leave(host);
}

#endif
