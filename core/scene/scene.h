/* The scene. All its state that must roll back is in components:
 *
 *     varve.SceneRoot     on the root: whether the scene is simulating
 *     varve.InScene       on the root and all under it, except prefabs
 *     varve.Life.<name>   beside each of their components that has a behaviour: its stage, task and ticks
 *
 * Between calls these agree with the hierarchy, unless memory ran out and left the scene behind. A snapshot
 * remembers that, so that its restore can finish the work. During a call, a
 * component that is about to go has its `end` and `removing` hooks run at once. Any other entity that may be
 * affected is noted, and synced as the call ends (see sync.h). A hook runs only when a life moves by one
 * stage, which keeps hooks paired.
 *
 * This struct holds only the behaviours, and what can be recomputed from those components. */
#ifndef VARVE_CORE_SCENE_SCENE_H
#define VARVE_CORE_SCENE_SCENE_H

#include "core/scene/behaviour.h"
#include "core/scene/sync.h"
#include "core/scene/task_queue.h"
#include "core/world/world.h"

#define VARVE_SCENE_ROOT_NAME "varve.SceneRoot"
#define VARVE_IN_SCENE_NAME "varve.InScene"

typedef struct varve_scene_marker {
    bool simulating;
} varve_scene_marker;

struct varve_scene {
    varve_attachment attachment;
    varve_scene_hooks hooks;
    varve_world *world;
    varve_component marker, in_scene;
    varve_entity root; /* as of the last sync */

    varve_behaviours behaviours;
    varve_sync_state sync;
    varve_task_queue task_queue;
    struct varve_running_task *running; /* the innermost */
    VARVE_VECTOR(varve_entity) routes;  /* of the scene events under way, end to end */
    uint32_t event_depth;

    /* While a restore or a swap replaces the world's contents, hooks record into this buffer, and only its
     * commands for local components are applied. The flag refuses no call. */
    varve_commands *local_commands;
    bool is_replacing_contents;
    const struct varve_stage_changes *stage_changes; /* while a restore commits */

    /* Set by play mode: refuses to unregister a type that the stop will bring back. */
    varve_status (*check_play_needs)(varve_world *world, varve_component component);
};

/* NULL until the scene is open. */
static inline varve_scene *varve_scene_of(const varve_world *world) {
    return world && world->scene_hooks
               ? (varve_scene *)(void *)((char *)world->scene_hooks - offsetof(varve_scene, hooks))
               : NULL;
}

static inline varve_memory *varve_scene_memory(varve_scene *scene) {
    return &scene->world->storage.memory;
}

static inline bool varve_scene_is_simulating(const varve_scene *scene) {
    const varve_scene_marker *marker = varve_detail_get(scene->world, scene->root, scene->marker);
    return marker && marker->simulating;
}

/* Whether the next sync has work to do. */
static inline bool varve_scene_is_behind(const varve_scene *scene) {
    return scene->sync.notes.count > 0 || scene->sync.needs_full_sync;
}

/* Refuses a call that observers may make, but a parallel system may not. */
varve_status varve_scene_check_thread(varve_world *world, const char *action);

/* Refuses a type that is unknown or the scene's own. `action` completes "it cannot". */
varve_status varve_scene_check_ordinary(varve_world *world, varve_component component, const char *action);

/* Whether a type of this name holds the scene's state, detached values aside. */
bool varve_scene_owns(const char *name);

/* Begins a structural call that is also refused during a step or a scene event. */
varve_status varve_scene_begin_between_frames(varve_world *world, const char *action);

#endif
