/* A life is the state of one component in the scene: its stage, its task and its tick subscriptions. It is
 * stored as a second component on the same entity. Raising it by a stage runs `added` or `begin`, and
 * lowering it runs `end` or `removing`. */
#ifndef VARVE_CORE_SCENE_LIFE_H
#define VARVE_CORE_SCENE_LIFE_H

#include "core/scene/scene.h"

typedef enum varve_stage_of_life {
    VARVE_LIFE_OUTSIDE,
    VARVE_LIFE_ADDED,
    VARVE_LIFE_SIMULATING,
} varve_stage_of_life;

/* A task is the coroutine that a behaviour's `simulate` hook runs. This is what it waits for, with 0 for each
 * unused condition. If all are 0, there is no task. */
typedef struct varve_task {
    uint64_t due_frame;
    double due_time;
    uint64_t event; /* the hash of its type's name */
    double seconds; /* as requested, like `frames`: they bound the wait in a world with another clock */
    uint32_t frames;
    uint32_t step;
} varve_task;

typedef struct varve_life {
    varve_task task;
    bool subscribed[VARVE_TICK_COUNT];
    uint8_t stage;
    uint8_t former; /* while it resumes, the stage that it had; otherwise VARVE_LIFE_OUTSIDE */
} varve_life;

/* A task's step that has not returned yet. */
typedef struct varve_running_task {
    varve_entity entity;
    const varve_behaviour *behaviour;
    bool is_cancelled;
    struct varve_running_task *outer;
} varve_running_task;

/* Registers the Life type for a component type. Null after reporting. */
varve_component varve_life_register(varve_world *world, const varve_component_desc *type);

/* No parallel system writes the scene's state, so any may read it without declaring that. */
static inline const varve_life *varve_life_of(const varve_scene *scene, varve_entity entity,
                                              const varve_behaviour *behaviour) {
    return behaviour ? varve_detail_get(scene->world, entity, behaviour->life) : NULL;
}

/* The life for writing. The entity must have it. */
static inline varve_life *varve_life_mut(varve_scene *scene, varve_entity entity,
                                         const varve_behaviour *behaviour) {
    varve_life *life = varve_get_mut(scene->world, entity, behaviour->life);
    assert(life);
    return life;
}

static inline varve_stage_of_life varve_life_stage(const varve_life *life) {
    return life ? (varve_stage_of_life)VARVE_MIN(life->stage, VARVE_LIFE_SIMULATING) : VARVE_LIFE_OUTSIDE;
}

/* The stage that an entity's lives should have if it is in the scene. */
static inline varve_stage_of_life varve_scene_stage_inside(const varve_scene *scene, varve_entity entity) {
    return varve_scene_is_simulating(scene) && !varve_has(scene->world, entity, VARVE_DISABLED)
               ? VARVE_LIFE_SIMULATING
               : VARVE_LIFE_ADDED;
}

/* Lowers a life to a stage without running a hook, and remembers how high it was. The hooks that raise it
 * back are told that it has `resumed`. */
static inline void varve_life_prepare_resume(varve_life *life, varve_stage_of_life stage) {
    life->former = VARVE_MAX(life->former, life->stage);
    life->stage = (uint8_t)stage;
}

varve_hook varve_life_hook(const varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Applies the commands of a hook that was allowed to make structural calls. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_life_apply_commands(varve_scene *scene);

/* Moves one life up by a stage. */
void varve_life_raise(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Raises to `stage` those of an entity's lives that are one below it. */
void varve_lives_raise(varve_scene *scene, varve_entity entity, varve_stage_of_life stage);

/* Lowers by one stage those of an entity's lives that are at `stage`. */
void varve_lives_lower(varve_scene *scene, varve_entity entity, varve_stage_of_life stage);

/* Moves one life down by a stage. */
void varve_life_lower(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Lowers one life all the way, running `end` and `removing` as needed. */
void varve_life_finish(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Clears `former` in an entity's lives, once they have been raised as far as they will be. */
void varve_lives_finish_resuming(varve_scene *scene, varve_entity entity);

/* Runs every `end` hook of a subtree, and then every `removing` hook, children first. */
void varve_lives_end_subtree(varve_scene *scene, varve_entity root);

#endif
