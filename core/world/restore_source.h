/* The contents that a restore is about to put in a world, for a layer that must act before and after it.
 *
 * The scene is such a layer. It knows nothing of snapshots, and snapshots know nothing of it: the restore
 * hands one of these to the callback that the scene has installed. So a program links only the one that it
 * uses. */
#ifndef VARVE_CORE_WORLD_RESTORE_SOURCE_H
#define VARVE_CORE_WORLD_RESTORE_SOURCE_H

#include <varve/entity.h>

/* A value that one side has, and that may be different or missing on the other side. */
typedef struct varve_value_difference {
    size_t which; /* the index of its component, among those compared */
    varve_entity entity;
    bool is_incoming; /* the value is the source's, not the world's */
    const void *value;
    const void *counterpart; /* the same entity's value on the other side, or NULL */
} varve_value_difference;

/* Returns false to stop. */
typedef bool varve_difference_visitor(const varve_value_difference *difference, void *user);

typedef struct varve_restore_source varve_restore_source;

struct varve_restore_source {
    /* Visits at least those values of small, plain components that differ, in no particular order. A value
     * that both sides have may be visited once for each. Returns false if the visitor stopped it. */
    bool (*compare)(const varve_restore_source *source, varve_world *world, const varve_component *components,
                    size_t count, varve_difference_visitor *visit, void *user);

    /* An entity's parent in the source, or 0. */
    varve_entity (*parent)(const varve_restore_source *source, varve_entity entity);

    /* Puts the contents in place, as a whole structural call. A repeat tells no observer. */
    varve_status (*install)(const varve_restore_source *source, varve_world *world, bool is_repeat);
};

#endif
