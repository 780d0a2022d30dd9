/* The schedule: a world's phases and systems, the order and plan derived from them, and its workers. None of
 * it is in snapshots, so it survives clear, swap and restore.
 *
 * A system that would make a cycle is refused as it is added. The order is computed only when it is needed,
 * and the plan on the next step, so adding or removing a system takes no time for the others. The plan cuts
 * the order into stages, between which commands and events are applied, and each stage into waves, in which
 * no two systems conflict. Both depend only on the descs. Local systems come after all others, so they
 * change neither for the simulation. */
#ifndef VARVE_CORE_FRAME_SCHEDULE_H
#define VARVE_CORE_FRAME_SCHEDULE_H

#include "core/frame/pace.h"
#include "core/frame/plan.h"

typedef struct varve_schedule {
    varve_attachment attachment;
    varve_world *world;
    varve_phases phases;
    const varve_phase *first_fixed, *last_fixed; /* those that a fixed step repeats */
    varve_component timers, off_list;            /* the types of those resources, when last seen */
    size_t type_count;                           /* of the world, at that time */
    varve_system_list systems; /* by rank; a system that is removed leaves a NULL until the gaps are closed */
    size_t gap_count;
    varve_constraint_graph graph;

    /* Room for these is reserved as a system is added, so ordering and planning need no memory. */
    varve_system_list order;
    varve_system_list plan; /* the order, with each stage sorted by wave */
    varve_planner planner;
    varve_atomic is_ordered;
    varve_atomic order_lock; /* any thread may be the first to ask for the order */
    bool is_planned;

    /* Empty except while a module loads: see reload.h. */
    varve_system_list drafts;
    varve_system_list former;

    varve_schedule_desc desc; /* with the defaults and the pool's jobs filled in */
    varve_thread_pool *pool;
    varve_scratch *scratch; /* per worker */
    size_t scratch_peak;
    varve_work_list wave;

    varve_clock local_clock;
    varve_pace pace;
    float local_blend;      /* of the latest local step */
    bool awaits_local_half; /* the simulation has stepped since then */
} varve_schedule;

/* The world's schedule, or NULL if it has none yet. */
varve_schedule *varve_schedule_find(const varve_world *world);

/* Begins a call that changes or steps the schedule, which is made if need be. */
varve_status varve_schedule_begin(varve_world *world, const char *action, varve_schedule **begun);

/* Whether the system's phase repeats under a fixed step. */
static inline bool varve_schedule_is_fixed(const varve_schedule *schedule, const varve_system *system) {
    const size_t place = system->in_phase->place;
    return schedule->desc.fixed_step > 0 && place >= schedule->first_fixed->place &&
           place <= schedule->last_fixed->place;
}

/* The system of this name, or NULL. */
static inline varve_system *varve_schedule_system(const varve_schedule *schedule, const char *name) {
    const varve_vertex *vertex = varve_constraints_vertex(&schedule->graph, name);
    return vertex ? vertex->system : NULL;
}

/* Makes a system for this schedule, which it is not in yet. It refuses an unknown phase, and whatever `check`
 * refuses of the name. That is called with `argument` once the desc has passed. */
typedef varve_status varve_name_check(varve_schedule *schedule, const char *name, const void *argument);
varve_status varve_schedule_make_system(varve_schedule *schedule, const varve_system_desc *desc,
                                        varve_name_check *check, const void *argument, varve_system **made);

/* Destroys a system that is not in the schedule, or no longer. */
void varve_schedule_destroy_system(varve_schedule *schedule, varve_system *system);

/* Reports that a system's name is taken, and returns VARVE_ERR_EXISTS. */
varve_status varve_schedule_refuse_name(varve_schedule *schedule, const char *name);

/* Makes room for this many systems beside the present ones; false after reporting. */
bool varve_schedule_reserve(varve_schedule *schedule, size_t more);

/* Takes the NULLs out of the list of systems, and returns it. */
const varve_system_list *varve_schedule_close_gaps(varve_schedule *schedule);

/* Swaps its list of systems with another, for which room was reserved. Neither has gaps. Call
 * varve_schedule_order next, unless the other list has passed it before. */
void varve_schedule_exchange_all(varve_schedule *schedule, varve_system_list *systems);

/* Call this when the systems or the phases have changed. */
static inline void varve_schedule_forget_order(varve_schedule *schedule) {
    varve_atomic_store(&schedule->is_ordered, false);
    schedule->is_planned = false;
}

/* Computes the order, unless it is up to date, without allocating. VARVE_ERR_CYCLE if there is none. */
varve_status varve_schedule_order(varve_schedule *schedule);

/* VARVE_ERR_MISSING if a constraint names no system. The list of systems has no gaps. */
varve_status varve_schedule_check_names(varve_schedule *schedule);

/* Computes the order and the plan, unless they are up to date. It cannot fail. */
void varve_schedule_plan(varve_schedule *schedule);

#endif
