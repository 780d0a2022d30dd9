#include "core/frame/pace.h"

#include <math.h>

static double clamp(double value, double high) {
    return fmin(fmax(value, 0), high);
}

float varve_fixed_blend(const varve_clock *clock, double fixed_step) {
    return fixed_step > 0 ? (float)clamp(clock->fixed_lag / fixed_step, 1) : 1;
}

float varve_pace_advance(varve_pace *pace, const varve_clock *clock, double fixed_step, double delta) {
    const double period = fixed_step > 0 ? fixed_step : pace->step_delta;
    const double tolerance = period * 1e-4;
    const double gain = delta - (clock->time - pace->seen_time);
    pace->seen_time = clock->time;
    if (!pace->is_apart && delta == pace->step_delta && fabs(gain) <= tolerance) {
        pace->lead = 0; /* as in varve_step */
        return varve_fixed_blend(clock, fixed_step);
    }
    pace->lead += gain;
    if (period == 0) {
        pace->is_apart = pace->lead > 0;
        return 1;
    }
    const double lag = fixed_step > 0 ? clamp(clock->fixed_lag, period) : 0;
    if (pace->lead < -tolerance) {
        /* The simulation ran ahead. Unless it has a remainder to go by, take it that it stepped as this frame
         * began. */
        pace->lead = lag > tolerance ? 0 : delta;
    }
    /* After a pause the host may go on in either way. */
    pace->is_apart = lag + pace->lead <= period + tolerance;
    pace->lead = clamp(pace->lead, period - lag);
    return (float)((lag + pace->lead) / period);
}
