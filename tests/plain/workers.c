/* What worker threads take from the thread that calls: its floating-point mode, and its CPU affinity. */
#define _GNU_SOURCE
#include <assert.h>
#include <fenv.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <varve/varve.h>

#if defined(__linux__)
#include <sched.h>
#elif defined(_WIN32)
#include <windows.h>
#endif
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

static void flush_to_zero(bool is_on) {
#if defined(__x86_64__)
    _mm_setcsr((_mm_getcsr() & ~0x8040U) | (is_on ? 0x8040U : 0));
#elif defined(__aarch64__)
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)is_on << 24));
#else
    (void)is_on;
#endif
}

typedef struct mode {
    bool flushes;
    int rounding;
} mode;

static const mode modes[] = {
    {false, FE_TONEAREST},
#if defined(__x86_64__) || defined(__aarch64__)
    {true, FE_TONEAREST},
#endif
    {false, FE_DOWNWARD},
};

enum {
    MODE_COUNT = sizeof modes / sizeof modes[0]
};

static void enter(mode wanted) {
    flush_to_zero(wanted.flushes);
    assert(fesetround(wanted.rounding) == 0);
}

static uint32_t bits_of(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* Results that differ between any two of the modes. */
static uint64_t compute(void) {
    volatile float tiny = 1e-30F, one = 1, three = 3;
    volatile long double long_one = 1;
    volatile float subnormal = tiny * 1e-10F, third = one / three;
    volatile bool is_rounded_down = long_one - 1e-40L < 1;
    return (uint64_t)is_rounded_down << 63 | (uint64_t)bits_of(subnormal) << 32 | bits_of(third);
}

/* ---- A host's job system, whose one thread has a mode of its own ---- */

typedef struct host_batch {
    varve_job *job;
    void *data;
    uint32_t count;
    mode own;
} host_batch;

static void *work_for_host(void *argument) {
    const host_batch *batch = argument;
    enter(batch->own);
    const uint64_t own_result = compute();
    for (uint32_t item = 0; item < batch->count; item++) {
        batch->job(batch->data, item, 1);
        assert(compute() == own_result);
    }
    return NULL;
}

static void run_on_host(varve_job *job, void *data, uint32_t count, void *own) {
    pthread_t thread;
    assert(pthread_create(&thread, NULL, work_for_host, &(host_batch){job, data, count, *(mode *)own}) == 0);
    assert(pthread_join(thread, NULL) == 0);
}

/* ---- Checks ---- */

static uint64_t expected;
static atomic_uint calls_on_helpers;

static varve_verdict check_system(varve_context *context, varve_iter *it) {
    (void)it;
    assert(compute() == expected);
    calls_on_helpers += context->worker != 0;
    return VARVE_CONTINUE;
}

static void check_run(varve_iter *it, varve_commands *commands, uint32_t worker, void *user) {
    (void)it, (void)commands, (void)user;
    assert(compute() == expected);
    calls_on_helpers += worker != 0;
}

static void check_mode_on_host(mode own) {
    const varve_jobs jobs = {run_on_host, 2, &own};
    varve_world *world = varve_world_create(&(varve_world_desc){.chunk_size = 256});
    const varve_component mass = varve_register(world, &(varve_component_desc){.name = "Mass", .size = 4});
    const varve_query_desc masses = {.terms = {{mass, VARVE_READ}}};
    assert(varve_spawn_many(world, &(varve_column){mass, NULL, 0}, 1, 500, NULL) == VARVE_OK);
    assert(varve_schedule_configure(world, &(varve_schedule_desc){.jobs = jobs}) == VARVE_OK);
    varve_system_add(world, &(varve_system_desc){.name = "check", .query = masses, .each = check_system});

    calls_on_helpers = 0;
    assert(varve_step(world, 0.01) == VARVE_OK && calls_on_helpers > 0);
    calls_on_helpers = 0;
    const varve_iter it = varve_query_iter(varve_query_get(world, &masses));
    assert(varve_each_parallel(it, &jobs, check_run, NULL) == VARVE_OK && calls_on_helpers > 0);
    varve_world_destroy(world);
}

/* The caller waits in its item, so that a helper must take the other. */
static void check_job(void *data, uint32_t item, uint32_t worker) {
    (void)data, (void)item;
    assert(compute() == expected);
    calls_on_helpers += worker != 0;
    while (calls_on_helpers == 0) {
        sched_yield();
    }
}

static void check_modes(void) {
    varve_thread_pool *pool = varve_thread_pool_create(&(varve_thread_pool_desc){.threads = 2});
    const varve_jobs jobs = varve_thread_pool_jobs(pool);
    /* The last turn is back in the first mode, which the pool's helper has left by then. */
    for (size_t turn = 0; turn <= MODE_COUNT; turn++) {
        enter(modes[turn % MODE_COUNT]);
        assert(compute() != expected);
        expected = compute();
        for (size_t own = 0; own < MODE_COUNT; own++) {
            check_mode_on_host(modes[own]);
        }
        calls_on_helpers = 0;
        jobs.run(check_job, NULL, 2, jobs.user);
        assert(compute() == expected);
    }
    varve_thread_pool_destroy(pool);
}

/* False where a program cannot choose its processors. */
static bool keep_to_one_processor(void) {
#if defined(__linux__)
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0;
#elif defined(_WIN32)
    return SetProcessAffinityMask(GetCurrentProcess(), (DWORD_PTR)1 << GetCurrentProcessorNumber());
#else
    return false;
#endif
}

static void check_affinity(void) {
    if (keep_to_one_processor()) {
        varve_thread_pool *pool = varve_thread_pool_create(NULL);
        assert(varve_thread_pool_jobs(pool).worker_count == 1);
        varve_thread_pool_destroy(pool);
    }
}

int main(void) {
    check_modes();
    check_affinity();
    puts("workers follow their caller");
    return 0;
}
