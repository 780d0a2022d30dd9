/* The time of every single call while a world grows and empties.
 *
 * Each run makes the same calls in a fresh process. What the library does at a call, it does in every run,
 * and an interrupt or another process does not strike the same one twice. So a call's least time over the
 * runs is the library's, page faults included. */
#include "benchmarks/endurance/scale.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* Shared with the processes of the runs. */
typedef struct stall_log {
    uint32_t worst[CALL_COUNT];
    uint32_t least[]; /* per kind of call, then per entity */
} stall_log;

typedef struct stall_workload {
    bench_workload workload;
    stall_log *log;
} stall_workload;

static uint32_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint32_t)time.tv_sec * 1000000000U + (uint32_t)time.tv_nsec;
}

/* The calls that fill an index are made for one entity in eight. */
static size_t count_of(const bench_trial *trial, stall_call call) {
    return call == CALL_NAME || call == CALL_REFER ? trial->entities / 8 : trial->entities;
}

/* The component that a kind of call adds, if any. */
static varve_component component_for(const bench_scene *movers, stall_call call) {
    if (call == CALL_ADD_LOCAL || call == CALL_ADD_SPARSE) {
        const bool is_local = call == CALL_ADD_LOCAL;
        return varve_register(movers->world,
                              &(varve_component_desc){.name = is_local ? "Mesh" : "Poison",
                                                      .size = sizeof(Health),
                                                      .flags = is_local ? VARVE_LOCAL : VARVE_SPARSE});
    }
    return call == CALL_REFER  ? scale_register_reference(movers->world)
           : call == CALL_NAME ? VARVE_NAME
                               : movers->health;
}

static void make_call(const bench_trial *trial, const scale_scene *scene, varve_component component,
                      stall_call call, size_t index) {
    varve_world *world = scene->movers.world;
    const varve_entity entity = scene->movers.handles[index];
    if (call == CALL_CREATE) {
        scale_spawn(trial, scene, index);
    } else if (call == CALL_DESTROY) {
        varve_destroy(world, entity);
    } else if (call == CALL_NAME) {
        char name[32];
        snprintf(name, sizeof name, "mover %zu", index);
        varve_set_name(world, entity, name);
        trial_check(trial, varve_find(world, name) == entity, "a name was not found");
    } else if (call == CALL_REFER) {
        const varve_entity target = scene->movers.handles[index + 1];
        varve_link(world, entity, component, target, NULL);
        trial_check(trial, varve_referrers(world, target, component, NULL, 0) == 1,
                    "a referrer was not found");
    } else {
        varve_add(world, entity, component, &(Health){1, 2});
    }
}

static void run(bench_trial *trial) {
    stall_log *log = ((const stall_workload *)trial->workload)->log;
    const scale_scene scene = scale_open(trial);
    varve_world *world = scene.movers.world;
    trial_start(trial);
    for (stall_call call = 0; call < CALL_COUNT; call++) {
        const varve_component component = component_for(&scene.movers, call);
        const size_t count = count_of(trial, call);
        uint32_t *least = log->least + call * trial->entities;
        for (size_t i = 0; i < count; i++) {
            const uint32_t start = now();
            make_call(trial, &scene, component, call, i);
            const uint32_t time = now() - start;
            least[i] = time < least[i] ? time : least[i];
            log->worst[call] = time > log->worst[call] ? time : log->worst[call];
        }
        if (call == CALL_CREATE) {
            scale_verify(trial, &scene, 0);
        } else if (call != CALL_DESTROY) {
            trial_check(trial, varve_count(world, component) == count, "an add was lost");
        }
    }
    trial_stop(trial);
    trial_check(trial, varve_entity_count(world) == 0, "an entity is left");
}

/* The least time that this many of the calls do not exceed, found bit by bit. */
static uint32_t time_of_rank(const uint32_t *times, size_t count, size_t rank) {
    uint32_t time = 0;
    for (uint32_t bit = 1U << 31; bit; bit >>= 1) {
        uint32_t below = 0;
        for (size_t i = 0; i < count; i++) {
            below += times[i] < (time | bit);
        }
        time |= below < rank ? bit : 0;
    }
    return time;
}

static stall_figures summarise(const uint32_t *times, size_t count, uint32_t worst_of_any_run) {
    size_t worst = 0;
    for (size_t i = 0; i < count; i++) {
        worst = times[i] > times[worst] ? i : worst;
    }
    return (stall_figures){time_of_rank(times, count, count / 2),
                           time_of_rank(times, count, count - count / 1000), times[worst], worst,
                           worst_of_any_run};
}

bool stalls_measure(bench_trial trial, size_t runs, stall_figures figures[CALL_COUNT]) {
    const size_t times_size = CALL_COUNT * trial.entities * sizeof(uint32_t);
    stall_log *log =
        mmap(NULL, sizeof *log + times_size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (log == MAP_FAILED) {
        perror("varve_scale: no memory for the times of the calls");
        return false;
    }
    memset(log->least, 0xff, times_size);
    const stall_workload workload = {*trial.workload, log};
    trial.workload = &workload.workload;
    bool ran = true;
    for (double total; ran && runs > 0; runs--) {
        ran = trial_run(trial, run, &total);
    }
    for (stall_call call = 0; ran && call < CALL_COUNT; call++) {
        figures[call] =
            summarise(log->least + call * trial.entities, count_of(&trial, call), log->worst[call]);
    }
    munmap(log, sizeof *log + times_size);
    return ran;
}
