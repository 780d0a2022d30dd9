/* Keeping hooks paired while a world's contents are replaced, by a restore or a swap.
 *
 * Lives that will not be there afterwards end before, and those that were not there before begin afterwards,
 * as resumed. The hooks cannot be allowed to shape contents that are going or must arrive exactly, so of
 * their commands only those for local components are applied. The observers' commands wait for the call's
 * end. */
#ifndef VARVE_CORE_SCENE_REPLACE_H
#define VARVE_CORE_SCENE_REPLACE_H

#include "core/scene/life.h"

/* Contents that can be looked at before they are put in place, and be put in place twice. */
typedef struct varve_replacement {
    const void *(*get)(const void *user, varve_entity entity, const char *component_name);
    varve_status (*install)(varve_world *world, const void *user, bool is_repeat);
    const void *user;
} varve_replacement;

/* A whole structural call, already begun. If hooks ran after the install, it is repeated to undo what they
 * wrote. If it fails, the lives that ended for it resume. */
varve_status varve_scene_replace(varve_scene *scene, const varve_replacement *replacement);

/* Between an install and its notices, sets back the lives that stand higher than their hooks have brought
 * them. Outside a replacement it does nothing. */
void varve_scene_set_arrivals_back(varve_scene *scene);

/* Ends every life, and has the next settling resume all that it then finds. */
void varve_scene_prepare_swap(varve_scene *scene);

#endif
