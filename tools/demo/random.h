/* SplitMix64: a seeded generator that gives the same numbers on every platform. Draw one number per
 * statement, since C leaves the order of arguments and initializers open. */
#ifndef VARVE_DEMO_RANDOM_H
#define VARVE_DEMO_RANDOM_H

#include <stdint.h>

typedef struct demo_random {
    uint64_t state;
} demo_random;

static inline uint32_t demo_random_below(demo_random *random, uint32_t limit) {
    uint64_t bits = random->state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)(((bits >> 32) * limit) >> 32);
}

/* Sets three numbers between -reach and reach. */
static inline void demo_random_vector(demo_random *random, float reach, float *x, float *y, float *z) {
    const uint32_t steps = UINT32_C(1) << 24;
    const float step = 2 * reach / (float)steps;
    *x = (float)demo_random_below(random, steps) * step - reach;
    *y = (float)demo_random_below(random, steps) * step - reach;
    *z = (float)demo_random_below(random, steps) * step - reach;
}

#endif
