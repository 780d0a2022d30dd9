/* The simulation. Streams carry grains into a lake, where they swirl, sink and return to their stream. Some
 * leave silt on the bed, pale in summer and dark in winter. Lengths are in pixels, and y points down. */
#ifndef PLAYGROUND_LAKE_H
#define PLAYGROUND_LAKE_H

#include <varve/varve.h>

enum {
    LAKE_WIDTH = 960,
    LAKE_HEIGHT = 600,
    BED_DEPTH = 64,
    WATER_DEPTH = LAKE_HEIGHT - BED_DEPTH + 16, /* the grains end behind the bed */

    GRAIN_COUNT = 100000,
    SILT_COUNT = (BED_DEPTH + 11) * LAKE_WIDTH, /* enough for the oldest to go out of sight */
    STREAM_COUNT = 12,
    MAX_EDDIES = 24,

    CELL = 12, /* of the currents' grid */
    GRID_WIDTH = LAKE_WIDTH / CELL + 1,
    GRID_HEIGHT = WATER_DEPTH / CELL + 1,
};

#define TAU 6.2831853f
#define EDDY_SECONDS 6.0f

typedef struct Position {
    float x, y;
} Position;

/* Apart from Position, since it never changes: all frames share one copy. */
typedef struct Grain {
    float sink_speed;
    uint32_t stream;
} Grain;

typedef struct Silt {
    uint32_t level; /* counted up from the first that was ever laid */
    uint16_t column;
    uint16_t paleness; /* up to 255 */
} Silt;

typedef struct Eddy {
    Position centre;
    float spin; /* 1 is clockwise */
    float age;
} Eddy;

typedef struct Landing { /* an event */
    float x;
} Landing;

typedef struct Currents { /* a resource */
    Position velocity[GRID_HEIGHT][GRID_WIDTH];
} Currents;

typedef struct Bed { /* a resource */
    uint64_t laid;
    uint32_t levels[LAKE_WIDTH];
} Bed;

typedef struct Lake {
    varve_world *world;
    varve_component position, grain, silt, eddy, landing, currents, bed;
    varve_entity sediment; /* the parent of all silt, oldest first */
} Lake;

/* Makes a world with the types and the systems, which point to `lake`. Any error in it ends the program. */
void lake_create(Lake *lake);

/* Makes the scene as it stands before play. */
void lake_fill(Lake *lake);

/* Does nothing if there are MAX_EDDIES. */
void lake_add_eddy(const Lake *lake, Position centre, float spin);

/* Finds the next silt a place near x. */
Silt bed_lay(Bed *bed, float x);

/* The paleness of the silt that is being laid, from 0 to 1. */
float bed_season(const Bed *bed);

/* From 0 up to 1, and always the same for a seed, so frames repeat. */
static inline float noise(uint64_t seed) {
    for (int round = 0; round < 3; round++) {
        seed = (seed ^ seed >> 29) * UINT64_C(0x9e3779b97f4a7c15) + 1;
    }
    return (float)(seed >> 40) / (float)(1 << 24);
}

#endif
