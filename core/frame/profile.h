/* The profile: a ring of frames. Each has its timings in the order recorded, and its totals by zone.
 *
 * Only the world's thread records. A worker keeps its timing in its piece of work, to be recorded
 * afterwards. */
#ifndef VARVE_CORE_FRAME_PROFILE_H
#define VARVE_CORE_FRAME_PROFILE_H

#include "core/frame/state.h"

/* A name that was used, for time or for a counter. It lasts as long as the world. */
typedef struct varve_zone {
    varve_short_name name;
    size_t index;
} varve_zone;

/* One stretch of time that a worker spent in a zone, in nanoseconds. */
typedef struct varve_timing {
    const varve_zone *zone;
    uint64_t start;
    uint64_t end;
    uint32_t worker;
} varve_timing;

typedef struct varve_total {
    uint64_t nanoseconds;
    int64_t counter;
    bool is_timed;
    bool is_counted;
} varve_total;

typedef struct varve_profile_frame {
    uint64_t start;
    VARVE_VECTOR(varve_timing) timings;
    VARVE_VECTOR(varve_total) totals; /* by a zone's index, as far as the last one used */
} varve_profile_frame;

typedef struct varve_profile {
    varve_attachment attachment;
    varve_world *world;
    varve_profile_desc desc;
    varve_profile_frame *frames; /* desc.frames of them */
    uint64_t latest;             /* a frame's number; 0 is the time before the first began */
    VARVE_VECTOR(varve_zone *) zones;
    varve_map zones_by_name;
    VARVE_VECTOR(varve_timing) open;
} varve_profile;

/* The world's profile, or NULL if it has none yet. */
const varve_profile *varve_profile_find(const varve_world *world);

/* The world's profile, which is made if need be. NULL after reporting. */
varve_profile *varve_profile_ensure(varve_world *world);

/* The zone of a checked name, which is made if need be. NULL after reporting. */
const varve_zone *varve_profile_zone(varve_profile *profile, const char *name);

/* NULL if it is not kept. */
const varve_profile_frame *varve_profile_frame_ago(const varve_profile *profile, uint32_t frames_ago);

/* Call these around the timed work, on any thread. They read the clock, and call the host's profiler. */
varve_timing varve_timing_begin(const varve_profile *profile, const varve_zone *zone, uint32_t worker);
void varve_timing_end(const varve_profile *profile, varve_timing *timing);

/* False after reporting. */
bool varve_profile_record(varve_profile *profile, const varve_timing *timing);

/* Counters wrap, so that the order of their amounts never matters. */
static inline int64_t varve_counter_sum(int64_t counter, int64_t amount) {
    return (int64_t)((uint64_t)counter + (uint64_t)amount);
}

#endif
