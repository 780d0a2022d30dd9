/* The soak's game: a large colony that mostly stands still, in which a few are born, die, change components,
 * are renamed and change parents or friends in every frame. A frame follows from the world alone, so it can
 * be replayed.
 */
#ifndef VARVE_BENCHMARKS_COLONY_H
#define VARVE_BENCHMARKS_COLONY_H

#include <varve/varve.h>

enum {
    COLONY_TAGS = 4
};

typedef struct colony {
    varve_world *world;
    uint32_t size; /* its entities have the slots from 1 to this */
    varve_component place, drift, pack, dice, news, fever, friend_of, portrait;
    varve_component tags[COLONY_TAGS];
    size_t deaths_heard;
    size_t news_shown;
} colony;

/* Adds types, systems and an observer, and no entities. The colony must not move afterwards. */
void colony_open(colony *game, varve_world *world, uint32_t size);
void colony_populate(colony *game);

#endif
