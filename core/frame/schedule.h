/* The schedule: a world's phases and systems, the order and plan derived from them, and its workers. None of
 * it is in snapshots, so it survives clear, swap and restore.
 *
 * The order is recomputed whenever a system or phase is added or removed, and a cycle is refused then. The
 * plan is computed on the next step. It cuts the order into stages, between which commands and events are
 * applied, and each stage into waves, in which no two systems conflict. Both depend only on the descs. */
#ifndef VARVE_CORE_FRAME_SCHEDULE_H
#define VARVE_CORE_FRAME_SCHEDULE_H

#include "core/frame/system.h"

typedef struct varve_phase {
    varve_short_name name;
    uint32_t build; /* of the module that added it, or 0 */
} varve_phase;

/* Says that `first` must precede a system of the same phase. Each system has a linked list of these. */
typedef struct varve_constraint {
    varve_system *first;
    size_t next;
} varve_constraint;

typedef VARVE_VECTOR(varve_system *) varve_system_list;

typedef struct varve_schedule {
    varve_attachment attachment;
    varve_world *world;
    VARVE_VECTOR(varve_phase) phases;
    varve_system_list systems; /* by rank */
    varve_map by_name;

    /* Room for these is reserved as a system is added, so ordering and planning need no memory. */
    VARVE_VECTOR(varve_constraint) constraints;
    varve_system_list order;
    varve_system_list plan; /* the order, with each stage sorted by wave */
    bool is_planned;

    /* Empty except while a module loads: see reload.h. */
    varve_system_list drafts;
    varve_system_list former;

    varve_schedule_desc desc; /* with the defaults and the pool's jobs filled in */
    varve_thread_pool *pool;
    varve_scratch *scratch; /* per worker */
    size_t scratch_peak;
    varve_work_list wave;
} varve_schedule;

/* The world's schedule, or NULL if it has none yet. */
varve_schedule *varve_schedule_find(const varve_world *world);

/* Begins a call that changes or steps the schedule, which is made if need be. */
varve_status varve_schedule_begin(varve_world *world, const char *action, varve_schedule **begun);

/* The index of a phase, or the number of phases if there is none of that name. */
size_t varve_schedule_phase(const varve_schedule *schedule, const char *name);

/* The system of this name, or NULL. */
varve_system *varve_schedule_system(const varve_schedule *schedule, const char *name);

/* Refuses a system whose name is taken, or whose phase is unknown. */
varve_status varve_schedule_check_place(varve_schedule *schedule, const varve_system *system, bool is_taken);

/* Makes room for these systems beside the present ones; false after reporting. */
bool varve_schedule_reserve(varve_schedule *schedule, varve_system *const *more, size_t count);

/* Swaps its list of systems with another, for which room was reserved. Call varve_schedule_order next. */
void varve_schedule_exchange_all(varve_schedule *schedule, varve_system_list *systems);

/* Recomputes the order, without allocating. After VARVE_ERR_CYCLE the order is incomplete. */
varve_status varve_schedule_order(varve_schedule *schedule);

/* VARVE_ERR_MISSING if a constraint names no system. */
varve_status varve_schedule_check_names(varve_schedule *schedule);

/* Computes the plan, unless it is up to date. It cannot fail. */
void varve_schedule_plan(varve_schedule *schedule);

#endif
