/* The schedule: running a world's systems, one frame at a time.
 *
 * The schedule's simulation state is in the resources "varve.Clock", "varve.Systems" and "varve.SystemsOff"
 * and in the event queues, so it rolls back. The first two types are registered when the schedule is first
 * used, so set the schedule up before making a world `like` this one. The third comes when a system is first
 * switched off. Local systems have a clock of their own, which does not roll back. */
#ifndef VARVE_SCHEDULE_H
#define VARVE_SCHEDULE_H

#include <varve/jobs.h>
#include <varve/system.h>

VARVE_BEGIN_DECLARATIONS

/** How many events may wait for a local system that gets no turns. See `max_rollback`. */
#define VARVE_MAX_EVENT_BACKLOG 65536u

typedef struct varve_schedule_desc {
    uint32_t threads; /**< more than 1 starts a pool of the world's own; not with `jobs` */
    varve_jobs jobs;  /**< the host's job system, or a shared pool's; keep it valid while it is set */
    /** The period, in seconds, of the phases from pre-physics to post-physics. 0 runs them once a frame. */
    double fixed_step;
    uint32_t max_fixed_steps; /**< per frame, with any further time dropped; 0 is 8 */
    /** For how many of the simulation's frames local systems remember their events, to know them in a replay.
     * A restore that goes further back starts afresh. A local system that has had no turn for longer, as on a
     * server, misses its events once more than VARVE_MAX_EVENT_BACKLOG wait. 0 is 256. */
    uint32_t max_rollback;
} varve_schedule_desc;

/** Replaces the schedule's settings, which snapshots do not include. Structural, and VARVE_ERR_BUSY during a
 * step. */
VARVE_API varve_status varve_schedule_configure(varve_world *world, const varve_schedule_desc *desc);

/** Adds a phase just before the phase `before`, or last if that is NULL. A phase between pre-physics and
 * post-physics repeats with them under a fixed step. VARVE_ERR_EXISTS if the name is in use, and
 * VARVE_ERR_MISSING if `before` is unknown. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_phase_add(varve_world *world, const char *name, const char *before);

/** Runs one frame of `delta` seconds, which must be finite and not negative: the simulation's systems, and
 * then the local ones. VARVE_ERR_MISSING if a system's `before` or `after` names an unknown system. If a call
 * fails in a parallel system, or commands or events cannot be applied, the frame still runs to its end and
 * gives VARVE_ERR_PARTIAL. on_error gets each system's first failure. Structural, and VARVE_ERR_BUSY during a
 * step. */
VARVE_API varve_status varve_step(varve_world *world, double delta);

/** The first half of varve_step: moves the simulation's clock, runs the systems that are not local, and ages
 * events. Worlds that get the same calls of this have the same checksum, however they call varve_step_local.
 * It fails as varve_step does. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_step_simulation(varve_world *world, double delta);

/** The second half of varve_step: moves the local clock, and runs the local systems. It changes no simulation
 * state, so it is no edit to an undo stack. `delta` is the real time since the previous call. It fails as
 * varve_step does. Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_step_local(varve_world *world, double delta);

/** Runs one phase now, once, and applies its commands: the simulation's systems, and then the local ones.
 * Conditions, intervals and switches count as in a step. The clocks and the ages of events stay as they are.
 * VARVE_ERR_MISSING if there is no such phase; otherwise it fails as varve_step does. Structural, and
 * VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_run_phase(varve_world *world, const char *phase, double delta);

/** Runs one system now, and applies its commands. It runs even if it is switched off or its interval has not
 * passed, but not if it is done or its condition says no. Its timer, the clocks and the ages of events stay
 * as they are. VARVE_ERR_MISSING if there is no such system; otherwise it fails as varve_step does.
 * Structural, and VARVE_ERR_BUSY during a step. */
VARVE_API varve_status varve_run_system(varve_world *world, const char *name, double delta);

/** Calls varve_step until a system returns VARVE_STOP, every system has returned VARVE_DONE, or a step fails.
 * A `delta` of 0 uses real time. */
VARVE_API varve_status varve_loop(varve_world *world, double delta);

typedef struct varve_clock {
    uint64_t frame;       /**< how many have begun */
    double time;          /**< the sum of their deltas */
    uint64_t fixed_steps; /**< how many were taken */
    double fixed_time;    /**< the sum of those */
    double fixed_lag;     /**< the seconds left over for the next fixed step */
    bool stopped;         /**< a system returned VARVE_STOP in the latest frame */
} varve_clock;

/** Returns the frame count and the simulated time. All zeros before the first step, and after a clear. */
VARVE_API varve_clock varve_schedule_clock(const varve_world *world);

/** Returns the clock of the local systems, which varve_step and varve_step_local move. No restore, clear or
 * load changes it. */
VARVE_API varve_clock varve_schedule_local_clock(const varve_world *world);

typedef struct varve_schedule_stats {
    uint32_t workers;    /**< that work is spread over, the stepping thread included */
    size_t scratch_peak; /**< the most bytes of scratch memory that one frame took, over all threads */
} varve_schedule_stats;

/** How many workers the schedule has, and how much scratch memory its frames need. */
VARVE_API varve_schedule_stats varve_schedule_measure(const varve_world *world);

/** Writes the schedule as a Graphviz graph: what runs side by side, and why the rest waits. Like snprintf, it
 * returns the length of the whole text, and ends what fits with a NUL. */
VARVE_API size_t varve_schedule_graph(varve_world *world, char *buffer, size_t capacity);

VARVE_END_DECLARATIONS

#endif
