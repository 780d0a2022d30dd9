/* A restore that is under way, for a layer that must act between its steps.
 *
 * The scene is such a layer. It knows nothing of snapshots, and snapshots know nothing of it: the restore
 * checks that the world can take its snapshot, and hands one of these to the callback that the scene has
 * installed. So a program links only the one that it uses. */
#ifndef VARVE_CORE_WORLD_RESTORE_SOURCE_H
#define VARVE_CORE_WORLD_RESTORE_SOURCE_H

#include <varve/entity.h>

/* A value that one side has, and that may be different or missing on the other side. */
typedef struct varve_value_difference {
    varve_component component; /* as the world knows it */
    varve_entity entity;
    bool is_incoming; /* the value is the source's, not the world's */
    const void *value;
    const void *counterpart; /* the same entity's value on the other side, or NULL */
} varve_value_difference;

typedef struct varve_difference_visitor {
    /* Whether to compare a component, which must then be small and plain. */
    bool (*wants)(varve_component component, void *user);
    /* Returns false to stop. */
    bool (*visit)(const varve_value_difference *difference, void *user);
    void *user;
} varve_difference_visitor;

typedef struct varve_restore_source varve_restore_source;

struct varve_restore_source {
    /* Visits at least the wanted values that differ, in no particular order. A value that both sides have may
     * be visited once for each. Returns false if the visitor stopped it. Only before `reserve`. */
    bool (*compare)(const varve_restore_source *source, const varve_difference_visitor *visitor);

    /* An entity's parent in the source, or 0. */
    varve_entity (*parent)(const varve_restore_source *source, varve_entity entity);

    /* Plans the restore. If this succeeds, `commit` must follow. With `expects_hooks`, values may be written
     * and local components edited in between. */
    varve_status (*reserve)(varve_restore_source *source, bool expects_hooks);

    /* Puts the contents in place, and tells observers. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*commit)(varve_restore_source *source);

    /* Reverts the values that were written since the commit. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*revert_writes)(varve_restore_source *source);
};

#endif
