/* A cache of pending tasks and tick subscriptions, so that a frame need not look at every life.
 *
 * It has an entry for every one, but entries may be stale, so each is checked against its Life component
 * before use. It finds new entries by the lives' change ticks, so restores, clones and loads need not tell it
 * anything. Results are sorted, so they do not depend on the order in which entries were found. */
#ifndef VARVE_CORE_SCENE_TASK_QUEUE_H
#define VARVE_CORE_SCENE_TASK_QUEUE_H

#include "core/scene/behaviour.h"

#include <varve/schedule.h>

enum {
    VARVE_TICK_COUNT = 2
};

typedef struct varve_task_entry {
    varve_entity entity;
    const varve_behaviour *behaviour;
    double due;
} varve_task_entry;

typedef VARVE_VECTOR(varve_task_entry) varve_task_entries;

typedef struct varve_task_queue {
    varve_task_entries by_frame, by_time; /* heaps, with the earliest on top */
    varve_task_entries subscribers[VARVE_TICK_COUNT];
    varve_task_entries due;
    varve_tick seen;      /* the tick that it has caught up to; 0 rebuilds it from all the lives */
    size_t lives_read;    /* since the last rebuild */
    size_t rebuild_limit; /* with more entries than this it is rebuilt, to drop the stale ones */
} varve_task_queue;

/* Returns the tasks that are due, sorted by slot and rank, or NULL after reporting. The list is valid until
 * the next call on the queue. They leave the queue, so the caller must write the life of each, or set `seen`
 * to 0. */
const varve_task_entries *varve_task_queue_due(varve_scene *scene, const varve_clock *clock);

/* Returns a tick's subscribers, sorted by slot and rank, or NULL after reporting. The list is valid until the
 * next call on the queue. */
const varve_task_entries *varve_task_queue_subscribers(varve_scene *scene, size_t tick);

void varve_task_queue_release(varve_scene *scene);

#endif
