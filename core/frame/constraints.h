/* The graph of the systems' `before` and `after`.
 *
 * A vertex is a name, so a constraint may name a system that has not been added yet. A system holds its own
 * vertex and those that it names from when it is made, and owns the edges that it declares. They are in the
 * graph only while the system is in the schedule. So putting a system in or taking it out allocates nothing,
 * and takes no time for the other systems. */
#ifndef VARVE_CORE_FRAME_CONSTRAINTS_H
#define VARVE_CORE_FRAME_CONSTRAINTS_H

#include "core/frame/state.h"

typedef struct varve_system varve_system;
typedef struct varve_constraint varve_constraint;

/* The two ends of an edge, and the two directions in which to follow it. */
enum {
    VARVE_EARLIER,
    VARVE_LATER
};

typedef struct varve_vertex {
    varve_short_name name;
    varve_system *system; /* that has this name in the schedule, or NULL */
    bool is_drafted;      /* a module that is loading has a system of this name */
    size_t references;
    varve_constraint *edges[2]; /* lists of those that lead to earlier vertices, and to later ones */
    /* For the search for a cycle, in each direction. */
    struct {
        uint64_t number; /* of the last search that reached it */
        struct varve_vertex *from;
        const varve_constraint *next;
    } search[2];
} varve_vertex;

struct varve_constraint {
    varve_vertex *ends[2];
    struct {
        varve_constraint *previous;
        varve_constraint *next;
    } links[2];                     /* in the list that leads to that end */
    varve_constraint *next_by_rank; /* for order.c */
};

typedef struct varve_constraint_graph {
    varve_map vertices; /* by the name's hash */
    uint64_t search_count;
} varve_constraint_graph;

/* The vertex of this name, or NULL. */
varve_vertex *varve_constraints_vertex(const varve_constraint_graph *graph, const char *name);

/* Gives a new system its vertices; false after reporting. Release them even then. */
bool varve_constraints_acquire(varve_memory *memory, varve_constraint_graph *graph, varve_system *system);
void varve_constraints_release(varve_memory *memory, varve_constraint_graph *graph, varve_system *system);

/* These two put a system and its edges into the graph, and take them out. */
void varve_constraints_link(varve_system *system);
void varve_constraints_unlink(varve_system *system);

/* Whether a system that has just been linked agrees with the order of phases, and lies on no cycle. The graph
 * had no such fault before. It takes time for the systems that must precede this one or for those that must
 * follow it, whichever are fewer. */
bool varve_constraints_allow(varve_constraint_graph *graph, const varve_system *system);

#endif
