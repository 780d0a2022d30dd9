/* A system: its desc, what is derived from that, and its invocations.
 *
 * Each time that a system's turn comes, its work is split into invocations. An invocation is a piece of work
 * (see work.h) with a varve_context. It buffers the commands, events and counters that the system produces,
 * so no other invocation sees them. At the end of the stage they are applied, one invocation after
 * another. */
#ifndef VARVE_CORE_FRAME_SYSTEM_H
#define VARVE_CORE_FRAME_SYSTEM_H

#include "core/frame/clock.h"
#include "core/frame/constraints.h"
#include "core/frame/inbox.h"
#include "core/frame/phases.h"
#include "core/frame/profile.h"
#include "core/frame/scratch.h"
#include "core/frame/work.h"

/* A system's place in the order and the plan. order.c and plan.c fill it in. */
typedef struct varve_placement {
    size_t phase; /* its phase's place; for a local system, counted on from the last phase */
    size_t place; /* in the order */
    /* While it is being ordered: the edges to the systems that must precede it, by their rank. */
    varve_constraint *pending;
    varve_system *waiting; /* while it is being ordered: the system that it was reached from */
    enum {
        VARVE_UNSEEN,
        VARVE_REACHED,
        VARVE_PLACED
    } progress;
    size_t stage; /* commands and events take effect between stages */
    size_t wave;  /* in its stage; the systems of one wave run side by side */
} varve_placement;

/* One use that a system makes of a component's values or of its switch, which count as one thing. */
typedef struct varve_access {
    varve_component component;
    bool writes;
    bool is_confined; /* to the entities that the system's query matches */
} varve_access;

struct varve_system {
    varve_system_desc desc; /* its names point to the copies below */
    varve_short_name name;
    varve_short_name phase;
    varve_short_name after[VARVE_MAX_SYSTEM_CONSTRAINTS];
    varve_short_name before[VARVE_MAX_SYSTEM_CONSTRAINTS];
    size_t term_count, read_count, write_count, receive_count, send_count, after_count, before_count;
    varve_access
        accesses[VARVE_MAX_TERMS + 2 * VARVE_MAX_SYSTEM_ACCESS]; /* from terms, `writes` and `reads` */
    size_t access_count;

    varve_world *world;
    varve_query *query;
    varve_profile *profile;
    const varve_zone *zone;
    size_t bookmark; /* the index of the world's bookmark that holds its `last_run` */
    size_t rank;     /* its index in the schedule's list, which is in the order added */
    uint32_t build;  /* of the module that added it, or 0 */
    varve_inbox inbox[VARVE_MAX_SYSTEM_EVENTS];

    /* What the world's resources hold for a system that is not local: see progress.h. */
    varve_timer local_timer;
    bool is_locally_off;
    uint64_t frames_without_turn; /* of a local system: how many have ended since it was last asked to run */

    /* Its place in the schedule, which fills these in. */
    varve_phase *in_phase;
    varve_vertex *vertex;
    varve_constraint constraints[2 * VARVE_MAX_SYSTEM_CONSTRAINTS]; /* those of `after`, then of `before` */
    varve_placement placement;

    /* The current turn. */
    varve_context context;                     /* copied into each invocation */
    uint64_t epoch;                            /* the world's, when the turn began */
    varve_scratch *scratch;                    /* per worker */
    varve_type *sent[VARVE_MAX_SYSTEM_EVENTS]; /* referenced, so that unsent events can always be destroyed */
    varve_split split;
};

/* ---- system.c ---- */

/* Checks a desc by itself, and makes its system. */
varve_status varve_system_create(varve_world *world, const varve_system_desc *desc, varve_system **created);
void varve_system_destroy(varve_system *system);

/* Whether one of the first's turns can come before the second's in a frame, by their halves and phases. */
static inline bool varve_system_may_precede(const varve_system *first, const varve_system *second) {
    return first->desc.local != second->desc.local ? second->desc.local
                                                   : first->in_phase->place <= second->in_phase->place;
}

static inline size_t varve_system_constraint_count(const varve_system *system) {
    return system->after_count + system->before_count;
}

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

/* ---- invocation.c ---- */

/* Calls the system's condition, if it has one. `cause` gets the first error reported inside it. */
bool varve_system_condition_holds(varve_system *system, varve_error *cause);

/* Splits this turn's work into invocations, in the system's `split`. */
varve_status varve_system_prepare_invocations(varve_system *system, uint32_t workers);

/* Call this for a turn that has invocations, before they run. Applying the results lets go of the types. */
void varve_system_hold_sent_types(varve_system *system);

/* Runs an exclusive system's one invocation on this thread. */
void varve_system_run_exclusive(varve_system *system);

/* Applies the invocations' commands, events and counters, and returns their verdicts as bits. `cause` gets
 * the first failure. */
uint32_t varve_system_apply_results(varve_system *system, varve_error *cause);

void varve_system_discard_invocations(varve_system *system);

/* For an exclusive system of the library's: makes the world's last error the system's failure, unless it has
 * one, so that the step gives VARVE_ERR_PARTIAL. */
void varve_context_fail(varve_context *context);

#endif
