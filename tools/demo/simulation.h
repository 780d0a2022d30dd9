/* The game that the demo plays. Hunters fly at their targets until they tire and come to rest, everything
 * with a velocity moves, and sparks are born and burn out. The scenery is never written. The same level
 * always plays out in the same way. */
#ifndef VARVE_DEMO_SIMULATION_H
#define VARVE_DEMO_SIMULATION_H

#include "tools/demo/components.h"

typedef struct demo_totals {
    uint64_t spawned, died, rested;
} demo_totals;

typedef struct demo_simulation demo_simulation;

/* Takes the world as it is now for the size of the game. Returns NULL without the memory. */
demo_simulation *demo_simulation_create(varve_world *world, const demo_components *components);
void demo_simulation_destroy(demo_simulation *simulation);

/* Plays one frame. Returns false if the world refuses a call. */
bool demo_simulation_step(demo_simulation *simulation);

demo_totals demo_simulation_totals(const demo_simulation *simulation);

#endif
