/* An allocator that counts what is live, fails on request, and checks that each block is released with the
 * size and alignment that it was asked for. New memory is filled with garbage. For one thread. */
#ifndef VARVE_TESTS_COUNTER_H
#define VARVE_TESTS_COUNTER_H

#include <varve/world.h>

/** Starts as all zeros. */
typedef struct counter {
    size_t live_bytes;
    size_t live_blocks;
    size_t allocations; /**< asked for so far, those that failed included */
    size_t failures;    /**< since the last counter_fail_at or counter_fail_from */
    size_t first_failing, last_failing;
    varve_allocator source; /* the library's default one, so that the tests run on what ships */
} counter;

varve_allocator counter_allocator(counter *memory);

/** Fails the Nth allocation from now, the next being 1, and no other. */
void counter_fail_at(counter *memory, size_t nth);

/** Fails the Nth allocation from now, and all after it. */
void counter_fail_from(counter *memory, size_t nth);

/** Lets allocations succeed again, and returns how many failed. */
size_t counter_recover(counter *memory);

#endif
