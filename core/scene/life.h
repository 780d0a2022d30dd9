/* The life of one component in the scene, and the hooks that run as it moves from stage to stage. */
#ifndef VARVE_CORE_SCENE_LIFE_H
#define VARVE_CORE_SCENE_LIFE_H

#include "core/scene/scene.h"

typedef enum varve_stage_of_life {
    VARVE_LIFE_OUTSIDE,
    VARVE_LIFE_ADDED,
    VARVE_LIFE_SIMULATING,
} varve_stage_of_life;

/* What a task waits for, with 0 for each thing that it does not. With all of them 0 there is no task. */
typedef struct varve_task {
    uint64_t due_frame;
    double due_time;
    uint64_t event; /* the hash of its type's name */
    double seconds; /* as asked for, like the frames, to bound the wait under another clock */
    uint32_t frames;
    uint32_t step;
} varve_task;

typedef struct varve_life {
    varve_task task;
    bool subscribed[VARVE_TICK_COUNT];
    uint8_t stage;
    uint8_t former; /* the stage that it is being brought back to; otherwise outside */
} varve_life;

/* A task's step that has not returned yet. */
typedef struct varve_running_task {
    varve_entity entity;
    const varve_behaviour *behaviour;
    bool is_cancelled;
    struct varve_running_task *outer;
} varve_running_task;

/* The life type of a component type, or null after reporting. */
varve_component varve_life_register(varve_world *world, const varve_component_desc *type);

/* No parallel system writes the scene's state, so any may read it without declaring that. */
static inline const varve_life *varve_life_of(const varve_scene *scene, varve_entity entity,
                                              const varve_behaviour *behaviour) {
    return behaviour ? varve_detail_get(scene->world, entity, behaviour->life) : NULL;
}

/* The entity has this life. */
static inline varve_life *varve_life_mut(varve_scene *scene, varve_entity entity,
                                         const varve_behaviour *behaviour) {
    return varve_get_mut(scene->world, entity, behaviour->life);
}

static inline varve_stage_of_life varve_life_stage(const varve_life *life) {
    return life ? (varve_stage_of_life)VARVE_MIN(life->stage, VARVE_LIFE_SIMULATING) : VARVE_LIFE_OUTSIDE;
}

/* Where the lives of an entity that is in the scene should stand. */
static inline varve_stage_of_life varve_scene_stage_inside(const varve_scene *scene, varve_entity entity) {
    return varve_scene_is_simulating(scene) && !varve_has(scene->world, entity, VARVE_DISABLED)
               ? VARVE_LIFE_SIMULATING
               : VARVE_LIFE_ADDED;
}

/* Puts a life at a stage, from which it resumes as far as it stood. It runs no hook. */
static inline void varve_life_set_back(varve_life *life, varve_stage_of_life stage) {
    life->former = VARVE_MAX(life->former, life->stage);
    life->stage = (uint8_t)stage;
}

varve_hook varve_life_hook(const varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Applies what a hook that was free to make structural calls has recorded. VARVE_OK or VARVE_ERR_PARTIAL. */
varve_status varve_life_apply_commands(varve_scene *scene);

/* Moves the lives of an entity that stand just below a stage up to it, or those that stand at it down. */
void varve_lives_raise(varve_scene *scene, varve_entity entity, varve_stage_of_life stage);
void varve_lives_lower(varve_scene *scene, varve_entity entity, varve_stage_of_life stage);

/* Moves one life down by a stage. */
void varve_life_lower(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Runs whichever endings a life is still owed. */
void varve_life_finish(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour);

/* Forgets where the entity's lives came from, once they have risen as far as they will. */
void varve_lives_arrive(varve_scene *scene, varve_entity entity);

/* Runs all the endings of a subtree. */
void varve_lives_wind_down(varve_scene *scene, varve_entity root);

#endif
