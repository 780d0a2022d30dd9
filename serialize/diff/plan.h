/* Applying entries of a diff. They are gathered into a plan with one step per entity, in slot order, and
 * checked against the world as it will be once all of them have been applied.
 *
 * plan.c reads the entries and builds the new values aside. plan_steps.c makes a plan with no diff, for
 * drafts and streaming. plan_tree.c checks and changes the hierarchy. apply.c reserves and commits. A plan's
 * lists are in the world's scratch arena. */
#ifndef VARVE_SERIALIZE_DIFF_PLAN_H
#define VARVE_SERIALIZE_DIFF_PLAN_H

#include "serialize/diff/diff.h"

typedef struct varve_plan_value {
    const varve_diff_entry *entry; /* the first that is about it; NULL in a plan that is not from a diff */
    const varve_type *type;        /* the world's */
    void *staged;                  /* owned by the plan until the commit; NULL for a removal */
    uint32_t event;                /* VARVE_ON_ADD, VARVE_ON_SET or VARVE_ON_REMOVE */
} varve_plan_value;

typedef struct varve_plan_step {
    varve_entity entity;
    const varve_diff_entry *death; /* each is NULL unless it was chosen */
    const varve_diff_entry *move;  /* NULL again once it has been made */
    varve_plan_value *values;      /* by name */
    size_t value_count;
    varve_table *table;           /* the table it moves to; NULL if it stays in its row, or dies */
    struct varve_plan_step *next; /* in the list of deaths, or on a stack */
    bool is_birth;
    bool is_unannounced; /* observers have yet to hear of the entity, so they hear of no change */
} varve_plan_step;

typedef struct varve_plan {
    varve_world *world;
    const varve_diff *diff;
    bool overwrites;
    const varve_type **types; /* the world's for each of the diff's, or NULL until it is needed */
    varve_plan_step *steps;
    size_t step_count, step_capacity;
    varve_plan_value *next_value; /* room for the values of the entries that have yet to be read */
    varve_plan_step resources;    /* with no entity */
    varve_plan_step *deaths;      /* children before parents */
    void (*on_reserved)(struct varve_plan *plan); /* may be NULL; called once nothing can fail */
} varve_plan;

/* Reports "cannot apply <the entry's line>: <cause>". */
VARVE_PRINTF(4)
void varve_plan_report(const varve_plan *plan, const varve_diff_entry *entry, varve_status status,
                       const char *format, ...);

#define VARVE_PLAN_REFUSE(plan, entry, status, ...) \
    (varve_plan_report(plan, entry, status, __VA_ARGS__), (status))

/* Builds the plan from the entries at these ascending indices, or from all if `indices` is NULL. Even after a
 * failure, the plan must then be committed or dropped. */
varve_status varve_plan_read(varve_plan *plan, const size_t *indices, size_t count);

/* Destroys the staged values. */
void varve_plan_drop(const varve_plan *plan);

/* Checks that the planned hierarchy has no orphan and no cycle, and fills in `deaths`. */
varve_status varve_plan_check_tree(varve_plan *plan);

/* Call the first before rows change, and the second after. */
void varve_plan_unlink(const varve_plan *plan);
void varve_plan_link(const varve_plan *plan);

/* Checks, reserves and commits a plan, or else drops it. */
varve_status varve_plan_carry_out(varve_plan *plan);

/* Plans and applies entries. Call it between varve_world_begin and varve_world_end. `indices` is as for
 * varve_plan_read. */
varve_status varve_plan_apply(varve_world *world, const varve_diff *diff, const size_t *indices, size_t count,
                              uint32_t flags);

/* ---- A plan with no diff begins as its world alone. NULL and false come after reporting. ---- */

/* Adds a step with room for this many values, in any order. An entity has at most one step, or a death and
 * then a birth. The pointer is good until the next step is added. */
varve_plan_step *varve_plan_add(varve_plan *plan, varve_entity entity, bool is_birth, size_t value_count);

/* Gives a step a new parent, which may be 0, and the sibling that it follows, or 0 to come first. */
bool varve_plan_move(const varve_plan *plan, varve_plan_step *step, varve_entity parent,
                     varve_entity previous);

bool varve_plan_destroy(varve_plan *plan, varve_entity entity);

/* Puts the steps in order, and carries the plan out. */
varve_status varve_plan_finish(varve_plan *plan);

#endif
