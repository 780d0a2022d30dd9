/* The history holds the frames that a rollback replays, and the one that it goes back to. */
#include "tools/demo/rollback.h"

#include <inttypes.h>
#include <stdio.h>

#include "tools/demo/clock.h"
#include "tools/demo/simulation.h"

/* A history allocates until its ring has filled, so a run that is long enough does not count these. */
enum {
    WARM_FRAMES = 2 * DEMO_ROLLBACK_FRAMES
};

typedef struct totals {
    double simulate, record, rollback; /* in milliseconds */
    size_t frames, rollbacks;
} totals;

typedef struct session {
    varve_world *world;
    varve_history *history;
    uint64_t checksums[DEMO_ROLLBACK_FRAMES]; /* of the latest frames, by frame number */
    totals spent;
} session;

static bool record(session *run, uint64_t frame, double *spent) {
    const double start = demo_milliseconds();
    const varve_status status = varve_history_record(run->history, frame);
    *spent += demo_milliseconds() - start;
    return status == VARVE_OK;
}

static bool play(session *run, uint64_t frame) {
    const double start = demo_milliseconds();
    if (!demo_simulation_step(run->world)) {
        return false;
    }
    run->spent.simulate += demo_milliseconds() - start;
    run->spent.frames++;
    if (!record(run, frame, &run->spent.record)) {
        return false;
    }
    run->checksums[frame % DEMO_ROLLBACK_FRAMES] = varve_checksum(run->world, 0);
    return true;
}

static bool replay(session *run, uint64_t frame) {
    if (!demo_simulation_step(run->world) || !record(run, frame, &run->spent.rollback)) {
        return false;
    }
    if (varve_checksum(run->world, 0) != run->checksums[frame % DEMO_ROLLBACK_FRAMES]) {
        fprintf(stderr, "varve_demo: frame %" PRIu64 " has another checksum when it is replayed\n", frame);
        return false;
    }
    return true;
}

static bool roll_back(session *run, uint64_t newest) {
    const uint64_t confirmed = newest - DEMO_ROLLBACK_FRAMES;
    const double start = demo_milliseconds();
    if (varve_history_restore(run->history, confirmed, 0) != VARVE_OK) {
        return false;
    }
    run->spent.rollback += demo_milliseconds() - start;
    run->spent.rollbacks++;
    for (uint64_t frame = confirmed + 1; frame <= newest; frame++) {
        if (!replay(run, frame)) {
            return false;
        }
    }
    return true;
}

static bool play_all(session *run, size_t frames) {
    if (varve_history_record(run->history, 0) != VARVE_OK) {
        return false;
    }
    for (uint64_t frame = 1; frame <= frames; frame++) {
        if (!play(run, frame)) {
            return false;
        }
        if (frame % DEMO_ROLLBACK_FRAMES == 0 && !roll_back(run, frame)) {
            return false;
        }
        if (frame == WARM_FRAMES && frames >= WARM_FRAMES + DEMO_ROLLBACK_FRAMES) {
            run->spent = (totals){0};
        }
    }
    return true;
}

static double mean(double total, size_t count) {
    return count ? total / (double)count : 0;
}

bool demo_rollback_play(varve_world *world, size_t frames, demo_costs *costs) {
    session run = {.world = world};
    run.history = varve_history_create(world, &(varve_history_desc){.max_frames = DEMO_RING_FRAMES});
    const bool played = run.history && play_all(&run, frames);
    varve_history_destroy(run.history);
    *costs = (demo_costs){.simulate = mean(run.spent.simulate, run.spent.frames),
                          .record = mean(run.spent.record, run.spent.frames),
                          .rollback = mean(run.spent.rollback, run.spent.rollbacks)};
    return played;
}
