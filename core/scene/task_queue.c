#include "core/scene/task.h"

#include <stdlib.h>

enum {
    LEAST_PATIENCE = 1024
};

static bool append(varve_scene *scene, varve_appointments *list, varve_appointment appointment) {
    if (!VARVE_RESERVE(varve_scene_memory(scene), list, list->count + 1, "the scene's task queue")) {
        return false;
    }
    list->items[list->count++] = appointment;
    return true;
}

/* ---- Heaps ---- */

static bool push(varve_scene *scene, varve_appointments *heap, varve_appointment appointment) {
    if (!append(scene, heap, appointment)) {
        return false;
    }
    size_t at = heap->count - 1;
    for (; at > 0 && appointment.due < heap->items[(at - 1) / 2].due; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = appointment;
    return true;
}

static void pop(varve_appointments *heap) {
    const varve_appointment last = heap->items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && heap->items[child + 1].due < heap->items[child].due;
        if (last.due <= heap->items[child].due) {
            break;
        }
        heap->items[at] = heap->items[child];
    }
    heap->items[at] = last;
}

/* ---- Learning ---- */

static bool learn_life(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour,
                       const varve_life *life) {
    varve_task_queue *queue = &scene->task_queue;
    const varve_task *task = &life->task;
    bool learnt =
        (!task->due_frame ||
         push(scene, &queue->by_frame, (varve_appointment){entity, behaviour, (double)task->due_frame})) &&
        (!(task->due_time > 0) ||
         push(scene, &queue->by_time, (varve_appointment){entity, behaviour, task->due_time}));
    for (size_t tick = 0; learnt && tick < VARVE_TICK_COUNT; tick++) {
        learnt = !life->subscribed[tick] ||
                 append(scene, &queue->subscribers[tick], (varve_appointment){entity, behaviour, 0});
    }
    return learnt;
}

static bool learn_changes(varve_scene *scene, const varve_behaviour *behaviour, varve_tick since) {
    if (varve_changed_tick(scene->world, behaviour->life) <= since) {
        return true;
    }
    for (varve_iter it = varve_query_since(behaviour->changed_lives, since); varve_next(&it);) {
        const varve_life *lives = varve_read(&it, 0);
        scene->task_queue.learnt += it.count;
        for (size_t i = 0; i < it.count; i++) {
            if (!learn_life(scene, it.entities[i], behaviour, &lives[i])) {
                return false;
            }
        }
    }
    return true;
}

static size_t count_guesses(const varve_task_queue *queue) {
    return queue->by_frame.count + queue->by_time.count + queue->subscribers[0].count +
           queue->subscribers[1].count;
}

static bool learn(varve_scene *scene) {
    varve_task_queue *queue = &scene->task_queue;
    if (queue->epoch != scene->world->epoch) {
        /* A snapshot may be older than a behaviour. */
        queue->epoch = scene->world->epoch;
        varve_behaviours_note_lifeless(scene);
        varve_world_end(scene->world, VARVE_OK);
    }
    const varve_tick since = count_guesses(queue) > queue->patience ? 0 : queue->seen;
    if (since == 0) {
        queue->by_frame.count = queue->by_time.count = queue->learnt = 0;
        queue->subscribers[0].count = queue->subscribers[1].count = 0;
    }
    queue->seen = 0;
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        if (!learn_changes(scene, scene->behaviours.ranked.items[i], since)) {
            return false;
        }
    }
    if (since == 0) {
        queue->patience = LEAST_PATIENCE + queue->learnt + 3 * count_guesses(queue);
    }
    queue->seen = varve_mark(scene->world);
    return true;
}

/* ---- Asking ---- */

static int compare(const void *a, const void *b) {
    const varve_appointment *left = a, *right = b;
    if (left->entity != right->entity) {
        return varve_slot(left->entity) < varve_slot(right->entity) ? -1 : 1;
    }
    return (left->behaviour->rank > right->behaviour->rank) -
           (left->behaviour->rank < right->behaviour->rank);
}

/* Their entities are alive. From one frame to the next a list is mostly in order already. */
static void sort_and_merge_repeats(varve_appointments *list) {
    size_t sorted = 1;
    while (sorted < list->count && compare(&list->items[sorted - 1], &list->items[sorted]) < 0) {
        sorted++;
    }
    if (sorted >= list->count) {
        return;
    }
    qsort(list->items, list->count, sizeof *list->items, compare);
    size_t kept = 1;
    for (size_t i = 1; i < list->count; i++) {
        if (compare(&list->items[kept - 1], &list->items[i]) != 0) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
}

static bool take_due(varve_scene *scene, varve_appointments *heap, double now, const varve_clock *clock) {
    for (; heap->count > 0 && heap->items[0].due <= now; pop(heap)) {
        const varve_appointment top = heap->items[0];
        if (varve_task_is_due(varve_life_of(scene, top.entity, top.behaviour), clock) &&
            !append(scene, &scene->task_queue.due, top)) {
            return false;
        }
    }
    return true;
}

const varve_appointments *varve_task_queue_due(varve_scene *scene, const varve_clock *clock) {
    varve_task_queue *queue = &scene->task_queue;
    queue->due.count = 0;
    if (!learn(scene) || !take_due(scene, &queue->by_frame, (double)clock->frame, clock) ||
        !take_due(scene, &queue->by_time, clock->time + VARVE_TIME_TOLERANCE, clock)) {
        queue->seen = 0;
        return NULL;
    }
    sort_and_merge_repeats(&queue->due);
    return &queue->due;
}

const varve_appointments *varve_task_queue_subscribers(varve_scene *scene, size_t tick) {
    if (!learn(scene)) {
        return NULL;
    }
    varve_appointments *list = &scene->task_queue.subscribers[tick];
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (varve_life_ticks(varve_life_of(scene, list->items[i].entity, list->items[i].behaviour), tick)) {
            list->items[kept++] = list->items[i];
        }
    }
    list->count = kept;
    sort_and_merge_repeats(list);
    return list;
}

void varve_task_queue_release(varve_scene *scene) {
    varve_task_queue *queue = &scene->task_queue;
    varve_appointments *lists[] = {&queue->by_frame, &queue->by_time, &queue->subscribers[0],
                                   &queue->subscribers[1], &queue->due};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(lists); i++) {
        VARVE_DISCARD(varve_scene_memory(scene), lists[i]);
    }
    queue->seen = 0;
}
