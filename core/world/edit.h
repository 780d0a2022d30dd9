/* Changing which components one entity has. Add, set, remove, take and reshape are all one edit. */
#ifndef VARVE_CORE_WORLD_EDIT_H
#define VARVE_CORE_WORLD_EDIT_H

#include "core/world/staging.h"

#include <varve/entity.h>

typedef struct varve_edit {
    const varve_value *set;
    size_t set_count;
    const varve_component *remove;
    size_t remove_count;
    uint32_t stage_flags; /* as for varve_stage */
    bool only_add;        /* refuse to replace a value */
    bool take;            /* the first component to remove must be there, and moves to `out` */
    void *out;
    /* Each removed value is moved, not destroyed: remove[i] goes to the buffer that set[set_count - 1 - i]
     * points to. */
    bool hands_over;
} varve_edit;

/* Makes an edit as a whole structural call, from its beginning to its end. */
varve_status varve_world_edit(varve_world *world, varve_entity entity, const varve_edit *edit);

#endif
