/* Cutting the order of systems into stages and waves.
 *
 * A system joins the present stage unless it must wait for commands or events of that stage. Its wave is the
 * one after the last with which it conflicts. To find that without trying every system of the stage, each
 * component lists those that write it and those that only read it. */
#ifndef VARVE_CORE_FRAME_PLAN_H
#define VARVE_CORE_FRAME_PLAN_H

#include "core/frame/system.h"

typedef VARVE_VECTOR(varve_system *) varve_system_list;

/* A system's use of a component, in a list from the latest back. Uses are numbered from 1. */
typedef struct varve_use {
    const varve_system *system;
    size_t earlier;
    size_t last_wave; /* among this use and the earlier ones of its stage */
} varve_use;

/* The latest use of each kind. */
typedef struct varve_component_uses {
    size_t read;
    size_t written;
    size_t sent;
} varve_component_uses;

/* Working memory. Zero is empty. */
typedef struct varve_planner {
    VARVE_VECTOR(varve_use) uses;
    VARVE_VECTOR(varve_component_uses) components; /* by id */
    size_t most_uses;                              /* of all the systems that it has reserved for */
} varve_planner;

/* Makes room for a system; false after reporting. Call varve_planner_release for it even then. */
bool varve_planner_reserve(varve_memory *memory, varve_planner *planner, const varve_system *system);
void varve_planner_release(varve_planner *planner, const varve_system *system);
void varve_planner_discard(varve_memory *memory, varve_planner *planner);

/* Gives each system its stage and wave, and fills `plan`, which has room, with them in that order. */
void varve_planner_run(varve_planner *planner, const varve_system_list *order, varve_system_list *plan);

#endif
