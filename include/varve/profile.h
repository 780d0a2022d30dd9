/* The profile: time by zone and counters by name, for a world's latest frames. Each system is a zone.
 *
 * It is outside snapshots and checksums, so a deterministic simulation does not act on it. */
#ifndef VARVE_PROFILE_H
#define VARVE_PROFILE_H

#include <varve/error.h>

VARVE_BEGIN_DECLARATIONS

#define VARVE_MAX_PROFILE_NAME 63u /**< bytes in the name of a system, phase, zone or counter */
#define VARVE_MAX_PROFILE_FRAMES 65536u

typedef struct varve_profile_desc {
    uint32_t frames; /**< how many to keep; 0 is 2 */
    /** For a host's profiler; give both or neither. They bracket each zone and each piece of a system's work,
     * on the thread that does it. The name lasts as long as the world. */
    void (*begin)(const char *name, uint32_t worker, void *user);
    void (*end)(const char *name, uint32_t worker, void *user);
    void *user;
} varve_profile_desc;

/** Sets the profile up anew, and forgets the frames that it had. Refused where structural calls are. */
VARVE_API varve_status varve_profile_configure(varve_world *world, const varve_profile_desc *desc);

/** Begins a frame, in place of the oldest. varve_step starts with this, so call it only from a loop of your
 * own. Like the three calls below, it gives a parallel system VARVE_ERR_BUSY. */
VARVE_API varve_status varve_profile_next_frame(varve_world *world);

/** Opens a zone of your own. Zones nest. */
VARVE_API varve_status varve_profile_begin(varve_world *world, const char *name);

/** Closes the latest open zone, which counts for the present frame. VARVE_ERR_MISSING if none is open. */
VARVE_API varve_status varve_profile_end(varve_world *world);

/** Adds to a counter of the present frame. A system uses varve_context_publish. */
VARVE_API varve_status varve_profile_count(varve_world *world, const char *name, int64_t amount);

/** What one frame has under one name. */
typedef struct varve_profile_entry {
    const char *name; /**< lasts as long as the world; NULL if the frame has nothing under it */
    double seconds;   /**< in the zone, summed over threads */
    int64_t counter;
} varve_profile_entry;

/** `frames_ago` is 0 for the latest frame to begin, whether or not it has ended. */
VARVE_API varve_profile_entry varve_profile_get(const varve_world *world, const char *name,
                                                uint32_t frames_ago);

/** All of a frame's entries, in the order in which their names were first used. */
VARVE_API size_t varve_profile_entries(const varve_world *world, uint32_t frames_ago,
                                       varve_profile_entry *entries, size_t capacity);

/** Writes the frames kept as a Chrome trace, which Perfetto opens. Like snprintf, it returns the length of
 * the whole text, and ends what fits with a NUL. */
VARVE_API size_t varve_profile_trace(const varve_world *world, char *buffer, size_t capacity);

VARVE_END_DECLARATIONS

#endif
