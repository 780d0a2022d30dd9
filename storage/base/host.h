/* The host is the program that uses a world. This reports errors to it, and knows when its code is running
 * inside the library, where structural calls must be refused. */
#ifndef VARVE_STORAGE_BASE_HOST_H
#define VARVE_STORAGE_BASE_HOST_H

#include "storage/base/busy.h"

#include <varve/error.h>

#include <inttypes.h>

typedef struct varve_host {
    varve_busy busy;        /* a hook, observer or parallel system is running: no structural calls */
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

#define VARVE_IN_CALLBACK "from inside an observer, hook or callback: do that afterwards"

/* Call these around a hook, observer or other callback of the program's. The host may be NULL. For a more
 * exact cause, mark `busy` directly. */
static inline void varve_host_enter(varve_host *host) {
    if (host) {
        varve_busy_enter(&host->busy, VARVE_IN_CALLBACK);
    }
}

static inline void varve_host_leave(varve_host *host) {
    if (host) {
        varve_busy_leave(&host->busy);
    }
}

/* Call these around a type's copy or destroy hook, which may do less than other callbacks. Its mark counts
 * for more than any depth of theirs. The host may be NULL. */
enum {
    VARVE_VALUE_HOOK_MARK = 1 << 16
};

static inline void varve_host_enter_value_hook(varve_host *host) {
    if (host) {
        varve_busy_enter_by(&host->busy, VARVE_IN_CALLBACK, VARVE_VALUE_HOOK_MARK);
    }
}

static inline void varve_host_leave_value_hook(varve_host *host) {
    if (host) {
        varve_busy_leave_by(&host->busy, VARVE_VALUE_HOOK_MARK);
    }
}

static inline bool varve_host_is_in_value_hook(const varve_host *host) {
    return varve_busy_depth(&host->busy) >= VARVE_VALUE_HOOK_MARK;
}

/* Call these around the work that a local system does on the stepping thread. The mark refuses structural
 * calls, but for those that begin with varve_world_begin_local. It counts for more than any depth of
 * callbacks. */
enum {
    VARVE_LOCAL_SYSTEM_MARK = 1 << 15
};

static inline void varve_host_enter_local_system(varve_host *host) {
    varve_busy_enter_by(&host->busy, "from inside a local system: it may change only what is VARVE_LOCAL",
                        VARVE_LOCAL_SYSTEM_MARK);
}

static inline void varve_host_leave_local_system(varve_host *host) {
    varve_busy_leave_by(&host->busy, VARVE_LOCAL_SYSTEM_MARK);
}

/* Whether the caller is a local system itself, and not a callback inside it. */
static inline bool varve_host_is_in_local_system(const varve_host *host) {
    return varve_busy_depth(&host->busy) == VARVE_LOCAL_SYSTEM_MARK;
}

/* For the short paths. The long path then refuses, with varve_busy_check on `busy`. */
static inline bool varve_host_is_busy(const varve_host *host) {
    return varve_is_busy(&host->busy);
}

/* Call these around a stretch in which worker threads use the world. */
static inline void varve_host_begin_parallel(varve_host *host) {
    assert(!varve_host_is_busy(host));
    varve_busy_enter(&host->busy, "from inside a parallel system or loop: use an exclusive system");
    host->parallel = true;
}

static inline void varve_host_end_parallel(varve_host *host) {
    host->parallel = false;
    varve_busy_leave(&host->busy);
}

/* Refuses a call that hooks and observers may make, but worker threads may not. See varve_busy_check. */
static inline varve_status varve_host_check_serial(varve_host *host, const char *action, const char *advice) {
    return host->parallel ? varve_busy_check(&host->busy, host, action, advice) : VARVE_OK;
}

#endif
