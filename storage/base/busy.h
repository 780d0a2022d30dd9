/* The one way to refuse a call from inside a callback.
 *
 * An object that some calls must leave alone while the program's code runs has a varve_busy. The call that
 * runs that code marks the object, with a cause. A call that would do harm checks it first:
 *
 *     varve_busy_enter(&commands->busy, "while it is being applied");
 *     ...run hooks, observers or systems...
 *     varve_busy_leave(&commands->busy);
 *
 *     status = varve_busy_check(&commands->busy, host, "clear a command buffer", NULL);
 *     // VARVE_ERR_BUSY: "cannot clear a command buffer while it is being applied"
 *
 * Marks nest, and the outermost gives the cause. They may be made on any thread, and on an object that the
 * call takes as const. All zeros is idle, and asking costs one load.
 *
 * Use one varve_busy for each set of calls that is refused. A world has two: its host's refuses structural
 * calls (see host.h), and `stepping` refuses only changes to the schedule and the end of the world. A flag
 * that refuses nothing is a plain bool, named for what it does. An object that a callback is allowed to
 * destroy needs a reference count instead. */
#ifndef VARVE_STORAGE_BASE_BUSY_H
#define VARVE_STORAGE_BASE_BUSY_H

#include "storage/base/platform.h"

#include <varve/error.h>

#include <assert.h>

struct varve_host;

typedef struct varve_busy {
    varve_atomic depth; /* how many marks there are, from all threads */
    void *cause;        /* a string literal, read and written atomically; stale while the depth is 0 */
} varve_busy;

static inline uint32_t varve_busy_depth(const varve_busy *busy) {
    return varve_atomic_load(&busy->depth);
}

static inline bool varve_is_busy(const varve_busy *busy) {
    return varve_busy_depth(busy) != 0;
}

/* These two make and take back a mark that adds more than one to the depth, and so can be told from others.
 */
static inline void varve_busy_enter_by(const varve_busy *busy, const char *cause, int32_t weight) {
    varve_busy *marked = (varve_busy *)busy;
    if (!varve_is_busy(busy)) {
        varve_atomic_store_pointer(&marked->cause, (void *)cause); /* first, so that no mark lacks one */
    }
    varve_atomic_add(&marked->depth, weight);
}

static inline void varve_busy_leave_by(const varve_busy *busy, int32_t weight) {
    assert(varve_busy_depth(busy) >= (uint32_t)weight);
    varve_atomic_add(&((varve_busy *)busy)->depth, -weight);
}

/* `cause` is a string literal that completes "cannot <action> ...". It may end with a colon and a remedy. */
static inline void varve_busy_enter(const varve_busy *busy, const char *cause) {
    varve_busy_enter_by(busy, cause, 1);
}

static inline void varve_busy_leave(const varve_busy *busy) {
    varve_busy_leave_by(busy, 1);
}

/* Reports VARVE_ERR_BUSY as "cannot <action> <cause>". `advice` is another way to do it, or NULL. Call this
 * directly only where the cause is not one object's, such as any of a world's queries being in use. */
VARVE_COLD void varve_report_busy(struct varve_host *host, const char *action, const char *cause,
                                  const char *advice);

/* VARVE_OK if the object is idle. Otherwise reports the cause to `host`, and returns VARVE_ERR_BUSY. */
static inline varve_status varve_busy_check(const varve_busy *busy, struct varve_host *host,
                                            const char *action, const char *advice) {
    if (VARVE_LIKELY(!varve_is_busy(busy))) {
        return VARVE_OK;
    }
    varve_report_busy(host, action, varve_atomic_load_pointer(&busy->cause), advice);
    return VARVE_ERR_BUSY;
}

#endif
