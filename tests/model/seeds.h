/* Which seeds a model runs. The environment can widen or narrow them:
 *
 *     VARVE_MODEL_SEEDS=1000   runs that many seeds of each test
 *     VARVE_MODEL_SEED=17      runs that seed alone and prints its steps; with the above, it is the first
 *     VARVE_MODEL_CROSSINGS=1  prints how often each kind of component went through each call
 */
#ifndef VARVE_TESTS_MODEL_SEEDS_H
#define VARVE_TESTS_MODEL_SEEDS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct seed_range {
    uint64_t first, count;
    bool traces;
} seed_range;

seed_range seeds_to_run(uint64_t usual_count);

#endif
