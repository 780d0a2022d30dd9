/* The profile: timed zones and named counters for a world's latest frames. Each system has a zone.
 *
 * The profile is not in snapshots or checksums, so a deterministic simulation must not depend on it. */
#ifndef VARVE_PROFILE_H
#define VARVE_PROFILE_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_PROFILE_NAME 63u /**< bytes in the name of a system, phase, zone or counter */
#define VARVE_MAX_PROFILE_FRAMES 65536u

typedef struct varve_profile_desc {
    uint32_t frames; /**< how many to keep; 0 is 2 */
    /** Callbacks for an external profiler: give both or neither. They are called around each zone and each
     * piece of a system's work, on the thread that does it. `name` is valid for as long as the world. */
    void (*begin)(const char *name, uint32_t worker, void *user);
    void (*end)(const char *name, uint32_t worker, void *user);
    void *user;
} varve_profile_desc;

/** Replaces the profile's settings, and discards its frames. Refused where structural calls are, during a
 * step, and inside a zone. */
VARVE_API varve_status varve_profile_configure(varve_world *world, const varve_profile_desc *desc);

/** Begins a new frame of the profile, replacing the oldest. varve_step does this first, so call it only from
 * a loop of your own. A parallel system gets VARVE_ERR_BUSY. */
VARVE_API varve_status varve_profile_next_frame(varve_world *world);

/** Opens a timed zone. Zones nest. A parallel system gets VARVE_ERR_BUSY. */
VARVE_API varve_status varve_profile_begin(varve_world *world, const char *name);

/** Closes the innermost open zone, and adds its time to the current frame. VARVE_ERR_MISSING if no zone is
 * open. A parallel system gets VARVE_ERR_BUSY. */
VARVE_API varve_status varve_profile_end(varve_world *world);

/** Adds to a counter of the current frame. A parallel system gets VARVE_ERR_BUSY, and uses
 * varve_context_publish instead. */
VARVE_API varve_status varve_profile_count(varve_world *world, const char *name, int64_t amount);

/** The time and the counter that one frame recorded under one name. */
typedef struct varve_profile_entry {
    const char *name; /**< lasts as long as the world; NULL if the frame has nothing under it */
    double seconds;   /**< in the zone, summed over threads */
    int64_t counter;
} varve_profile_entry;

/** Returns what a frame recorded under a name, or all zeros. `frames_ago` is 0 for the latest frame to begin,
 * whether or not it has ended. */
VARVE_API varve_profile_entry varve_profile_get(const varve_world *world, const char *name,
                                                uint32_t frames_ago);

/** Copies up to `capacity` of a frame's entries, in the order in which their names were first used. Returns
 * how many the frame has. `frames_ago` is 0 for the latest frame. */
VARVE_API size_t varve_profile_entries(const varve_world *world, uint32_t frames_ago,
                                       varve_profile_entry *entries, size_t capacity);

/** Writes the profile's frames as a Chrome trace, which Perfetto opens. Like snprintf, it returns the length
 * of the whole text, and terminates what fits with a NUL. */
VARVE_API size_t varve_profile_trace(const varve_world *world, char *buffer, size_t capacity);

VARVE_END_DECLARATIONS

#endif
