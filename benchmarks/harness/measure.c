/* A workload's entrants are the functions that the libraries list for its task. Each round runs
 * them all once, starting one further along, so that a slow spell of the machine falls on everyone
 * and nobody always follows the same neighbour. */
#include "benchmarks/harness/measure.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/adapters/adapters.h"

enum {
    MOST_ENTRANTS = 16
};

typedef struct entrant {
    bench_trial trial;
    bench_function *function;
    bench_figure *figure;
    double values[MOST_REPEATS];
    bool has_stopped;
} entrant;

typedef struct lineup {
    entrant entrants[MOST_ENTRANTS];
    size_t count;
} lineup;

static const bench_adapter *const adapters[LIBRARY_COUNT] = {
    [LIBRARY_VARVE] = &adapter_varve,
#ifdef BENCH_HAS_FLECS
    [LIBRARY_FLECS] = &adapter_flecs,
#endif
#ifdef BENCH_HAS_ENTT
    [LIBRARY_ENTT] = &adapter_entt,
#endif
    [LIBRARY_FLOOR] = &adapter_floor,
};

const char *library_name(bench_library library) {
    static const char *const names[LIBRARY_COUNT] = {"varve", "flecs", "entt", "floor"};
    return names[library];
}

const char *library_version(bench_library library) {
    return adapters[library] ? adapters[library]->version : NULL;
}

bench_library library_find(const char *name) {
    bench_library library = 0;
    while (library < LIBRARY_COUNT && strcmp(name, library_name(library)) != 0) {
        library++;
    }
    return library;
}

static const bench_adapter *adapter_for(bench_library library, size_t entities) {
    const bench_adapter *adapter = library < LIBRARY_COUNT ? adapters[library] : NULL;
    while (adapter && entities > adapter->most_entities) {
        adapter = adapter->larger;
    }
    return adapter;
}

bench_function *library_function(bench_library library, const bench_trial *trial) {
    const bench_adapter *adapter = adapter_for(library, trial->entities);
    const char *name = trial->workload->task ? trial->workload->task : trial->workload->name;
    size_t way = 0;
    for (const bench_task *task = adapter ? adapter->tasks : NULL; task && task->name; task++) {
        if (strcmp(task->name, name) == 0 && way++ == trial->way) {
            return task->run;
        }
    }
    return NULL;
}

static void enter(lineup *field, bench_library library, bench_trial trial, bench_figure *figure) {
    if (!adapter_for(library, trial.entities)) {
        figure->state = FIGURE_NOT_MEASURED;
    }
    trial.library = library_name(library);
    for (bench_function *function;
         field->count < MOST_ENTRANTS && (function = library_function(library, &trial)); trial.way++) {
        field->entrants[field->count++] = (entrant){.trial = trial, .function = function, .figure = figure};
    }
}

/* varve asks for huge pages itself, and the peers do not. They help a large world and can slow a small one,
 * so a peer runs both with and without them, and is credited with the better. They never save memory.
 * varve does not ask for a small world, so it gets the same choice in a cold workload. */
static void enter_on_huge_pages(lineup *field, bench_library library, bench_trial trial,
                                bench_figure *figure) {
    bool is_peer = library == LIBRARY_FLECS || library == LIBRARY_ENTT;
    bool takes_faults = library == LIBRARY_VARVE && trial.workload->cold;
    if ((is_peer || takes_faults) && !trial.workload->no_huge_pages && !trial.workload->bytes) {
        trial.huge_heap = true;
        enter(field, library, trial, figure);
    }
}

static int ascending(const void *left, const void *right) {
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double quantile(const double *sorted, size_t count, double fraction) {
    double place = fraction * (double)(count - 1);
    size_t below = (size_t)place;
    size_t above = below + 1 < count ? below + 1 : below;
    return sorted[below] + (sorted[above] - sorted[below]) * (place - (double)below);
}

static bench_figure summarize(double *values, size_t count) {
    qsort(values, count, sizeof *values, ascending);
    double median = quantile(values, count, 0.5);
    double range = quantile(values, count, 0.75) - quantile(values, count, 0.25);
    return (bench_figure){FIGURE_MEASURED, median, range / 2 / median};
}

/* A library is credited with its best entrant, so one that is far behind in the first two rounds can stop. */
static bool is_outrun(const lineup *field, const entrant *slow) {
    for (const entrant *other = field->entrants; other < field->entrants + field->count; other++) {
        if (other->figure == slow->figure &&
            1.25 * fmax(other->values[0], other->values[1]) < fmin(slow->values[0], slow->values[1])) {
            return true;
        }
    }
    return false;
}

static void race(lineup *field, size_t repeats) {
    for (size_t round = 0; round < repeats; round++) {
        for (size_t turn = 0; turn < field->count; turn++) {
            entrant *next = &field->entrants[(round + turn) % field->count];
            next->has_stopped = round >= 2 && is_outrun(field, next);
            if (next->figure->state != FIGURE_FAILED && !next->has_stopped &&
                !trial_run(next->trial, next->function, &next->values[round])) {
                next->figure->state = FIGURE_FAILED;
            }
        }
    }
    for (size_t i = 0; i < field->count; i++) {
        bench_figure *best = field->entrants[i].figure;
        if (best->state != FIGURE_FAILED && !field->entrants[i].has_stopped) {
            bench_figure figure = summarize(field->entrants[i].values, repeats);
            if (best->state != FIGURE_MEASURED || figure.median < best->median) {
                *best = figure;
            }
        }
    }
}

bench_library result_better_peer(const bench_result *result) {
    const bench_figure *flecs = &result->figures[LIBRARY_FLECS];
    const bench_figure *entt = &result->figures[LIBRARY_ENTT];
    bool entt_wins =
        entt->state == FIGURE_MEASURED && (flecs->state != FIGURE_MEASURED || entt->median < flecs->median);
    return entt_wins ? LIBRARY_ENTT : LIBRARY_FLECS;
}

double result_peer_ratio(const bench_result *result) {
    const bench_figure *varve = &result->figures[LIBRARY_VARVE],
                       *peer = &result->figures[result_better_peer(result)];
    return varve->state == FIGURE_MEASURED && peer->state == FIGURE_MEASURED ? varve->median / peer->median
                                                                             : 0;
}

static bench_library reference_library(const bench_result *result) {
    switch (result->workload->reference) {
    case AGAINST_FLECS:
        return LIBRARY_FLECS;
    case AGAINST_ENTT:
        return LIBRARY_ENTT;
    case AGAINST_FLOOR:
        return LIBRARY_FLOOR;
    default:
        return result_better_peer(result);
    }
}

static void judge(bench_result *result) {
    const bench_workload *workload = result->workload;
    const bench_figure *varve = &result->figures[LIBRARY_VARVE];
    bench_library library = reference_library(result);
    const bench_figure *reference = workload->baseline ? &result->baseline : &result->figures[library];
    result->reference_name = workload_reference_name(workload);
    if (varve->state != FIGURE_MEASURED || reference->state != FIGURE_MEASURED) {
        return;
    }
    result->reference_name = workload->baseline ? workload->baseline : library_name(library);
    result->ratio = (bench_figure){FIGURE_MEASURED, varve->median / reference->median,
                                   hypot(varve->spread, reference->spread)};

    /* Beating one peer is not beating the better of two. */
    bool both_peers = result->figures[LIBRARY_FLECS].state == FIGURE_MEASURED &&
                      result->figures[LIBRARY_ENTT].state == FIGURE_MEASURED;
    if (result->size.target > 0 && (workload->reference != AGAINST_BEST || both_peers)) {
        result->verdict = result->ratio.median <= result->size.target ? "met" : "missed";
    }
}

bench_result measure_workload(bench_result result, const bench_plan *plan) {
    const bench_workload *workload = result.workload;
    bench_trial trial = {.workload = workload,
                         .entities = result.size.entities,
                         .program = result.on_libc ? plan->libc_program : NULL,
                         .budget = (double)plan->milliseconds * 1e6};
    lineup field = {.count = 0};
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        if (!plan->library || strcmp(plan->library, library_name(library)) == 0) {
            enter(&field, library, trial, &result.figures[library]);
            enter_on_huge_pages(&field, library, trial, &result.figures[library]);
        }
    }
    if (workload->baseline && !plan->library) {
        trial.workload = workload_find(workload->baseline);
        enter(&field, LIBRARY_VARVE, trial, &result.baseline);
    }
    race(&field, plan->repeats);
    judge(&result);
    return result;
}

double result_per_entity(const bench_result *result, bench_library library) {
    return result->figures[library].median / (double)(result->size.entities ? result->size.entities : 1);
}

bool result_failed(const bench_result *result) {
    bool failed = result->baseline.state == FIGURE_FAILED;
    for (bench_library library = 0; library < LIBRARY_COUNT; library++) {
        failed |= result->figures[library].state == FIGURE_FAILED;
    }
    return failed;
}

bool result_missed(const bench_result *result) {
    return result->verdict && result->ratio.median > result->size.target;
}
