/* Handing a schedule over from one build of a module to the next.
 *
 * The new build's systems are drafts until its set-up is through, since its constraints may contradict the
 * old one's. Then the schedule tries the whole new list, and keeps the former one until it is told which of
 * the two stays. */
#ifndef VARVE_CORE_FRAME_RELOAD_H
#define VARVE_CORE_FRAME_RELOAD_H

#include "core/world/world.h"

/* varve_system_add for a paused set-up. */
varve_status varve_schedule_draft(varve_world *world, const varve_system_desc *desc, varve_build_pair builds);

/* Puts the drafts in place of the leaving build's systems, and orders them. */
varve_status varve_schedule_try_drafts(varve_world *world, varve_build_pair builds);

/* Ends the leaving build's systems, once the world's types and values are the new build's. */
void varve_schedule_keep_drafts(varve_world *world, varve_build_pair builds);

/* Ends the drafts, tried or not, and the phases that came with them. */
void varve_schedule_drop_drafts(varve_world *world, varve_build_pair builds);

#endif
