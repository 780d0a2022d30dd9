/* A small game to look into: ships carry goods between ports, and storms wear their hulls. It knows nothing
 * of the inspector, beyond giving its fields ranges, units and descriptions. */
#ifndef INSPECTOR_HARBOUR_H
#define INSPECTOR_HARBOUR_H

#include <varve/varve.h>

enum {
    PORT_COUNT = 4
};

typedef struct Harbour {
    varve_world *world;
    varve_component position, ship, hull, cargo, sails, port, weather, fish, sprite;
    varve_entity ports[PORT_COUNT];
} Harbour;

/* Makes the world, with so many fish beside the ships. `harbour` must not move. Any error ends the program.
 */
void harbour_create(Harbour *harbour, size_t fish_count);

#endif
