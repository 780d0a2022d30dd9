/* The schedule's part in the life of events: before queues age, every system notes what it has yet to read.
 */
#ifndef VARVE_CORE_FRAME_DELIVERY_H
#define VARVE_CORE_FRAME_DELIVERY_H

#include "core/frame/turn.h"

/* Makes the queues ask this schedule which events to keep; false after reporting. */
bool varve_delivery_install(varve_schedule *schedule);

/* The time for an update of journals outside the simulation's step. */
varve_journal_time varve_delivery_time(const varve_schedule *schedule);

/* Call these around the simulation's step. The second ages every queue. */
void varve_delivery_begin_step(varve_run *run);
void varve_delivery_end_step(varve_run *run);

/* Ages the queues of local types, for a local step that has no step of the simulation to do it. */
void varve_delivery_age_local(varve_run *run);

#endif
