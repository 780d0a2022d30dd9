/* Plays the game as rollback netcode would. Every frame is recorded in a history. After each eight, as if an
 * input had come late, the world goes back and plays them again, and must reach the same checksums. */
#ifndef VARVE_DEMO_ROLLBACK_H
#define VARVE_DEMO_ROLLBACK_H

#include <varve/varve.h>

enum {
    DEMO_ROLLBACK_FRAMES = 8,
    DEMO_RING_FRAMES = DEMO_ROLLBACK_FRAMES + 1
};

/* Mean milliseconds, or 0 for what never happened. */
typedef struct demo_costs {
    double simulate; /* one frame */
    double record;   /* one frame */
    double rollback; /* a restore and the records of the replay, without its simulation */
} demo_costs;

/* Returns false, having said why, if the world refuses a call or a replay differs. */
bool demo_rollback_play(varve_world *world, size_t frames, demo_costs *costs);

#endif
