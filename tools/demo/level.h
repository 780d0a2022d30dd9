/* The level as its designer left it, in plain arrays. A world is built from it and later checked against it.
 * No value in it is ever read from a world, so a fault in the world cannot hide in both. */
#ifndef VARVE_DEMO_LEVEL_H
#define VARVE_DEMO_LEVEL_H

#include "tools/demo/components.h"

typedef struct demo_level demo_level;

/* The same count gives the same level. Returns NULL without the memory for it. */
demo_level *demo_level_create(const demo_components *components, size_t entity_count);
void demo_level_destroy(demo_level *level);

/* Gives the world the level's map and entities, and remembers their handles. Returns false if the world
 * refuses. */
bool demo_level_spawn(demo_level *level, varve_world *world);

/* The size of the level as one flat block: handles, values, the text of names, the items of bags and the map.
 */
size_t demo_level_bytes(const demo_level *level);

typedef struct demo_changes {
    size_t entities; /* that are dead, or differ in which components they have or in any value */
    size_t tiles;
} demo_changes;

demo_changes demo_level_count_changes(const demo_level *level, const varve_world *world);

#endif
