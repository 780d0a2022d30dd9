/* Keeping hooks paired while a world's contents are replaced, by a restore or a swap.
 *
 * Lives that will not be there afterwards end before, and those that were not there before begin afterwards,
 * as resumed. The hooks cannot be allowed to shape contents that are going or must arrive exactly, so of
 * their commands only those for local components are applied. The observers' commands wait for the call's
 * end.
 *
 * A restore looks only at the lives that change stage. Putting those in the order of their siblings would
 * take a walk over all the others, so they go by depth and then by slot. */
#ifndef VARVE_CORE_SCENE_REPLACE_H
#define VARVE_CORE_SCENE_REPLACE_H

#include "core/scene/life.h"

/* Runs a restore between the hooks that it calls for. The structural call has begun, and this ends it. If
 * hooks ran after the install, it is repeated to undo what they wrote. If it fails, the lives that it ended
 * resume. */
varve_status varve_scene_restore(varve_scene *scene, const varve_restore_source *source);

/* Between an install and its notices, sets back the lives that stand higher than their hooks have brought
 * them. Outside a replacement it does nothing. */
void varve_scene_set_arrivals_back(varve_scene *scene);

/* Ends every life, and has the next settling resume all that it then finds. */
void varve_scene_prepare_swap(varve_scene *scene);

#endif
