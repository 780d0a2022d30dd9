/* Works out the kinds of the crowd, and the bytes that it holds and writes. */
#include "benchmarks/scenes/crowd.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    SHARED_COMPONENTS = 3, /* Position, name and kind */
    FEWEST_COMPONENTS = 8,
    IDENTITY_BYTES = 16 /* a handle, and a record in the entity index */
};

/* SplitMix64. */
uint32_t crowd_random(uint64_t *state, size_t limit) {
    uint64_t bits = *state += UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
    return (uint32_t)((bits ^ (bits >> 31)) % limit);
}

size_t crowd_extra_size(size_t extra) {
    static const size_t sizes[] = {4, 8, 12, 16, 4, 8, 24, 32};
    return sizes[extra % (sizeof sizes / sizeof sizes[0])];
}

uint32_t crowd_kind_at(const bench_trial *trial, size_t index) {
    return (uint32_t)((2 * (uint64_t)index + 1) * CROWD_KINDS / (2 * (uint64_t)trial->entities));
}

size_t crowd_churn(const bench_trial *trial) {
    return trial->entities / 100;
}

crowd_values crowd_values_of(uint32_t serial) {
    crowd_values values;
    for (uint32_t i = 0; i < CROWD_ITEMS; i++) {
        values.words[i] = serial * 2654435761U + i;
    }
    snprintf(values.name, sizeof values.name, "actor_%09" PRIu32, serial % CROWD_SERIAL_LIMIT);
    return values;
}

/* Both sides play the same frames, and enough of them for stacks of layers to start again. */
bool crowd_next_delta(bench_trial *trial) {
    return trial_next_of(trial, 30, 60);
}

void crowd_start_delta(bench_trial *trial) {
    if (!trial->workload->bytes) {
        trial_start(trial);
    }
}

void crowd_stop_delta(bench_trial *trial, size_t size) {
    if (trial->workload->bytes) {
        trial->total += (double)size;
    } else {
        trial_stop(trial);
    }
}

const crowd_view *crowd_make_views(const bench_trial *trial) {
    crowd_view *views = trial_array(trial, CROWD_CLIENTS, sizeof *views);
    uint64_t random = 2;
    for (crowd_view *view = views; view < views + CROWD_CLIENTS; view++) {
        for (uint32_t i = 0; i < trial->entities; i++) {
            if (crowd_random(&random, trial->entities - i) < CROWD_VIEW - view->count) {
                view->indices[view->count++] = i;
            }
        }
    }
    return views;
}

/* Both sides play the same ticks, after those in which the clients join. */
bool crowd_next_tick(bench_trial *trial) {
    return trial_next_of(trial, 20, 60);
}

/* Spreads a trait evenly over the kinds, which are asked about in order. */
typedef struct trait_quota {
    double wanted; /* the share of the actors that should have it */
    double seen, given;
} trait_quota;

static bool next_kind_has(trait_quota *quota) {
    const double share = 1.0 / CROWD_KINDS;
    quota->seen += share;
    const bool has = quota->given + share / 2 <= quota->wanted * quota->seen;
    quota->given += has ? share : 0;
    return has;
}

static crowd_kind make_kind(bool moves, bool carries, uint64_t *random) {
    crowd_kind kind = {.moves = moves, .carries = carries};
    /* One place is left for the Status. */
    const size_t components =
        FEWEST_COMPONENTS + crowd_random(random, CROWD_MOST_COMPONENTS - FEWEST_COMPONENTS);
    const size_t wanted = components - SHARED_COMPONENTS - kind.moves - kind.carries;
    bool taken[CROWD_EXTRAS] = {false};
    while (kind.extra_count < wanted) {
        const uint32_t extra = crowd_random(random, CROWD_EXTRAS);
        if (!taken[extra]) {
            taken[extra] = true;
            kind.extras[kind.extra_count++] = (uint8_t)extra;
        }
    }
    return kind;
}

/* Text and items count as if stored inline, with no pointers or capacities. */
static size_t actor_bytes(const crowd_kind *kind, bool has_status) {
    size_t bytes = IDENTITY_BYTES + sizeof(Position) + CROWD_NAME_BYTES + sizeof(uint32_t);
    bytes += kind->moves ? sizeof(Velocity) : 0;
    bytes += kind->carries ? CROWD_ITEMS * sizeof(uint32_t) : 0;
    bytes += has_status ? CROWD_STATUS_BYTES : 0;
    for (size_t i = 0; i < kind->extra_count; i++) {
        bytes += crowd_extra_size(kind->extras[i]);
    }
    return bytes;
}

crowd_plan crowd_make_plan(const bench_trial *trial) {
    crowd_plan plan = {.state_bytes = 0};
    trait_quota moving = {.wanted = 0.3};
    trait_quota carrying = {.wanted = 0.1};
    uint64_t random = 1;
    for (size_t i = 0; i < CROWD_KINDS; i++) {
        plan.kinds[i] = make_kind(next_kind_has(&moving), next_kind_has(&carrying), &random);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        const crowd_kind *kind = &plan.kinds[crowd_kind_at(trial, i)];
        plan.state_bytes += actor_bytes(kind, i % 2);
        plan.written_bytes += kind->moves ? sizeof(Position) : 0;
    }
    const size_t replaced = crowd_churn(trial) / 2;
    const size_t toggled = crowd_churn(trial) - replaced;
    plan.written_bytes += replaced * plan.state_bytes / trial->entities + toggled * CROWD_STATUS_BYTES;
    if (trial->workload->has_map) {
        plan.state_bytes += CROWD_MAP_BYTES;
        plan.written_bytes += CROWD_TILES_PER_FRAME;
    }
    return plan;
}
