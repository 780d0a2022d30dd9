/* The game: two ships shoot falling rocks. It knows nothing of networks, rollback or drawing. Its systems
 * only keep all of their state in a world, so that the next frame follows from that world and two inputs. */
#ifndef ROLLBACK_GAME_H
#define ROLLBACK_GAME_H

#include <varve/varve.h>

#define TICK_SECONDS (1.0 / 60)

enum {
    PLAYERS = 2,
    PLANTED_FRAME = 4321 /* the first that a game with a bug gets wrong */
};

enum {
    BUTTON_LEFT = 1 << 0,
    BUTTON_RIGHT = 1 << 1,
    BUTTON_FIRE = 1 << 2,
    ALL_BUTTONS = BUTTON_LEFT | BUTTON_RIGHT | BUTTON_FIRE
};

typedef struct Position {
    int32_t x, y;
} Position;

/* An event: a rock was shot here. */
typedef struct Blast {
    int32_t x, y;
} Blast;

/* A resource. The dice roll back with everything else. */
typedef struct Match {
    uint64_t dice;
    uint32_t rocks_shot;
    uint32_t ships_lost;
    varve_entity ships[PLAYERS];
} Match;

typedef struct Game {
    varve_world *world;
    varve_component position, velocity, health, gun, rock, shot, blast, match, input;
    const varve_query *shots, *ships;
    bool has_bug;
} Game;

/* A world in which any error ends the program. */
varve_world *create_world(void);

/* The systems point to the game, so it must not move. */
void game_open(Game *game);
void game_step(const Game *game, const uint64_t buttons[PLAYERS]);
void game_close(const Game *game);

#endif
