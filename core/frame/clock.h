/* Simulated time: the world's clock, each system's interval timer and done flag, and counting whole periods.
 */
#ifndef VARVE_CORE_FRAME_CLOCK_H
#define VARVE_CORE_FRAME_CLOCK_H

#include "core/frame/state.h"

#define VARVE_CLOCK_NAME "varve.Clock"
#define VARVE_TIMERS_NAME "varve.Systems"
#define VARVE_OFF_LIST_NAME "varve.SystemsOff" /* the names of the systems that are switched off */

#define VARVE_LONGEST_TIME 1e9
#define VARVE_PERIODS "from a nanosecond to a billion seconds"

/* Whether this is valid as an interval or a fixed step, where 0 is none. */
static inline bool varve_is_period(double seconds) {
    return seconds == 0 || (seconds >= 1 / VARVE_LONGEST_TIME && seconds <= VARVE_LONGEST_TIME);
}

/* Adds `delta` to `lag`, takes all whole periods out of that, and returns how many. */
double varve_take_periods(double *lag, double delta, double period);

/* A system's entry in "varve.Systems". It has one once it has run its interval timer, or is done. */
typedef struct varve_timer {
    varve_short_name system;
    double lag;
    bool done;
} varve_timer;

/* Each returns that resource's type, or NULL if it is not registered. */
const varve_type *varve_clock_type(const varve_world *world);
const varve_type *varve_timers_type(const varve_world *world);
const varve_type *varve_off_list_type(const varve_world *world);

/* Registers the types of the clock and the timers, unless they are there. */
varve_status varve_clock_register(varve_world *world);

/* Registers the type of the off list, unless it is there. It takes an id only in a world that needs it. */
varve_status varve_off_list_register(varve_world *world);

#endif
