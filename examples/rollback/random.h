/* A seeded generator that gives the same numbers everywhere. Its state is one word, so a world can hold it.
 */
#ifndef ROLLBACK_RANDOM_H
#define ROLLBACK_RANDOM_H

#include <stdint.h>

/* From `low` to `high`, both included. Draw one per statement: C leaves the order of arguments open. */
static inline int32_t random_between(uint64_t *state, int32_t low, int32_t high) {
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return low + (int32_t)(((*state >> 32) * (uint64_t)(high - low + 1)) >> 32);
}

#endif
