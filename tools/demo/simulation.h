/* The game that the demo plays. Everything with a velocity moves. Hunters fly at their targets until they
 * tire, come to rest and put a find in their bag. Sparks burn out and are born where others did, and a few of
 * them scorch the map. The scenery is never written.
 *
 * The same level always plays out in the same way, on any number of threads. */
#ifndef VARVE_DEMO_SIMULATION_H
#define VARVE_DEMO_SIMULATION_H

#include "tools/demo/components.h"

typedef struct demo_totals {
    uint64_t spawned, died, rested;
} demo_totals;

/* What the systems know, none of which changes. All that does is in the world. */
typedef struct demo_simulation {
    demo_components types;
    varve_component random, totals;        /* resources */
    varve_component lit, burnt_out, tired; /* events */
    size_t sparks_per_frame;
} demo_simulation;

/* Gives the world the game's systems, which point to `simulation`, and takes the world as it is now for the
 * size of the game. Returns false if the world refuses a call. */
bool demo_simulation_start(demo_simulation *simulation, varve_world *world, const demo_components *components,
                           uint32_t threads);

/* Plays one frame. Returns false if the world refuses a call. */
bool demo_simulation_step(varve_world *world);

demo_totals demo_simulation_totals(const demo_simulation *simulation, const varve_world *world);

#endif
