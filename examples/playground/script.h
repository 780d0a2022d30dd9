/* Scripts that work the playground as a user would, through SDL's event queue. */
#ifndef PLAYGROUND_SCRIPT_H
#define PLAYGROUND_SCRIPT_H

#include "app.h"

#define CHECK_HISTORY_BYTES ((size_t)160 * 1000 * 1000) /* the check is written for this much */

/* Tries every control, and ends the program at the first thing that is wrong. */
void script_check(App *app);

/* Plays, stirs and scrubs back, for a picture. */
void script_pose(App *app);

#endif
