#include "core/scene/task.h"

#include <stdlib.h>

enum {
    MIN_REBUILD_LIMIT = 1024
};

static bool append(varve_scene *scene, varve_task_entries *list, varve_task_entry entry) {
    return VARVE_PUSH(varve_scene_memory(scene), list, "the scene's task queue", entry);
}

/* ---- Heaps ---- */

static bool push(varve_scene *scene, varve_task_entries *heap, varve_task_entry entry) {
    if (!append(scene, heap, entry)) {
        return false;
    }
    size_t at = heap->count - 1;
    for (; at > 0 && entry.due < heap->items[(at - 1) / 2].due; at = (at - 1) / 2) {
        heap->items[at] = heap->items[(at - 1) / 2];
    }
    heap->items[at] = entry;
    return true;
}

static void pop(varve_task_entries *heap) {
    assert(heap->count > 0);
    const varve_task_entry last = heap->items[--heap->count];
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

/* ---- Catching up ---- */

static bool enqueue_life(varve_scene *scene, varve_entity entity, const varve_behaviour *behaviour,
                         const varve_life *life) {
    varve_task_queue *queue = &scene->task_queue;
    const varve_task *task = &life->task;
    bool enqueued =
        (!task->due_frame ||
         push(scene, &queue->by_frame, (varve_task_entry){entity, behaviour, (double)task->due_frame})) &&
        (!(task->due_time > 0) ||
         push(scene, &queue->by_time, (varve_task_entry){entity, behaviour, task->due_time}));
    for (size_t tick = 0; enqueued && tick < VARVE_TICK_COUNT; tick++) {
        enqueued = !life->subscribed[tick] ||
                   append(scene, &queue->subscribers[tick], (varve_task_entry){entity, behaviour, 0});
    }
    return enqueued;
}

static bool enqueue_changes(varve_scene *scene, const varve_behaviour *behaviour, varve_tick since) {
    if (varve_changed_tick(scene->world, behaviour->life) <= since) {
        return true;
    }
    for (varve_iter it = varve_query_since(behaviour->changed_lives, since); varve_next(&it);) {
        const varve_life *lives = varve_read(&it, 0);
        scene->task_queue.lives_read += it.count;
        for (size_t i = 0; i < it.count; i++) {
            if (!enqueue_life(scene, it.entities[i], behaviour, &lives[i])) {
                return false;
            }
        }
    }
    return true;
}

static size_t count_entries(const varve_task_queue *queue) {
    return queue->by_frame.count + queue->by_time.count + queue->subscribers[0].count +
           queue->subscribers[1].count;
}

static bool catch_up(varve_scene *scene) {
    varve_task_queue *queue = &scene->task_queue;
    const varve_tick since = count_entries(queue) > queue->rebuild_limit ? 0 : queue->seen;
    if (since == 0) {
        queue->by_frame.count = queue->by_time.count = queue->lives_read = 0;
        queue->subscribers[0].count = queue->subscribers[1].count = 0;
    }
    queue->seen = 0;
    for (size_t i = 0; i < scene->behaviours.ranked.count; i++) {
        if (!enqueue_changes(scene, scene->behaviours.ranked.items[i], since)) {
            return false;
        }
    }
    if (since == 0) {
        queue->rebuild_limit = MIN_REBUILD_LIMIT + queue->lives_read + 3 * count_entries(queue);
    }
    queue->seen = varve_mark(scene->world);
    return true;
}

/* ---- Asking ---- */

static int compare(const void *a, const void *b) {
    const varve_task_entry *left = a, *right = b;
    if (left->entity != right->entity) {
        return varve_slot(left->entity) < varve_slot(right->entity) ? -1 : 1;
    }
    return (left->behaviour->rank > right->behaviour->rank) -
           (left->behaviour->rank < right->behaviour->rank);
}

/* The entities must be alive. From one frame to the next a list is mostly in order already. */
static void sort_and_merge_repeats(varve_task_entries *list) {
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

static bool take_due(varve_scene *scene, varve_task_entries *heap, double now, const varve_clock *clock) {
    for (; heap->count > 0 && heap->items[0].due <= now; pop(heap)) {
        const varve_task_entry top = heap->items[0];
        if (varve_task_is_due(varve_life_of(scene, top.entity, top.behaviour), clock) &&
            !append(scene, &scene->task_queue.due, top)) {
            return false;
        }
    }
    return true;
}

const varve_task_entries *varve_task_queue_due(varve_scene *scene, const varve_clock *clock) {
    varve_task_queue *queue = &scene->task_queue;
    queue->due.count = 0;
    if (!catch_up(scene) || !take_due(scene, &queue->by_frame, (double)clock->frame, clock) ||
        !take_due(scene, &queue->by_time, clock->time + VARVE_TIME_TOLERANCE, clock)) {
        queue->seen = 0;
        return NULL;
    }
    sort_and_merge_repeats(&queue->due);
    return &queue->due;
}

const varve_task_entries *varve_task_queue_subscribers(varve_scene *scene, size_t tick) {
    assert(tick < VARVE_TICK_COUNT);
    if (!catch_up(scene)) {
        return NULL;
    }
    varve_task_entries *list = &scene->task_queue.subscribers[tick];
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
    varve_task_entries *lists[] = {&queue->by_frame, &queue->by_time, &queue->subscribers[0],
                                   &queue->subscribers[1], &queue->due};
    for (size_t i = 0; i < VARVE_DETAIL_LENGTH(lists); i++) {
        VARVE_DISCARD(varve_scene_memory(scene), lists[i]);
    }
    queue->seen = 0;
}
