/* A list of the program's callbacks, such as observers, that can be called by subject: a component, or an
 * entity. They are called in the order added. Adding and ending one take constant time, and a round of calls
 * takes no time for the callbacks that it does not concern.
 *
 * A round gathers the callbacks that are due and then calls them, so a callback may add and end others. One
 * that is added waits for the next round. Rounds do not nest, and allocate nothing. Zero is an empty list. */
#ifndef VARVE_CORE_WORLD_CALLBACK_LIST_H
#define VARVE_CORE_WORLD_CALLBACK_LIST_H

#include "core/world/setup.h"
#include "storage/base/map.h"

enum {
    VARVE_CHANNEL_COUNT = 5 /* kinds of event that a callback can ask for */
};

typedef struct varve_callback varve_callback;

/* A place in a circular list. */
typedef struct varve_callback_link {
    varve_callback *previous;
    varve_callback *next;
} varve_callback_link;

struct varve_callback {
    void (*function)(void); /* the list's owner casts it; NULL once it has ended */
    void *user;
    uint64_t subject;
    uint32_t channels; /* a bit for each */
    uint32_t build;    /* of the module that added it; see setup.h */
    uint32_t flags;    /* for the list's owner, as is the next */
    struct varve_matcher *matcher;

    /* The list fills in the rest. */
    uint32_t id;
    uint32_t rank; /* rises along the list */
    /* Among those of its subject on each channel, and then among all. */
    varve_callback_link links[VARVE_CHANNEL_COUNT + 1];
};

typedef struct varve_callback_list {
    size_t count;
    varve_callback *first;
    varve_map by_id;
    varve_map by_subject[VARVE_CHANNEL_COUNT]; /* to the first of each */
    VARVE_VECTOR(varve_callback *) due;        /* in this round; has room for all */
    size_t taken;                              /* of those, so far */
    varve_callback *ended;                     /* during this round, and so not yet freed */
    uint32_t last_id;
} varve_callback_list;

/* Adds a copy of a callback at the end, and returns its id. 0 after reporting. */
uint32_t varve_callback_list_add(varve_memory *memory, varve_callback_list *list, varve_callback callback,
                                 const char *purpose);

/* The callback with this id, or NULL if it has ended. */
static inline varve_callback *varve_callback_list_find(const varve_callback_list *list, uint32_t id) {
    return varve_map_next(&list->by_id, id, &(size_t){0});
}

/* The first callback of a subject on a channel, or NULL. */
static inline varve_callback *varve_callback_list_first_of(const varve_callback_list *list, uint32_t channel,
                                                           uint64_t subject) {
    return varve_map_next(&list->by_subject[channel], subject, &(size_t){0});
}

/* The callback after this one in the whole list, or NULL. */
static inline varve_callback *varve_callback_list_after(const varve_callback_list *list,
                                                        const varve_callback *callback) {
    varve_callback *next = callback->links[VARVE_CHANNEL_COUNT].next;
    return next == list->first ? NULL : next;
}

void varve_callback_list_end(varve_memory *memory, varve_callback_list *list, varve_callback *callback);

/* Adds the callbacks of a subject to the next round. Gather each subject at most once. */
void varve_callback_list_gather(varve_callback_list *list, uint32_t channel, uint64_t subject);

/* Adds one callback to the next round, whatever its subject. It is not in that round yet. */
void varve_callback_list_gather_one(varve_callback_list *list, varve_callback *callback);

/* The round's next callback that has not ended. Call this until it returns NULL, which ends the round. */
const varve_callback *varve_callback_list_take(varve_memory *memory, varve_callback_list *list);

/* Replaces the callbacks of a module's old build by those of its new one, as VARVE_HAND_OVER does. */
void varve_callback_list_hand_over(varve_memory *memory, varve_callback_list *list, varve_build_pair builds);

void varve_callback_list_discard(varve_memory *memory, varve_callback_list *list);

#endif
