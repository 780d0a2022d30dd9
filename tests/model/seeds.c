#include "tests/model/seeds.h"

#include "tests/support/check.h"

#include <stdlib.h>

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    char *end = NULL;
    const uint64_t value = text ? strtoull(text, &end, 10) : otherwise;
    if (text && (*end || value == 0)) {
        FAIL("%s must be a positive number, not \"%s\"", name, text);
    }
    return value;
}

seed_range seeds_to_run(uint64_t usual_count) {
    const bool singled_out = getenv("VARVE_MODEL_SEED") != NULL;
    const uint64_t count = setting("VARVE_MODEL_SEEDS", singled_out ? 1 : usual_count);
    return (seed_range){setting("VARVE_MODEL_SEED", 1), count, singled_out && count == 1};
}
