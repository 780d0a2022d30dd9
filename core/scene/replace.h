/* Keeping hooks paired while a world's contents are replaced, by a restore or a swap.
 *
 * Lives that will not be there afterwards end before, and those that were not there before begin afterwards,
 * as resumed. The hooks cannot be allowed to shape contents that are going or must arrive exactly, so of
 * their commands only those for local components are applied. The observers' commands wait for the call's
 * end.
 *
 * A restore looks only at the lives that shift. Putting those in the order of their siblings would take a
 * walk over all the others, so they go by depth and then by slot. */
#ifndef VARVE_CORE_SCENE_REPLACE_H
#define VARVE_CORE_SCENE_REPLACE_H

#include "core/scene/life.h"

/* A life that stands at another stage in the contents to come. */
typedef struct varve_shift {
    varve_entity entity;
    const varve_behaviour *behaviour;
    uint32_t depth; /* in the hierarchy of the side on which it stands higher */
    varve_stage_of_life lower_stage;
} varve_shift;

typedef VARVE_VECTOR(varve_shift) varve_shift_list;

typedef struct varve_shifts {
    varve_shift_list falls, rises;
} varve_shifts;

/* False after reporting. */
bool varve_shift_add(varve_scene *scene, varve_shift_list *list, varve_entity entity,
                     const varve_behaviour *behaviour, varve_stage_of_life lower_stage);

/* Contents that can be looked at before they are put in place, and be put in place twice. */
typedef struct varve_replacement {
    bool (*find_shifts)(varve_scene *scene, const void *user, varve_shifts *shifts); /* in any order */
    varve_entity (*parent)(const void *user, varve_entity entity);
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
