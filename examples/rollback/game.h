/* The game: two ships shoot falling rocks. It knows nothing of networks or rollback. It only keeps all of its
 * state in a world, so that the next frame follows from that world and two inputs. */
#ifndef ROLLBACK_GAME_H
#define ROLLBACK_GAME_H

#include <varve/varve.h>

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

/* A resource. The clock and the dice roll back with everything else. */
typedef struct Match {
    uint64_t dice;
    uint32_t frame;
    uint32_t rocks_shot;
    uint32_t ships_lost;
    varve_entity ships[PLAYERS];
} Match;

typedef struct Game {
    varve_world *world;
    varve_commands *commands;
    varve_component position, velocity, health, gun, rock, shot, match;
    bool has_bug;
} Game;

/* A world in which any error ends the program. */
varve_world *create_world(void);

Game game_open(void);
void game_step(const Game *game, const uint64_t buttons[PLAYERS]);
void game_close(const Game *game);

#endif
