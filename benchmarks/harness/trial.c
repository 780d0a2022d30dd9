/* Trials and the processes that hold them.
 *
 * The parent never runs a library, so each child starts from the same nearly empty heap: no trial
 * inherits another's free lists, touched pages or huge-page advice. */
#include "benchmarks/harness/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <mimalloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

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
    mi_collect(true);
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
}

void trial_stop(bench_trial *trial) {
    trial->total += reading(trial) - trial->mark - trial->clock_cost;
}

bool trial_next_of(bench_trial *trial, uint32_t warm_passes, uint32_t timed_passes) {
    if (trial->pass == warm_passes + timed_passes) {
        return false;
    }
    if (trial->pass == warm_passes) {
        trial->warm_passes = warm_passes;
        trial->total = 0;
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
    return trial_next_in_batch(trial, 1, 1);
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

/* The range is only reserved: the library still takes the page faults for what it touches. But one huge page
 * holds a whole small world, and whether its fault came in a cold pass or before would be chance. So such a
 * world gets resident memory, as a running game's heap has. */
static void use_huge_heap(const bench_trial *trial) {
    const size_t align = (size_t)64 << 20; /* of mimalloc's segments */
    const size_t bytes = ((size_t)4 << 30) + trial->entities * 1024 / align * align;
    char *memory = map(trial, bytes + align, MAP_NORESERVE);
    memory += -(uintptr_t)memory % align;
    madvise(memory, bytes, MADV_HUGEPAGE);
    if (trial->workload->cold && trial->entities <= 20000) {
        memset(memory, 0, 8 * huge_page);
    }
    mi_arena_id_t arena = 0;
    bool managed = mi_manage_os_memory_ex(memory, bytes, /*is_committed=*/true, /*is_large=*/false,
                                          /*is_zero=*/true, /*numa_node=*/-1, /*exclusive=*/true, &arena);
    mi_heap_t *heap = managed ? mi_heap_new_in_arena(arena) : NULL;
    trial_check(trial, heap != NULL, "mimalloc refused a heap on huge pages");
    mi_heap_set_default(heap);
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

static void run_child(bench_trial *trial, bench_function *function, double *value) {
    if (trial->workload->no_huge_pages) {
        /* Where the system gives huge pages unasked, the peers must do without them too. */
        prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
    }
    if (trial->huge_heap) {
        use_huge_heap(trial);
    }
    if (!trial->workload->bytes) {
        trial->clock_cost = clock_cost(*trial);
    }
    if (trial->workload->cold) {
        warm_code(*trial, function);
    }
    function(trial);
    trial_check(trial, trial->total > 0, "nothing was measured");
    *value = trial->total / (trial->pass ? trial->pass - trial->warm_passes : 1);
    _exit(EXIT_SUCCESS);
}

static bool run_process(bench_trial trial, bench_function *function, double *value) {
    double *shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = shared == MAP_FAILED ? -1 : fork();
    if (child == 0) {
        run_child(&trial, function, shared);
    }
    int status = 0;
    bool ended = child > 0 && waitpid(child, &status, 0) == child;
    if (!ended) {
        complain(&trial, strerror(errno));
    } else if (WIFSIGNALED(status)) {
        complain(&trial, strsignal(WTERMSIG(status)));
    }
    if (shared != MAP_FAILED) {
        *value = *shared;
        munmap(shared, sizeof *shared);
    }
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
