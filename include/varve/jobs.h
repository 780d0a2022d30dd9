/* Threads: an interface to your job system, a small thread pool that implements it, and a parallel loop. */
#ifndef VARVE_JOBS_H
#define VARVE_JOBS_H

#include <varve/commands.h>
#include <varve/query.h>
#include <varve/world.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_WORKERS 1024u

/** The function that a job system calls for each item of a batch. */
typedef void varve_job(void *data, uint32_t item, uint32_t worker);

/** A job system. All zeros means none, and all work is then done on the calling thread. */
typedef struct varve_jobs {
    /** Must call `job` once for each item below `count`, in any order and on any threads, and return once all
     * of those calls have. `worker` must be below worker_count, and differ between calls that overlap. */
    void (*run)(varve_job *job, void *data, uint32_t count, void *user);
    uint32_t worker_count;
    void *user;
} varve_jobs;

typedef struct varve_thread_pool varve_thread_pool;

typedef struct varve_thread_pool_desc {
    uint32_t threads; /**< counting the one that hands out the work; 0 is one per allowed processor */
    varve_allocator allocator;
    void (*on_error)(const varve_error *error, void *user); /**< hears why creation failed */
    void *user;
} varve_thread_pool_desc;

/** Creates a pool and starts its threads. On failure it returns NULL, and passes the cause to on_error. A
 * pool belongs to no world. Any thread. */
VARVE_API varve_thread_pool *varve_thread_pool_create(const varve_thread_pool_desc *desc);

/** Stops the threads and frees the pool, which nothing may be using. NULL is fine. */
VARVE_API void varve_thread_pool_destroy(varve_thread_pool *pool);

/** Returns the pool as a job system, valid until the pool is destroyed. Any thread may run work on it. While
 * one caller has the pool, a second does all its work on its own thread. Jobs run in the caller's
 * floating-point mode. */
VARVE_API varve_jobs varve_thread_pool_jobs(varve_thread_pool *pool);

typedef void varve_parallel_callback(varve_iter *it, varve_commands *commands, uint32_t worker, void *user);

/** Calls `callback` for each run of an iterator, spreading the chunks over a job system, which may be NULL.
 * Then it applies the recorded commands in row order. The callback has the limits of a parallel system: it
 * may write only through `it`, or toggle what that writes, and its command buffer and placeholders are valid
 * until it returns. If a call fails on a worker, the rest still takes effect, and the result is
 * VARVE_ERR_PARTIAL with the first such error. Structural. */
VARVE_API varve_status varve_each_parallel(varve_iter it, const varve_jobs *jobs,
                                           varve_parallel_callback *callback, void *user);

VARVE_END_DECLARATIONS

#endif
