/* A layer that keeps something in step with a world's structure, and so needs more than observers hear. The
 * scene is one. A world without a scene pays a test of a pointer, and nothing on its short paths. */
#ifndef VARVE_CORE_WORLD_SCENE_HOOKS_H
#define VARVE_CORE_WORLD_SCENE_HOOKS_H

#include "core/world/restore_source.h"

#include <varve/error.h>

enum {
    VARVE_DEATH_ROUNDS = 2
};

typedef struct varve_scene_hooks {
    /* These five come in the middle of a call, when nothing structural can be done. Deaths are announced
     * while all the dying are whole, before any observer is told: as a subtree, or one by one in each round,
     * with children first. */
    void (*relinked)(varve_world *world, varve_entity entity);
    void (*subtree_dying)(varve_world *world, varve_entity root);
    void (*dying)(varve_world *world, varve_entity entity, unsigned round);
    /* A value comes from a clone, a load or a diff, in place of another or of NULL. This may amend it, before
     * any observer is told. */
    void (*arriving)(varve_world *world, varve_component component, const void *present, void *coming);
    /* A snapshot is in place, and observers are about to hear what came with it. */
    void (*restored)(varve_world *world);

    /* A call is ending, and the observers' commands come next. VARVE_OK or VARVE_ERR_PARTIAL. */
    varve_status (*sync)(varve_world *world);

    /* All entities are about to be exchanged for another world's. The call's end follows, even if it fails.
     */
    void (*swapping)(varve_world *world);

    /* Runs a restore that must keep hooks paired. The structural call has begun, and this ends it. */
    varve_status (*direct_restore)(varve_world *world, const varve_restore_source *source);

    /* Refuses to have a type unregistered. */
    varve_status (*check_unregister)(varve_world *world, varve_component component);

    /* Calls are being made as parts of a larger one, so their ends neither sync the scene nor apply the
     * observers' commands. */
    bool is_held;
} varve_scene_hooks;

#endif
