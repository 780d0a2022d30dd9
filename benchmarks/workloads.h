/* What is measured, and what each measurement is held against.
 *
 * A workload is a task with parameters. A library takes part in it by listing a function under the
 * task's name, so several workloads can share one function. A workload runs at each of its sizes. */
#ifndef VARVE_BENCHMARKS_WORKLOADS_H
#define VARVE_BENCHMARKS_WORKLOADS_H

#include <stdbool.h>
#include <stddef.h>

enum {
    MOST_SIZES = 3
};

typedef enum bench_reference {
    AGAINST_BEST, /* the faster of flecs and EnTT */
    AGAINST_FLECS,
    AGAINST_ENTT,
    AGAINST_FLOOR,
    AGAINST_VARVE, /* varve's own time in the workload named by baseline */
} bench_reference;

/* What happens to the world between two snapshots, restores or checksums. */
typedef enum bench_change {
    CHANGE_NOTHING,
    CHANGE_UNSHARED, /* nothing may be shared with an earlier snapshot */
    CHANGE_COLUMN,
    CHANGE_CHURN,
    CHANGE_SCATTER,
    CHANGE_RUN,
} bench_change;

/* The scenes of the community's suites: see scenes/suite.h. */
typedef enum bench_suite_scene {
    SCENE_NONE, /* in a workload of our own */
    SCENE_PAIRS,
    SCENE_HALF_DATA,
    SCENE_TWO_SYSTEMS,
    SCENE_SEVEN_SYSTEMS,
    SCENE_BODIES,
    SCENE_HEAVY,
    SCENE_FRAGMENTS,
    SCENE_SWAPS,
    SCENE_SINGLES,
} bench_suite_scene;

typedef struct bench_size {
    size_t entities;
    double target; /* the highest ratio to the reference that passes; 0 is none */
} bench_size;

typedef struct bench_workload {
    const char *name;
    const char *summary;
    const char *task; /* NULL is the same as name */
    bench_reference reference;
    bench_size sizes[MOST_SIZES];
    const char *baseline;

    unsigned tags;       /* entities are dealt in turn into 2^tags archetypes */
    unsigned archetypes; /* or into only the first so many of those */
    unsigned threads;
    unsigned lookups; /* of components, in each entity */
    bench_change change;
    bench_suite_scene scene;
    bool mixed;      /* some entities of the scene lack a component */
    bool fixed_size; /* --entities does not apply */
    bool cold;       /* its task times a single pass, in a new world */
    bool bytes;      /* measures memory, not time */
    bool has_map;    /* the crowd has a tile map */
    bool idle;       /* the crowd stands still */
    bool sparse_health;
    bool toggled_health;
    bool shuffled;
    bool half_tagged;
    bool track_rows;
    bool uncached;
    bool no_huge_pages;
} bench_workload;

extern const bench_workload bench_workloads[];
extern const size_t bench_workload_count;

/* NULL if there is none of that name. */
const bench_workload *workload_find(const char *name);
/* Whether the name contains any of the comma-separated texts, or equals one that follows a '='. */
bool workload_matches(const bench_workload *workload, const char *filter);
/* Whether a whole run measures this row with the C library's malloc too. */
bool workload_allocates(const bench_workload *workload, size_t entities);
const char *workload_reference_name(const bench_workload *workload);
/* Lists the sizes to run, and returns how many there are. With `entities` 0 they are the workload's own.
 * Otherwise there is that one, which has a target only if the workload states it. */
size_t workload_sizes(const bench_workload *workload, size_t entities, bench_size sizes[MOST_SIZES]);

#endif
