/* Staging: copying the values that a call was given, before it changes anything. A hook may fail, so
 * owning values are copied or constructed in the scratch arena first. The commit then relocates them. If the
 * call fails instead, varve_unstage destroys them. */
#ifndef VARVE_CORE_WORLD_STAGING_H
#define VARVE_CORE_WORLD_STAGING_H

#include "storage/types/type.h"

#include <varve/bulk.h>

typedef struct varve_staged {
    const varve_type *type;
    const char *data;
    size_t stride;
    size_t copies; /* made by a hook, and so to be destroyed if they are not used */
} varve_staged;

enum {
    VARVE_STAGE_MOVE = 1 << 0,   /* the caller gives its values up on success, as a command buffer does */
    VARVE_STAGE_DETACH = 1 << 1, /* copy plain values too, as the call may overwrite what they point to */
    VARVE_STAGE_MOVE_HOOKED = 1 << 2, /* as VARVE_STAGE_MOVE, for types with hooks alone */
};

/* Stages `count` values of a registered component. A move-only value with a relocate hook is never detached:
 * it has to stay where it is, should the call fail. */
varve_status varve_stage(varve_world *world, varve_staged *staged, varve_column column, size_t count,
                         uint32_t flags);

/* Destroys the copies in an array of staged columns. */
void varve_unstage(varve_world *world, const varve_staged *staged, size_t count);

/* Whether a value of this type is a component or the resource in the world. Any thread. */
bool varve_world_owns(const varve_world *world, const varve_type *type, const void *value);

/* Refuses a move-only value that the world already owns. */
varve_status varve_check_movable(const varve_world *world, varve_host *host, const varve_type *type,
                                 const void *value);

#endif
