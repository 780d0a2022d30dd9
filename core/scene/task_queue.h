/* The task queue: which tasks are due and which components tick, so that a frame need not look at the rest.
 *
 * The lives are the truth, and this is only a list of guesses that leaves none of them out. It learns of
 * lives by their change ticks alone, so it needs no telling of restores, clones or loads. A guess is checked
 * against its life when it comes up, and those that hold are sorted, so the order of learning never shows. */
#ifndef VARVE_CORE_SCENE_TASK_QUEUE_H
#define VARVE_CORE_SCENE_TASK_QUEUE_H

#include "core/scene/behaviour.h"

#include <varve/schedule.h>

enum {
    VARVE_TICK_COUNT = 2
};

typedef struct varve_appointment {
    varve_entity entity;
    const varve_behaviour *behaviour;
    double due;
} varve_appointment;

typedef VARVE_VECTOR(varve_appointment) varve_appointments;

typedef struct varve_task_queue {
    varve_appointments by_frame, by_time; /* heaps, with the earliest on top */
    varve_appointments subscribers[VARVE_TICK_COUNT];
    varve_appointments due;
    varve_tick seen; /* 0 to start again from all the lives */
    size_t learnt;   /* lives, since it last did */
    size_t patience; /* how many guesses it may hold before it does, to be rid of the stale ones */
    uint64_t epoch;
} varve_task_queue;

/* Each gives lives by slot and rank, which last until the queue is next asked, or NULL after reporting.
 * The caller must write the life of every due task, or set `seen` to 0. */
const varve_appointments *varve_task_queue_due(varve_scene *scene, const varve_clock *clock);
const varve_appointments *varve_task_queue_subscribers(varve_scene *scene, size_t tick);

void varve_task_queue_release(varve_scene *scene);

#endif
