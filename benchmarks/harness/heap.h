/* The process's malloc, which every library in a trial shares. A program links one of two: heap_mimalloc.c or
 * heap_libc.c. */
#ifndef VARVE_BENCHMARKS_HEAP_H
#define VARVE_BENCHMARKS_HEAP_H

#include "benchmarks/harness/trial.h"

/* Puts what is allocated from now on on huge pages, and makes so many bytes of that resident. */
void heap_use_huge_pages(const bench_trial *trial, size_t resident);
/* Hands free pages back to the system. */
void heap_collect(void);

#endif
