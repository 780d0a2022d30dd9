/* A schedule's phases, in running order and by name. Zero is an empty list. */
#ifndef VARVE_CORE_FRAME_PHASES_H
#define VARVE_CORE_FRAME_PHASES_H

#include "core/frame/state.h"

typedef struct varve_phase {
    varve_short_name name;
    size_t place;   /* in the list */
    uint32_t build; /* of the module that added it, or 0 */
    size_t tally;   /* for order.c */
} varve_phase;

typedef struct varve_phases {
    VARVE_VECTOR(varve_phase *) list;
    varve_map by_name;
} varve_phases;

/* The phase of this name, or NULL. */
varve_phase *varve_phases_find(const varve_phases *phases, const char *name);

/* Inserts a phase whose name is checked and new; false after reporting. */
bool varve_phases_insert(varve_memory *memory, varve_phases *phases, size_t place, const char *name,
                         uint32_t build);

/* Removes the phases that a build added. No system is in them. */
void varve_phases_withdraw(varve_memory *memory, varve_phases *phases, uint32_t build);

void varve_phases_discard(varve_memory *memory, varve_phases *phases);

#endif
