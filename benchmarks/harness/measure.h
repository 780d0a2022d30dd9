/* Turns trials into results: every library in turn, again and again, then the median of each. */
#ifndef VARVE_BENCHMARKS_MEASURE_H
#define VARVE_BENCHMARKS_MEASURE_H

#include "benchmarks/harness/trial.h"

enum {
    MOST_REPEATS = 99
};

typedef enum bench_library {
    LIBRARY_VARVE,
    LIBRARY_FLECS,
    LIBRARY_ENTT,
    LIBRARY_FLOOR,
    LIBRARY_COUNT,
} bench_library;

typedef struct bench_plan {
    size_t entities; /* 0 is each workload's own */
    size_t repeats;
    size_t milliseconds;
    const char *library;      /* NULL is all */
    const char *libc_program; /* the path of varve_trial */
} bench_plan;

typedef enum bench_state {
    FIGURE_NONE,         /* the library has no such operation, or was not asked */
    FIGURE_NOT_MEASURED, /* the library is not installed */
    FIGURE_FAILED,
    FIGURE_MEASURED,
} bench_state;

typedef struct bench_figure {
    bench_state state;
    double median; /* nanoseconds or bytes, for the whole workload */
    double spread; /* half the interquartile range, as a fraction of the median */
} bench_figure;

typedef struct bench_result {
    const bench_workload *workload;
    bench_size size;
    bool on_libc; /* every library has the C library's malloc, and not mimalloc */
    bench_figure figures[LIBRARY_COUNT];
    bench_figure baseline;      /* varve in the workload that this one is held against */
    const char *reference_name; /* for "best", the peer that won */
    bench_figure ratio;         /* varve over the reference */
    const char *verdict;        /* "met", "missed", or NULL where no target applies */
} bench_result;

const char *library_name(bench_library library);
/* LIBRARY_COUNT if there is none of that name. */
bench_library library_find(const char *name);
/* The function for the trial's task, size and way, or NULL. */
bench_function *library_function(bench_library library, const bench_trial *trial);
/* NULL for a library that is not installed. */
const char *library_version(bench_library library);

/* Fills in a result that has its workload, size and malloc. */
bench_result measure_workload(bench_result result, const bench_plan *plan);
/* flecs or EnTT. */
bench_library result_better_peer(const bench_result *result);
/* varve over the better peer, or 0 if either was not measured. */
double result_peer_ratio(const bench_result *result);
/* A library's median over the entities, or all of it where there are none. */
double result_per_entity(const bench_result *result, bench_library library);
bool result_failed(const bench_result *result);
bool result_missed(const bench_result *result);

#endif
