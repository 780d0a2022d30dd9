/* A clock for the costs that the demo prints. */
#ifndef VARVE_DEMO_CLOCK_H
#define VARVE_DEMO_CLOCK_H

#include <time.h>

static inline double demo_milliseconds(void) {
#ifdef _WIN32 /* where MinGW has no timespec_get, and clock counts real time */
    return (double)clock() * 1e3 / CLOCKS_PER_SEC;
#else
    struct timespec now;
    timespec_get(&now, TIME_UTC);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
#endif
}

#endif
