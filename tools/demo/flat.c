/* A record is one memcpy into a ring, and a restore is one back. */
#include "tools/demo/flat.h"

#include <stdlib.h>
#include <string.h>

#include "tools/demo/clock.h"

enum {
    ROUNDS = 4
};

/* Nothing reads the copies, so the compiler would drop calls that it could see through. */
static void *(*const volatile copy)(void *, const void *, size_t) = memcpy;

/* Records frames 1 to 8. Frame 0, which a rollback restores, is first in the ring. */
static void record_frames(char *ring, const char *state, size_t bytes) {
    for (size_t frame = 1; frame <= DEMO_ROLLBACK_FRAMES; frame++) {
        copy(ring + frame * bytes, state, bytes);
    }
}

bool demo_flat_measure(size_t bytes, demo_costs *costs) {
    char *state = calloc(1 + DEMO_RING_FRAMES, bytes);
    if (!state) {
        return false;
    }
    memset(state, 1, (1 + DEMO_RING_FRAMES) * bytes); /* so that no copy pays for page faults */
    char *ring = state + bytes;
    *costs = (demo_costs){0};
    for (int round = 0; round < ROUNDS; round++) {
        const double start = demo_milliseconds();
        record_frames(ring, state, bytes);
        const double played = demo_milliseconds();
        copy(state, ring, bytes);
        record_frames(ring, state, bytes);
        costs->rollback += (demo_milliseconds() - played) / (double)ROUNDS;
        costs->record += (played - start) / (double)(DEMO_ROLLBACK_FRAMES * ROUNDS);
    }
    free(state);
    return true;
}
