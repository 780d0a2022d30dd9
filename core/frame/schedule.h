/* The schedule: a world's phases and systems, the order and the plan that follow from them, and its workers.
 * None of it is in snapshots, so it stays as the world's contents come and go.
 *
 * The order is made anew whenever a system or phase comes or goes, which is when a cycle is refused. The plan
 * is made on the next step. It cuts the order into stages, between which commands and events take effect, and
 * each stage into waves, in which no two systems conflict. Both follow from the descs alone. */
#ifndef VARVE_CORE_FRAME_SCHEDULE_H
#define VARVE_CORE_FRAME_SCHEDULE_H

#include "core/frame/system.h"

typedef struct varve_phase {
    varve_label name;
    uint32_t build; /* of the module that added it, or 0 */
} varve_phase;

/* A constraint within one phase, in the list of those that lead to one system. */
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

    /* Empty but while a module loads: see reload.h. */
    varve_system_list drafts;
    varve_system_list former;

    varve_schedule_desc desc; /* with the defaults and the pool's jobs filled in */
    varve_thread_pool *pool;
    varve_scratch *scratch; /* per worker */
    size_t scratch_peak;
    varve_work_list wave;
} varve_schedule;

/* The world's, or NULL. */
varve_schedule *varve_schedule_find(const varve_world *world);

/* Begins a call that changes or steps the schedule, which is made if need be. */
varve_status varve_schedule_begin(varve_world *world, const char *action, varve_schedule **begun);

/* The place of a phase, or their count. */
size_t varve_schedule_phase(const varve_schedule *schedule, const char *name);

/* The system of this name, or NULL. */
varve_system *varve_schedule_system(const varve_schedule *schedule, const char *name);

/* Refuses a system whose name is taken, or whose phase is unknown. */
varve_status varve_schedule_check_place(varve_schedule *schedule, const varve_system *system, bool is_taken);

/* Makes room for these systems beside the present ones; false after reporting. */
bool varve_schedule_reserve(varve_schedule *schedule, varve_system *const *more, size_t count);

/* Exchanges its list of systems for another, for which there is room. The order is then to be made. */
void varve_schedule_exchange_all(varve_schedule *schedule, varve_system_list *systems);

/* Makes the order. After VARVE_ERR_CYCLE there is none. */
varve_status varve_schedule_order(varve_schedule *schedule);

/* VARVE_ERR_MISSING if a constraint names no system. */
varve_status varve_schedule_check_names(varve_schedule *schedule);

/* Makes the plan, unless it stands. */
void varve_schedule_plan(varve_schedule *schedule);

#endif
