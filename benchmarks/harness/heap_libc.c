#include "benchmarks/harness/heap.h"

#include <malloc.h>
#include <stdlib.h>
#include <string.h>

/* glibc takes its choice of pages from the environment, which trial.c has set for this process. */
void heap_use_huge_pages(const bench_trial *trial, size_t resident) {
#ifdef __GLIBC__
    if (resident > 0) {
        mallopt(M_MMAP_THRESHOLD, (int)(2 * resident));
        mallopt(M_TRIM_THRESHOLD, (int)(2 * resident));
        void *block = malloc(resident);
        trial_check(trial, block != NULL, "out of memory");
        explicit_bzero(block, resident);
        free(block);
    }
#else
    (void)trial, (void)resident;
#endif
}

void heap_collect(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}
