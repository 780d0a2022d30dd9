/* The built-in job system: helper threads that share one batch at a time with the thread that brought it.
 *
 * All take items from one counter. A helper joins a batch under the lock, and only while it is open, so the
 * caller waits for those that joined and never for one that is slow to wake. Both sides spin for a moment
 * before they sleep, since a frame's batches follow each other closely. */
#include "core/frame/float_mode.h"
#include "core/frame/thread.h"
#include "storage/base/memory.h"

#include <varve/jobs.h>

enum {
    SPINS = 2000
};

typedef struct helper {
    varve_thread thread;
    varve_thread_pool *pool;
    uint32_t worker;
} helper;

struct varve_thread_pool {
    varve_allocator allocator;
    uint32_t worker_count; /* the helpers, and the caller as worker 0 */
    varve_atomic is_taken;

    varve_lock lock; /* held to change all below but `next` */
    varve_signal posted;
    varve_signal drained;
    varve_atomic batch; /* incremented to wake the helpers */
    varve_atomic joined;
    bool is_open;
    bool is_ending;
    varve_job *job;
    void *data;
    uint32_t count;
    varve_float_mode float_mode; /* the caller's, for a host that runs jobs of its own */
    varve_atomic next;

    helper helpers[];
};

static size_t pool_size(uint32_t worker_count) {
    return sizeof(varve_thread_pool) + (worker_count - 1) * sizeof(helper);
}

static void take_items(varve_thread_pool *pool, uint32_t worker) {
    for (uint32_t item; (item = varve_atomic_add(&pool->next, 1)) < pool->count;) {
        pool->job(pool->data, item, worker);
    }
}

static void help(varve_thread *thread) {
    const helper *self = (const helper *)(void *)thread;
    varve_thread_pool *pool = self->pool;
    bool is_ending = false;
    for (uint32_t seen = 0; !is_ending;) {
        for (int spin = 0; spin < SPINS && varve_atomic_load(&pool->batch) == seen; spin++) {
            varve_thread_pause();
        }
        varve_lock_acquire(&pool->lock);
        while (varve_atomic_load(&pool->batch) == seen) {
            varve_signal_wait(&pool->posted, &pool->lock);
        }
        seen = varve_atomic_load(&pool->batch);
        is_ending = pool->is_ending;
        if (pool->is_open) {
            varve_atomic_add(&pool->joined, 1);
            varve_lock_release(&pool->lock);
            varve_float_mode_exchange(pool->float_mode);
            take_items(pool, self->worker);
            varve_lock_acquire(&pool->lock);
            if (varve_atomic_add(&pool->joined, -1) == 1) {
                varve_signal_all(&pool->drained);
            }
        }
        varve_lock_release(&pool->lock);
    }
}

/* Releases the lock, and wakes the helpers to look at what was set under it. */
static void post(varve_thread_pool *pool) {
    varve_atomic_add(&pool->batch, 1);
    varve_lock_release(&pool->lock);
    varve_signal_all(&pool->posted);
}

static void run_batch(varve_job *job, void *data, uint32_t count, void *user) {
    varve_thread_pool *pool = user;
    /* Each worker takes the counter one past the end, where it must not wrap. */
    if (count < 2 || count > UINT32_MAX - VARVE_MAX_WORKERS || varve_atomic_exchange(&pool->is_taken, 1)) {
        for (uint32_t item = 0; item < count; item++) {
            job(data, item, 0);
        }
        return;
    }
    varve_lock_acquire(&pool->lock);
    pool->job = job;
    pool->data = data;
    pool->count = count;
    pool->float_mode = varve_float_mode_get();
    pool->is_open = true;
    varve_atomic_store(&pool->next, 0);
    post(pool);

    take_items(pool, 0);
    for (int spin = 0; spin < SPINS && varve_atomic_load(&pool->joined) > 0; spin++) {
        varve_thread_pause();
    }
    varve_lock_acquire(&pool->lock);
    pool->is_open = false;
    while (varve_atomic_load(&pool->joined) > 0) {
        varve_signal_wait(&pool->drained, &pool->lock);
    }
    varve_lock_release(&pool->lock);
    varve_atomic_store(&pool->is_taken, 0);
}

varve_jobs varve_thread_pool_jobs(varve_thread_pool *pool) {
    return pool ? (varve_jobs){run_batch, pool->worker_count, pool} : (varve_jobs){0};
}

static bool make_signals(varve_thread_pool *pool) {
    if (varve_lock_init(&pool->lock)) {
        if (varve_signal_init(&pool->posted)) {
            if (varve_signal_init(&pool->drained)) {
                return true;
            }
            varve_signal_discard(&pool->posted);
        }
        varve_lock_discard(&pool->lock);
    }
    return false;
}

static void end_pool(varve_thread_pool *pool, uint32_t started) {
    assert(started < pool->worker_count);
    varve_lock_acquire(&pool->lock);
    pool->is_ending = true;
    post(pool);
    for (uint32_t i = 0; i < started; i++) {
        varve_thread_join(&pool->helpers[i].thread);
    }
    varve_signal_discard(&pool->drained);
    varve_signal_discard(&pool->posted);
    varve_lock_discard(&pool->lock);
    varve_release(&(varve_memory){.allocator = pool->allocator}, pool, 1, pool_size(pool->worker_count));
}

varve_thread_pool *varve_thread_pool_create(const varve_thread_pool_desc *desc) {
    const varve_thread_pool_desc given = desc ? *desc : (varve_thread_pool_desc){0};
    varve_host host = {.on_error = given.on_error, .user = given.user};
    if (!given.allocator.allocate != !given.allocator.release) {
        varve_report(&host, VARVE_ERR_ARGUMENT, "an allocator needs both allocate and release");
        return NULL;
    }
    if (given.threads > VARVE_MAX_WORKERS) {
        varve_report(&host, VARVE_ERR_LIMIT, "%" PRIu32 " threads are past the limit of %u", given.threads,
                     VARVE_MAX_WORKERS);
        return NULL;
    }
    const uint32_t count =
        given.threads ? given.threads : VARVE_MIN(varve_processor_count(), VARVE_MAX_WORKERS);
    varve_memory memory = {
        .allocator = given.allocator.allocate ? given.allocator : varve_default_allocator(), .host = &host};
    varve_thread_pool *pool = varve_allocate(&memory, 1, pool_size(count), "a thread pool");
    if (!pool) {
        return NULL;
    }
    pool->allocator = memory.allocator;
    pool->worker_count = count;
    if (!make_signals(pool)) {
        varve_release(&memory, pool, 1, pool_size(count));
        varve_report(&host, VARVE_ERR_LIMIT, "the system would not make a lock for a thread pool");
        return NULL;
    }
    for (uint32_t i = 0; i + 1 < count; i++) {
        pool->helpers[i] = (helper){.thread.run = help, .pool = pool, .worker = i + 1};
        if (!varve_thread_start(&pool->helpers[i].thread)) {
            end_pool(pool, i);
            varve_report(&host, VARVE_ERR_LIMIT, "the system would not start thread %" PRIu32 " of %" PRIu32,
                         i + 2, count);
            return NULL;
        }
    }
    return pool;
}

void varve_thread_pool_destroy(varve_thread_pool *pool) {
    if (pool) {
        end_pool(pool, pool->worker_count - 1);
    }
}
