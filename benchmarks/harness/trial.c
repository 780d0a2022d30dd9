/* Trials and the processes that hold them.
 *
 * The parent never runs a library, so each child starts from the same nearly empty heap: no trial
 * inherits another's free lists, touched pages or huge-page advice. */
#include "benchmarks/harness/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "benchmarks/harness/heap.h"

/* Under callgrind, what would be timed is counted. */
#ifdef BENCH_COUNTS_INSTRUCTIONS
#include <valgrind/callgrind.h>
#else
#define CALLGRIND_TOGGLE_COLLECT
#define CALLGRIND_ZERO_STATS
#endif

/* Positions stay exact in a float for this many steps, so results can be checked with ==. */
enum {
    MOST_PASSES = 100000
};
static const size_t huge_page = (size_t)2 << 20;

static void complain(const bench_trial *trial, const char *reason) {
    fprintf(stderr, "varve_bench: %s failed in %s with %zu entities: %s\n", trial->library,
            trial->workload->name, trial->entities, reason);
}

void trial_fail(const bench_trial *trial, const char *reason) {
    complain(trial, reason);
    _exit(EXIT_FAILURE);
}

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

/* Anonymous pages only: a library's code is not a cost of its world. Freed memory is given back
 * first, or a growing array would be charged for every size that it went through. */
static double resident_bytes(const bench_trial *trial) {
    static const char key[] = "Anonymous:";
    char text[4096] = {0};
    heap_collect();
    int file = open("/proc/self/smaps_rollup", O_RDONLY);
    trial_check(trial, file >= 0 && read(file, text, sizeof text - 1) > 0,
                "cannot read /proc/self/smaps_rollup");
    close(file);
    const char *line = strstr(text, key);
    trial_check(trial, line != NULL, "/proc/self/smaps_rollup has no count of anonymous pages");
    return strtod(line + strlen(key), NULL) * 1024;
}

static double reading(const bench_trial *trial) {
    return trial->workload->bytes ? resident_bytes(trial) : nanoseconds();
}

void trial_start(bench_trial *trial) {
    trial->mark = reading(trial);
    CALLGRIND_TOGGLE_COLLECT;
}

void trial_stop(bench_trial *trial) {
    CALLGRIND_TOGGLE_COLLECT;
    trial->total += reading(trial) - trial->mark - trial->clock_cost;
}

bool trial_next_of(bench_trial *trial, uint32_t warm_passes, uint32_t timed_passes) {
    if (trial->pass == warm_passes + timed_passes) {
        return false;
    }
    if (trial->pass == warm_passes) {
        trial->warm_passes = warm_passes;
        trial->total = 0;
        CALLGRIND_ZERO_STATS;
        trial->began = nanoseconds();
    }
    trial->pass++;
    return true;
}

bool trial_next_in_batch(bench_trial *trial, uint32_t warm_passes, uint32_t batch_passes) {
    bool batch_ended = trial->pass > warm_passes && (trial->pass - warm_passes) % batch_passes == 0;
    if (batch_ended && nanoseconds() - trial->began >= trial->budget) {
        return false;
    }
    return trial_next_of(trial, warm_passes, MOST_PASSES / batch_passes * batch_passes);
}

bool trial_next(bench_trial *trial) {
    return trial->workload->cold ? trial_next_of(trial, 0, 1) : trial_next_in_batch(trial, 1, 1);
}

static char *map(const bench_trial *trial, size_t bytes, int flags) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0);
    trial_check(trial, memory != MAP_FAILED, "out of memory");
    return memory;
}

void *trial_array(const bench_trial *trial, size_t count, size_t size) {
    return map(trial, count * size, MAP_POPULATE);
}

void *trial_huge_array(const bench_trial *trial, size_t count, size_t size) {
    size_t bytes = (count * size + huge_page - 1) / huge_page * huge_page;
    char *memory = map(trial, bytes + huge_page, 0);
    memory += -(uintptr_t)memory % huge_page;
    madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

/* A library takes the page faults for what it touches. But one huge page holds a whole small world, and
 * whether its fault came in a cold pass or before would be chance. So such a world gets resident memory, as a
 * running game's heap has. */
static size_t resident_heap(const bench_trial *trial) {
    return trial->workload->cold && trial->entities <= 20000 ? 8 * huge_page : 0;
}

/* A small world's pass can be shorter than a reading of the clock, which would draw every ratio towards 1.
 * The least of several means leaves out interruptions. */
static double clock_cost(bench_trial blank) {
    enum {
        BATCHES = 16,
        SPANS = 256
    };
    double least = INFINITY;
    for (int batch = 0; batch < BATCHES; batch++) {
        blank.total = 0;
        for (int span = 0; span < SPANS; span++) {
            trial_start(&blank);
            trial_stop(&blank);
        }
        least = fmin(least, blank.total / SPANS);
    }
    return least;
}

/* The process's first touch of a library's code would swamp a cold pass in a small world. */
static void warm_code(bench_trial small, bench_function *function) {
    small.entities = small.entities < 1000 ? small.entities : 1000;
    function(&small);
}

void trial_report(bench_trial trial, bench_function *function) {
    if (trial.workload->no_huge_pages) {
        /* Where the system gives huge pages unasked, the peers must do without them too. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    if (trial.huge_heap) {
        heap_use_huge_pages(&trial, resident_heap(&trial));
    }
    if (!trial.workload->bytes) {
        trial.clock_cost = clock_cost(trial);
    }
    if (trial.workload->cold) {
        warm_code(trial, function);
    }
    CALLGRIND_ZERO_STATS;
    function(&trial);
    trial_check(&trial, trial.total > 0, "nothing was measured");
    const uint32_t passes = trial.pass ? trial.pass - trial.warm_passes : 1;
    dprintf(STDOUT_FILENO, "%.17g %u\n", trial.total / passes, (unsigned)passes);
    _exit(EXIT_SUCCESS);
}

/* mimalloc takes over as a program is loaded, so a trial without it needs another program. */
static void report_from_program(const bench_trial *trial) {
    char entities[24], way[24], budget[32];
    snprintf(entities, sizeof entities, "%zu", trial->entities);
    snprintf(way, sizeof way, "%zu", trial->way);
    snprintf(budget, sizeof budget, "%g", trial->budget);
    if (trial->huge_heap) {
        setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 1);
    }
    execl(trial->program, trial->program, trial->library, trial->workload->name, entities, way,
          trial->huge_heap ? "1" : "0", budget, (char *)NULL);
    trial_fail(trial, "cannot start varve_trial");
}

static bool run_process(bench_trial trial, bench_function *function, double *value) {
    int ends[2];
    if (pipe(ends) != 0) {
        complain(&trial, strerror(errno));
        return false;
    }
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        if (trial.program) {
            report_from_program(&trial);
        }
        trial_report(trial, function);
    }
    close(ends[1]);
    int status = 0;
    const bool ended = child > 0 && waitpid(child, &status, 0) == child;
    if (!ended) {
        complain(&trial, strerror(errno));
    } else if (WIFSIGNALED(status)) {
        complain(&trial, strsignal(WTERMSIG(status)));
    }
    char text[64] = {0};
    *value = read(ends[0], text, sizeof text - 1) > 0 ? strtod(text, NULL) : 0;
    close(ends[0]);
    return ended && status == 0;
}

bool trial_run(bench_trial trial, bench_function *function, double *value) {
    const double began = nanoseconds();
    double total = 0;
    unsigned processes = 0;
    do {
        if (!run_process(trial, function, value)) {
            return false;
        }
        total += *value;
        processes++;
    } while (trial.workload->cold && nanoseconds() - began < trial.budget);
    *value = total / processes;
    return true;
}
