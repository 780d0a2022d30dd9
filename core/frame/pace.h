/* Where local time is between two of the simulation's steps.
 *
 * A host that steps the two apart keeps the time that it has yet to simulate. The pace works the same number
 * out, as all local time less all simulated time, so a rollback that returns to its frame does not move it.
 * It stays within one step, which absorbs pauses, dropped time and jumps of the clock. Zero is the start. */
#ifndef VARVE_CORE_FRAME_PACE_H
#define VARVE_CORE_FRAME_PACE_H

#include <varve/schedule.h>

typedef struct varve_pace {
    double step_delta; /* of the simulation's latest step */
    double seen_time;  /* on the simulation's clock, at the latest local step */
    double lead;       /* of local time over that */
    bool is_apart;     /* the host has been giving the two halves different deltas */
} varve_pace;

/* How far the simulation's own clock is between two fixed steps: 1 if there are none. */
float varve_fixed_blend(const varve_clock *clock, double fixed_step);

/* Notes a local step, and returns its blend. */
float varve_pace_advance(varve_pace *pace, const varve_clock *clock, double fixed_step, double delta);

#endif
