/* Running systems: each one's turn, the waves of a stage, and the stages of a phase.
 *
 * Once a run has begun it goes on to its end, and failures are only recorded. An exclusive system may clear,
 * restore or swap the world, so nothing keeps a pointer to a resource while a system runs. */
#ifndef VARVE_CORE_FRAME_TURN_H
#define VARVE_CORE_FRAME_TURN_H

#include "core/frame/schedule.h"

/* One call that runs systems. */
typedef struct varve_run {
    varve_schedule *schedule;
    varve_world *world;
    uint64_t frame; /* these four are for the systems' contexts */
    double time;
    double delta;
    float blend;
    bool is_local;  /* which systems are running */
    bool is_forced; /* switches and intervals do not count */
    bool is_stopping;
    varve_host first; /* keeps the first failure */
} varve_run;

/* Records the world's last error as the run's failure, unless it has one. */
void varve_run_note_failure(varve_run *run);

/* Reports the world's last error as a system's, and records it. */
void varve_run_blame(varve_run *run, const varve_system *system);

/* Runs the local systems or the others, as the run says, of the phases from `first` up to `end`. */
void varve_run_phases(varve_run *run, size_t first, size_t end);

/* Runs one system, and applies its results. */
void varve_run_one(varve_run *run, varve_system *system);

/* Asks the system's switch and condition, and tells its inboxes if they decline. Returns whether it may run.
 */
bool varve_run_admits(varve_run *run, varve_system *system);

#endif
