/* Keeping hooks paired while a restore or a swap replaces a world's contents.
 *
 * Lives that the new contents lack are ended beforehand, but only once the call has reserved and can no
 * longer fail. Lives that only the new contents have are begun afterwards, as resumed. Neither needs memory.
 * The hooks must not change either set of contents, so only their commands for local components are applied.
 * The observers' commands wait until the call ends.
 *
 * A restore looks only at the lives that change stage and have a hook for that. Putting them in sibling order
 * would take a walk over all the others, so they are sorted by depth and then by slot. */
#ifndef VARVE_CORE_SCENE_REPLACE_H
#define VARVE_CORE_SCENE_REPLACE_H

#include "core/scene/life.h"

/* Runs a restore between the hooks that it calls for, and reverts what they wrote. If it fails, no hook has
 * run. */
varve_status varve_scene_restore(varve_scene *scene, varve_restore_source *source);

/* Called once a restore has installed its contents, before observers are told. It prepares to resume the
 * lives whose restored stage is higher than their hooks have reached. Outside varve_scene_restore it does
 * nothing. */
void varve_scene_prepare_resumes(varve_scene *scene);

/* Ends every life, which is left ready to resume. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_scene_prepare_swap(varve_scene *scene);

#endif
