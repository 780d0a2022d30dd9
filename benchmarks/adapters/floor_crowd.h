/* The crowd in one flat arena, which plays the same frames as varve's, with the same values. The positions
 * lie together with the movers' in runs, and an actor keeps its place whatever happens to it. */
#ifndef VARVE_BENCHMARKS_FLOOR_CROWD_H
#define VARVE_BENCHMARKS_FLOOR_CROWD_H

#include "benchmarks/scenes/crowd.h"

/* What every actor has besides its Position. The values of its kind follow. */
typedef struct flat_actor {
    uint32_t generation;
    uint32_t kind;
    char name[CROWD_NAME_BYTES];
    uint32_t has_status;
    unsigned char status[CROWD_STATUS_BYTES];
} flat_actor;

typedef struct flat_crowd {
    const bench_trial *trial;
    crowd_plan plan;
    unsigned char *arena; /* the positions, the actors, and the map */
    size_t size;
    size_t *offsets; /* of each actor, and of the end of the last */
} flat_crowd;

flat_crowd flat_crowd_open(const bench_trial *trial);
void flat_crowd_simulate(const flat_crowd *crowd, uint64_t frame);

#endif
