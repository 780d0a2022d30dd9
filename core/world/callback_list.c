#include "core/world/callback_list.h"

enum {
    ALL = VARVE_CHANNEL_COUNT /* the link of the whole list */
};

/* ---- Links ---- */

/* Puts a callback at the end of the circle that begins with `first`, which is itself for a new circle. */
static void join(varve_callback *callback, varve_callback *first, uint32_t link) {
    varve_callback *last = first == callback ? callback : first->links[link].previous;
    callback->links[link] = (varve_callback_link){last, first};
    last->links[link].next = first->links[link].previous = callback;
}

/* Takes a callback out of a circle. Returns the one after it, or NULL if it was alone. */
static varve_callback *leave(const varve_callback *callback, uint32_t link) {
    const varve_callback_link around = callback->links[link];
    around.previous->links[link].next = around.next;
    around.next->links[link].previous = around.previous;
    return around.next == callback ? NULL : around.next;
}

/* The maps have room for it. */
static void link_last(varve_callback_list *list, varve_callback *callback, uint32_t rank) {
    callback->rank = rank;
    for (uint32_t channels = callback->channels; channels; channels &= channels - 1) {
        const uint32_t channel = varve_lowest_bit(channels);
        varve_callback *first = varve_callback_list_first_of(list, channel, callback->subject);
        if (!first) {
            varve_map_insert(&list->by_subject[channel], callback->subject, first = callback);
        }
        join(callback, first, channel);
    }
    list->first = list->first ? list->first : callback;
    join(callback, list->first, ALL);
    varve_map_insert(&list->by_id, callback->id, callback);
    list->count++;
}

static void unlink_callback(varve_callback_list *list, const varve_callback *callback) {
    for (uint32_t channels = callback->channels; channels; channels &= channels - 1) {
        const uint32_t channel = varve_lowest_bit(channels);
        varve_callback *next = leave(callback, channel);
        if (varve_callback_list_first_of(list, channel, callback->subject) == callback) {
            varve_map_remove(&list->by_subject[channel], callback->subject, callback);
            if (next) {
                varve_map_insert(&list->by_subject[channel], callback->subject, next);
            }
        }
    }
    varve_callback *next = leave(callback, ALL);
    list->first = list->first == callback ? next : list->first;
    varve_map_remove(&list->by_id, callback->id, callback);
    list->count--;
}

/* ---- Adding and ending ---- */

uint32_t varve_callback_list_add(varve_memory *memory, varve_callback_list *list, varve_callback callback,
                                 const char *purpose) {
    assert(callback.function && callback.channels >> VARVE_CHANNEL_COUNT == 0 && list->last_id < UINT32_MAX);
    bool reserved = VARVE_RESERVE(memory, &list->due, list->count + 1, purpose) &&
                    varve_map_reserve(memory, &list->by_id, 1, purpose);
    for (uint32_t channels = callback.channels; reserved && channels; channels &= channels - 1) {
        reserved = varve_map_reserve(memory, &list->by_subject[varve_lowest_bit(channels)], 1, purpose);
    }
    varve_callback *added = reserved ? varve_allocate(memory, 1, sizeof *added, purpose) : NULL;
    if (!added) {
        return 0;
    }
    *added = callback;
    added->id = ++list->last_id;
    link_last(list, added, added->id);
    return added->id;
}

void varve_callback_list_end(varve_memory *memory, varve_callback_list *list, varve_callback *callback) {
    assert(callback->function);
    unlink_callback(list, callback);
    if (list->due.count == 0) {
        varve_release(memory, callback, 1, sizeof *callback);
        return;
    }
    callback->function = NULL;
    callback->links[ALL].next = list->ended;
    list->ended = callback;
}

void varve_callback_list_discard(varve_memory *memory, varve_callback_list *list) {
    assert(list->due.count == 0);
    while (list->first) {
        varve_callback_list_end(memory, list, list->first);
    }
    varve_map_discard(memory, &list->by_id);
    for (uint32_t channel = 0; channel < VARVE_CHANNEL_COUNT; channel++) {
        varve_map_discard(memory, &list->by_subject[channel]);
    }
    VARVE_DISCARD(memory, &list->due);
}

/* ---- Rounds ---- */

void varve_callback_list_gather(varve_callback_list *list, uint32_t channel, uint64_t subject) {
    assert(list->taken == 0);
    varve_callback *const first = varve_callback_list_first_of(list, channel, subject);
    if (!first) {
        return;
    }
    size_t earlier = list->due.count++;
    for (const varve_callback *at = first->links[channel].next; at != first; at = at->links[channel].next) {
        list->due.count++;
    }
    assert(list->due.count <= list->due.capacity);

    /* Both are in order, so merge them from the back. */
    varve_callback **due = list->due.items, *last = first->links[channel].previous;
    for (size_t end = list->due.count; end > earlier;) {
        if (earlier > 0 && due[earlier - 1]->rank > last->rank) {
            due[--end] = due[--earlier];
        } else {
            due[--end] = last;
            last = last->links[channel].previous;
        }
    }
}

void varve_callback_list_gather_one(varve_callback_list *list, varve_callback *callback) {
    assert(list->taken == 0 && list->due.count < list->due.capacity);
    size_t at = list->due.count++;
    for (; at > 0 && list->due.items[at - 1]->rank > callback->rank; at--) {
        list->due.items[at] = list->due.items[at - 1];
    }
    list->due.items[at] = callback;
}

const varve_callback *varve_callback_list_take(varve_memory *memory, varve_callback_list *list) {
    while (list->taken < list->due.count) {
        const varve_callback *callback = list->due.items[list->taken++];
        if (callback->function) {
            return callback;
        }
    }
    list->taken = list->due.count = 0;
    while (list->ended) {
        varve_callback *callback = list->ended;
        list->ended = callback->links[ALL].next;
        varve_release(memory, callback, 1, sizeof *callback);
    }
    return NULL;
}

/* ---- Modules ---- */

static uint32_t build_of(const void *item) {
    return (*(varve_callback *const *)item)->build;
}

void varve_callback_list_hand_over(varve_memory *memory, varve_callback_list *list, varve_build_pair builds) {
    assert(list->due.count == 0);
    while (list->first) {
        varve_callback *callback = list->first;
        VARVE_APPEND(&list->due, callback);
        unlink_callback(list, callback);
        if (callback->build == builds.leaving) {
            callback->links[ALL].next = list->ended;
            list->ended = callback;
        }
    }
    VARVE_HAND_OVER(&list->due, build_of, builds);
    /* The order is that of one round of them all. A rank stays below the ids that are still to be issued. */
    for (uint32_t rank = 0; varve_callback_list_take(memory, list); rank++) {
        link_last(list, list->due.items[rank], rank);
    }
}
