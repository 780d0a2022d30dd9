/* How far a system has got: its interval timer, and whether it is done or switched off. For the simulation's
 * systems these are in "varve.Systems" and "varve.SystemsOff", so that they roll back. A local system keeps
 * its own. */
#ifndef VARVE_CORE_FRAME_PROGRESS_H
#define VARVE_CORE_FRAME_PROGRESS_H

#include "core/frame/schedule.h"

/* The system's timer for writing, which is made if need be. NULL after reporting. */
varve_timer *varve_progress_write_timer(varve_system *system);

bool varve_progress_is_done(const varve_schedule *schedule, const varve_system *system);
bool varve_progress_is_off(const varve_schedule *schedule, const varve_system *system);

/* Passes all of a system's state, its inboxes too, to a successor of the same name. If there is none, or only
 * one of the two is local, the state is erased. */
void varve_progress_hand_over(varve_system *system, varve_system *successor);

#endif
