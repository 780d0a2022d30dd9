/* The game that saves designs as levels, and loads them. A failure of its own ends the program. */
#ifndef VARVE_TESTS_MERGE_GAME_H
#define VARVE_TESTS_MERGE_GAME_H

#include "tests/tools/varve/merge/design.h"

#include <varve/id.h>
#include <varve/varve.h>

typedef struct game {
    varve_world *world;
    varve_id ids[ENTITY_COUNT];
} game;

/* The ids are for the caller to set. */
game game_open(void);

void game_save(const game *self, const design *level, const char *path);

/* False if the load refuses the file. Otherwise the world keeps the level. */
bool game_load(const game *self, const char *path, design *level);

/* Saves what the world has. */
void game_save_again(const game *self, const char *path);

#endif
