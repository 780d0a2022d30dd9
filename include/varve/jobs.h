/* Threads: the interface to a host's job system, a small pool that offers it, and a parallel loop. */
#ifndef VARVE_JOBS_H
#define VARVE_JOBS_H

#include <varve/commands.h>
#include <varve/query.h>
#include <varve/world.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_WORKERS 1024u

/** One item of the work that varve hands to a job system. */
typedef void varve_job(void *data, uint32_t item, uint32_t worker);

/** A job system. Zero is none: all work is done on the calling thread. */
typedef struct varve_jobs {
    /** Calls `job` once for each item below `count`, in any order and on any threads, and returns when all
     * have returned. `worker` is below worker_count, and no two of these calls have the same one at once. */
    void (*run)(varve_job *job, void *data, uint32_t count, void *user);
    uint32_t worker_count;
    void *user;
} varve_jobs;

typedef struct varve_thread_pool varve_thread_pool;

typedef struct varve_thread_pool_desc {
    uint32_t threads; /**< counting the one that hands out the work; 0 is one per processor */
    varve_allocator allocator;
    void (*on_error)(const varve_error *error, void *user); /**< hears why creation failed */
    void *user;
} varve_thread_pool_desc;

/** Starts the threads, or returns NULL and tells on_error why. A pool belongs to no world. Any thread. */
VARVE_API varve_thread_pool *varve_thread_pool_create(const varve_thread_pool_desc *desc);

/** Ends the threads of a pool that nothing uses any more. NULL is fine. */
VARVE_API void varve_thread_pool_destroy(varve_thread_pool *pool);

/** The pool as a job system, good while it lasts. Any thread may run work on it; while the pool is taken,
 * a second caller does its own work alone. */
VARVE_API varve_jobs varve_thread_pool_jobs(varve_thread_pool *pool);

typedef void varve_parallel_callback(varve_iter *it, varve_commands *commands, uint32_t worker, void *user);

/** Calls back for each run of an iterator, spreading chunks over the job system, which may be NULL. Then it
 * applies the commands in row order. The callback is bound as a parallel system is: it writes through `it`
 * alone, and its buffer and placeholders last until it returns. If a call failed on a worker, the rest
 * still takes effect, and the result is VARVE_ERR_PARTIAL with the first such error. Structural. */
VARVE_API varve_status varve_each_parallel(varve_iter it, const varve_jobs *jobs,
                                           varve_parallel_callback *callback, void *user);

VARVE_END_DECLARATIONS

#endif
