/* A system: its desc, what follows from that, and the tasks in which it runs.
 *
 * A task is a piece of work with a context. It keeps all that its calls give out, so running it changes
 * nothing that another task can see. Settling then hands that on, task by task. */
#ifndef VARVE_CORE_FRAME_SYSTEM_H
#define VARVE_CORE_FRAME_SYSTEM_H

#include "core/frame/events.h"
#include "core/frame/profile.h"
#include "core/frame/scratch.h"
#include "core/frame/work.h"

typedef struct varve_system varve_system;

/* Where a system stands among the others. order.c fills it in. */
typedef struct varve_standing {
    size_t phase;
    size_t first_edge;     /* of those that lead to it */
    varve_system *waiting; /* while it is being ordered: the system that it was reached from */
    enum {
        VARVE_UNSEEN,
        VARVE_REACHED,
        VARVE_PLACED
    } progress;
    size_t stage; /* commands and events take effect between stages */
    size_t wave;  /* in its stage; the systems of one wave run side by side */
} varve_standing;

struct varve_system {
    varve_system_desc desc; /* its names point into the labels */
    varve_label name;
    varve_label phase;
    varve_label after[VARVE_MAX_SYSTEM_CONSTRAINTS];
    varve_label before[VARVE_MAX_SYSTEM_CONSTRAINTS];
    size_t term_count, read_count, write_count, receive_count, send_count, after_count, before_count;

    varve_world *world;
    varve_query *query;
    varve_type *sent[VARVE_MAX_SYSTEM_EVENTS]; /* referenced, so that unsent events can always be destroyed */
    varve_profile *profile;
    const varve_zone *zone;
    size_t bookmark; /* among the world's: its `last_run` */
    size_t rank;     /* in the order added */
    uint32_t build;  /* of the module that added it, or 0 */
    varve_standing standing;

    /* Its turn. */
    varve_context context;  /* what each task's starts as */
    uint64_t epoch;         /* the world's, as it began */
    varve_scratch *scratch; /* per worker */
    struct {
        const varve_type *queue;
        uint64_t from;
        uint64_t to;
    } inbox[VARVE_MAX_SYSTEM_EVENTS];
    varve_split split;
};

/* ---- system.c ---- */

/* Checks a desc by itself, and makes its system. */
varve_status varve_system_create(varve_world *world, const varve_system_desc *desc, varve_system **created);
void varve_system_destroy(varve_system *system);

/* Forgets a system's timer, cursors and finishing, but for what a successor, if any, goes on with. */
void varve_system_erase_state(const varve_system *system, const varve_system *successor);

/* The place of a component in a list, or `count`. */
static inline size_t varve_component_place(const varve_component *list, size_t count, uint32_t id) {
    size_t place = 0;
    while (place < count && list[place].id != id) {
        place++;
    }
    return place;
}

static inline bool varve_components_have(const varve_component *list, size_t count, uint32_t id) {
    return varve_component_place(list, count, id) < count;
}

/* A component that keeps two parallel systems from running side by side, or the null one. */
varve_component varve_systems_conflict(const varve_system *system, const varve_system *other);

/* Whether a constraint of either puts the first before the second. */
bool varve_system_precedes(const varve_system *first, const varve_system *second);

/* ---- task.c ---- */

/* Asks the system's condition. `cause` is the first failure inside it. */
bool varve_system_is_willing(varve_system *system, varve_error *cause);

/* Makes the tasks of a turn, in the system's split. */
varve_status varve_system_cut(varve_system *system, uint32_t workers);

/* Hands on what the tasks gave out, and returns their verdicts as bits. `cause` is their first failure. */
uint32_t varve_system_collect_verdicts(varve_system *system, varve_error *cause);

void varve_system_discard_tasks(varve_system *system);

#endif
