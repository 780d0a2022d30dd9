/* Replacing a module's systems with those of its next build.
 *
 * The new build's systems are kept aside as drafts until its set-up returns, since their constraints may
 * contradict the old build's. Then the schedule tries the whole new list, and keeps the former list until the
 * reload is committed or cancelled. */
#ifndef VARVE_CORE_FRAME_RELOAD_H
#define VARVE_CORE_FRAME_RELOAD_H

#include "core/world/world.h"

/* varve_system_add from inside a module's set-up, which the caller has paused. */
varve_status varve_schedule_draft(varve_world *world, const varve_system_desc *desc, varve_build_pair builds);

/* Puts the drafts in place of the leaving build's systems, and orders them. */
varve_status varve_schedule_try_drafts(varve_world *world, varve_build_pair builds);

/* Commits: destroys the old build's systems. The world's types and values must be the new build's by now. */
void varve_schedule_keep_drafts(varve_world *world, varve_build_pair builds);

/* Cancels: destroys the drafts, tried or not, and removes the phases that came with them. */
void varve_schedule_drop_drafts(varve_world *world, varve_build_pair builds);

#endif
