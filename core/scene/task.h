/* What a simulating component does as frames go by: the steps of its task, and its ticks. */
#ifndef VARVE_CORE_SCENE_TASK_H
#define VARVE_CORE_SCENE_TASK_H

#include "core/scene/life.h"

/* So that rounding in a sum of deltas does not cost a wait one more frame. */
#define VARVE_TIME_TOLERANCE 1e-9

/* The life may be NULL, here and below. */
static inline bool varve_task_is_due(const varve_life *life, const varve_clock *clock) {
    return varve_life_stage(life) == VARVE_LIFE_SIMULATING &&
           ((life->task.due_frame && life->task.due_frame <= clock->frame) ||
            (life->task.due_time > 0 && life->task.due_time <= clock->time + VARVE_TIME_TOLERANCE));
}

/* Whether the life is subscribed to a tick. `tick` is 0 for pre-physics, and 1 for post-physics. */
static inline bool varve_life_ticks(const varve_life *life, size_t tick) {
    assert(tick < VARVE_TICK_COUNT);
    return varve_life_stage(life) == VARVE_LIFE_SIMULATING && life->subscribed[tick];
}

/* Runs a step of the task if it waits for the hook's event, and is not in the middle of one. */
void varve_task_offer_event(varve_scene *scene, const varve_behaviour *behaviour, varve_hook hook);

/* Adds those of the scene's systems that a behaviour needs and the world lacks. */
varve_status varve_tasks_add_systems(varve_scene *scene, const varve_behaviour_desc *desc);

#endif
