/* The scene of `game-*` and `actors-*`: a world shaped like a real game's.
 *
 * There are 150 kinds of actor in equal numbers, each with and without a Status, which makes 300 archetypes
 * of 8 to 15 components. Every actor has a name, and a tenth carry a list. `game-*` adds a 4 MiB tile map.
 * Each frame 30% move, 0.5% are replaced, 0.5% gain or lose their Status, and four tiles change.
 *
 * This file holds the plan, from which varve builds a world and the floor sizes its arena. */
#ifndef VARVE_BENCHMARKS_CROWD_H
#define VARVE_BENCHMARKS_CROWD_H

#include "benchmarks/scenes/movers.h"

enum {
    CROWD_KINDS = 150,
    CROWD_EXTRAS = 32, /* plain component types, of which each kind has a few */
    CROWD_MOST_COMPONENTS = 15,
    CROWD_STATUS_BYTES = 8,
    CROWD_NAME_BYTES = 16, /* with the NUL */
    CROWD_ITEMS = 8,       /* 32-bit items in a list */
    CROWD_MAP_BYTES = 4 << 20,
    CROWD_TILES_PER_FRAME = 4,
    CROWD_SERIAL_LIMIT = 1000000000 /* a name has nine digits */
};

/* Besides these, every actor has a Position, a name and the number of its kind. */
typedef struct crowd_kind {
    bool moves;   /* has a Velocity */
    bool carries; /* has a list */
    size_t extra_count;
    uint8_t extras[CROWD_MOST_COMPONENTS];
} crowd_kind;

typedef struct crowd_plan {
    crowd_kind kinds[CROWD_KINDS];
    size_t state_bytes;   /* handles, index records, values, names' text, lists' items and the map */
    size_t written_bytes; /* of those, in one frame */
} crowd_plan;

crowd_plan crowd_make_plan(const bench_trial *trial);
size_t crowd_extra_size(size_t extra);

/* The kind of the actor that is spawned at this index. Those at odd indices start with a Status. */
uint32_t crowd_kind_at(const bench_trial *trial, size_t index);
/* How many actors change shape in a frame. They take turns to toggle their Status and to be replaced. */
size_t crowd_churn(const bench_trial *trial);

/* What a serial number gives an actor. Its Status, its list and each extra are the first of these words. */
typedef struct crowd_values {
    uint32_t words[CROWD_ITEMS];
    char name[CROWD_NAME_BYTES];
} crowd_values;

crowd_values crowd_values_of(uint32_t serial);

/* The passes of `delta` and `delta-bytes`, each a frame. One measures the span, and the other the size. */
bool crowd_next_delta(bench_trial *trial);
void crowd_start_delta(bench_trial *trial);
void crowd_stop_delta(bench_trial *trial, size_t size);

/* The clients of `replicate`. Each sees the actors at some indices, whoever replaces them. */
enum {
    CROWD_CLIENTS = 64,
    CROWD_VIEW = 500,
    CROWD_PACKET_BYTES = 1200
};

typedef struct crowd_view {
    size_t count;
    uint32_t indices[CROWD_VIEW]; /* ascending */
} crowd_view;

/* A view for each client, drawn at random. */
const crowd_view *crowd_make_views(const bench_trial *trial);
bool crowd_next_tick(bench_trial *trial);

static inline uint64_t crowd_seed(uint64_t frame) {
    return frame * 7919;
}

/* A seeded random number from 0 to `limit` - 1. */
uint32_t crowd_random(uint64_t *state, size_t limit);

#endif
