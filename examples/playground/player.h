/* Play, pause, scrub and stop, over varve's play mode, and what each of them cost. */
#ifndef PLAYGROUND_PLAYER_H
#define PLAYGROUND_PLAYER_H

#include "lake.h"

enum {
    FRAMES_PER_SECOND = 60,
    COSTS_KEPT = 144,
    COSTS_AVERAGED = 30
};

/* The seconds that went into one frame of the simulation. */
typedef struct Cost {
    double step, record, draw;
} Cost;

typedef enum Verdict {
    UNCHECKED, /* the world has moved on since the last restore */
    EXACT,
    INEXACT
} Verdict;

typedef struct Player {
    Lake lake;
    size_t history_bytes;
    uint64_t edited_checksum;
    Verdict verdict;
    double seek_seconds, stop_seconds; /* of the latest; 0 before the first */
    Cost costs[COSTS_KEPT];            /* a ring */
    size_t frames_run;
} Player;

/* It starts stopped, and must not be moved. */
void player_create(Player *player, size_t history_bytes);
void player_destroy(Player *player);

varve_play_state player_state(const Player *player);

/* Any of these may be called in any mode. Playing from a past frame abandons those after it. */
void player_play(Player *player);
void player_pause(Player *player);
void player_stop(Player *player);
void player_stir(Player *player, Position centre, float spin);

/* Pauses at the recorded frame that is nearest to this one. */
void player_seek(Player *player, int64_t frame);

/* Seeks by so many frames. Forward from the newest, it runs one more. */
void player_skip(Player *player, int frames);

/* Runs a frame if it is playing. */
void player_advance(Player *player);

/* Tells what it took to draw the world as it stands. */
void player_note_draw(Player *player, double seconds);

/* Zeros for a frame that has not run. */
Cost player_cost(const Player *player, size_t frames_ago);

double seconds_now(void);

#endif
