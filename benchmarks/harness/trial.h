/* A trial is one library doing one workload once, in a process of its own.
 *
 * It sets up, times one or more passes, and checks the result. Its value is the mean time of a
 * pass. The process ends with the trial, so nothing needs to be freed.
 *
 *     while (trial_next(trial)) {      (a cold workload has a single pass, and may leave the loop out)
 *         prepare();
 *         trial_start(trial);
 *         work();
 *         trial_stop(trial);
 *     }
 *     trial_check(trial, is_right(), "what is wrong otherwise");
 */
#ifndef VARVE_BENCHMARKS_TRIAL_H
#define VARVE_BENCHMARKS_TRIAL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "benchmarks/workloads.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bench_trial {
    const bench_workload *workload;
    const char *library;
    size_t entities;
    size_t way;          /* which of the functions that the library lists for the task */
    const char *program; /* a build of single_trial.c to run it in; NULL is this one */
    bool huge_heap;      /* malloc gives memory on huge pages */
    uint32_t pass;       /* passes begun, warm-up included */

    uint32_t warm_passes;
    double budget; /* nanoseconds for which trial_next keeps going */
    double began;
    double mark; /* the reading at trial_start */
    double total;
    double clock_cost; /* what an empty span measures, which every span is let off */
} bench_trial;

typedef void bench_function(bench_trial *trial);

/* A task that is listed twice is run both ways, and the library is credited with the better. */
typedef struct bench_task {
    const char *name;
    bench_function *run;
} bench_task;

typedef struct bench_adapter {
    const char *version;
    const bench_task *tasks; /* ends at a null name */
    size_t most_entities;
    const struct bench_adapter *larger; /* takes over above most_entities */
} bench_adapter;

/* Runs the function in a child process, or for a cold workload in one after another until the time budget is
 * spent. On failure, says why on stderr and returns false. */
bool trial_run(bench_trial trial, bench_function *function, double *value);
/* Runs the function here, prints its value and the count of its timed passes, and ends the process. */
__attribute__((noreturn)) void trial_report(bench_trial trial, bench_function *function);

/* One pass to warm up, then passes until the time budget is spent. In a cold workload, one pass alone. */
bool trial_next(bench_trial *trial);
/* So many passes to warm up, then whole batches of them until the time budget is spent. */
bool trial_next_in_batch(bench_trial *trial, uint32_t warm_passes, uint32_t batch_passes);
/* A fixed number of passes, for work whose cost comes in cycles. */
bool trial_next_of(bench_trial *trial, uint32_t warm_passes, uint32_t timed_passes);

/* What lies between these is measured: time, or resident bytes. A pass may have several such spans. */
void trial_start(bench_trial *trial);
void trial_stop(bench_trial *trial);

/* Zeroed, resident memory that does not come from the allocator under test. */
void *trial_array(const bench_trial *trial, size_t count, size_t size);
/* The same, on huge pages where the system gives them. */
void *trial_huge_array(const bench_trial *trial, size_t count, size_t size);

__attribute__((noreturn)) void trial_fail(const bench_trial *trial, const char *reason);

static inline void trial_check(const bench_trial *trial, bool holds, const char *reason) {
    if (!holds) {
        trial_fail(trial, reason);
    }
}

#ifdef __cplusplus
}
#endif

#endif
