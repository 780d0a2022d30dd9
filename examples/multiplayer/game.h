/* The game, as both sides know it: players walk through a herd, and each sees only what is near. */
#ifndef GAME_H
#define GAME_H

#include <varve/net.h>
#include <varve/varve.h>

enum {
    PLAYERS = 3,
    TICK_MILLISECONDS = 16,
    INPUTS = 90, /* each player makes this many, one a tick */
    REPLICATED_TYPES = 4
};

typedef struct Position {
    float x, y;
} Position;

typedef struct Animal {
    int32_t hunger;
    varve_entity leader;
} Animal;

typedef struct Weather {
    float wind;
} Weather;

typedef struct Game {
    varve_world *world;
    varve_component position, animal, weather;
    varve_replicated_type replicated[REPLICATED_TYPES];
} Game;

/* One tick of a player's stick. */
typedef struct Input {
    int8_t x, y;
} Input;

/* A client's inputs, from the first that the server has not confirmed. They are numbered from 1. */
typedef struct InputMessage {
    uint32_t first, count;
    Input inputs[INPUTS];
} InputMessage;

/* Sent once nothing will change any more, so that the client can check what it has. */
typedef struct FinalMessage {
    uint64_t digest;
    uint64_t tick;
} FinalMessage;

Game game_open(void);

/* The server runs this, and so does the client that predicts it. */
void game_apply_input(const Game *game, varve_entity avatar, Input input);

/* Sums up an entity. `self`, `parent` and `leader` are the server's handles. */
uint64_t game_digest(const Game *game, varve_entity entity, varve_entity self, varve_entity parent,
                     varve_entity leader);

#endif
