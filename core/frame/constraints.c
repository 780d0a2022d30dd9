#include "core/frame/constraints.h"

#include "core/frame/system.h"
#include "storage/base/name_map.h"

static const char purpose[] = "a system";

_Static_assert(offsetof(varve_vertex, name) == 0, "a map by name reads it there");

/* ---- Vertices ---- */

varve_vertex *varve_constraints_vertex(const varve_constraint_graph *graph, const char *name) {
    return varve_name_map_find(&graph->vertices, name);
}

/* NULL after reporting. */
static varve_vertex *acquire_vertex(varve_memory *memory, varve_constraint_graph *graph, const char *name) {
    varve_vertex *vertex = varve_constraints_vertex(graph, name);
    if (!vertex) {
        if (!varve_map_reserve(memory, &graph->vertices, 1, purpose) ||
            !(vertex = varve_allocate(memory, 1, sizeof *vertex, purpose))) {
            return NULL;
        }
        varve_short_name_assign(vertex->name, name);
        varve_map_insert(&graph->vertices, varve_name_map_key(name), vertex);
    }
    vertex->references++;
    return vertex;
}

static void release_vertex(varve_memory *memory, varve_constraint_graph *graph, varve_vertex *vertex) {
    if (vertex && --vertex->references == 0) {
        assert(!vertex->system && !vertex->edges[VARVE_EARLIER] && !vertex->edges[VARVE_LATER]);
        varve_map_remove(&graph->vertices, varve_name_map_key(vertex->name), vertex);
        varve_release(memory, vertex, 1, sizeof *vertex);
    }
}

/* The end of one of a system's own edges at which the other system lies. */
static size_t named_end(const varve_system *system, size_t edge) {
    return edge < system->after_count ? VARVE_EARLIER : VARVE_LATER;
}

bool varve_constraints_acquire(varve_memory *memory, varve_constraint_graph *graph, varve_system *system) {
    bool acquired = (system->vertex = acquire_vertex(memory, graph, system->name)) != NULL;
    for (size_t i = 0; acquired && i < varve_system_constraint_count(system); i++) {
        const size_t end = named_end(system, i);
        const char *name = end == VARVE_EARLIER ? system->after[i] : system->before[i - system->after_count];
        system->constraints[i].ends[1 - end] = system->vertex;
        acquired = (system->constraints[i].ends[end] = acquire_vertex(memory, graph, name)) != NULL;
    }
    return acquired;
}

void varve_constraints_release(varve_memory *memory, varve_constraint_graph *graph, varve_system *system) {
    assert(!system->vertex || system->vertex->system != system);
    for (size_t i = 0; i < varve_system_constraint_count(system); i++) {
        release_vertex(memory, graph, system->constraints[i].ends[named_end(system, i)]);
    }
    release_vertex(memory, graph, system->vertex);
}

/* ---- Edges ---- */

void varve_constraints_link(varve_system *system) {
    assert(!system->vertex->system);
    system->vertex->system = system;
    for (size_t i = 0; i < varve_system_constraint_count(system); i++) {
        varve_constraint *edge = &system->constraints[i];
        for (size_t way = 0; way < 2; way++) {
            varve_constraint **first = &edge->ends[1 - way]->edges[way];
            edge->links[way].previous = NULL;
            edge->links[way].next = *first;
            if (*first) {
                (*first)->links[way].previous = edge;
            }
            *first = edge;
        }
    }
}

void varve_constraints_unlink(varve_system *system) {
    assert(system->vertex->system == system);
    system->vertex->system = NULL;
    for (size_t i = 0; i < varve_system_constraint_count(system); i++) {
        const varve_constraint *edge = &system->constraints[i];
        for (size_t way = 0; way < 2; way++) {
            varve_constraint *previous = edge->links[way].previous, *next = edge->links[way].next;
            *(previous ? &previous->links[way].next : &edge->ends[1 - way]->edges[way]) = next;
            if (next) {
                next->links[way].previous = previous;
            }
        }
    }
}

/* ---- Checking a new system ---- */

static bool agrees_with_phases(const varve_system *system) {
    for (size_t way = 0; way < 2; way++) {
        for (const varve_constraint *edge = system->vertex->edges[way]; edge; edge = edge->links[way].next) {
            const varve_system *first = edge->ends[VARVE_EARLIER]->system,
                               *second = edge->ends[VARVE_LATER]->system;
            if (first && second && !varve_system_may_precede(first, second)) {
                return false;
            }
        }
    }
    return true;
}

static varve_vertex *reach(varve_vertex *vertex, varve_vertex *from, size_t way, uint64_t number) {
    vertex->search[way].number = number;
    vertex->search[way].from = from;
    vertex->search[way].next = vertex->edges[way];
    return vertex;
}

/* Two depth-first searches, one each way, take turns at following an edge. Either would find a cycle, so the
 * first to finish settles it. A cycle stays within one phase. */
static bool lies_on_cycle(varve_constraint_graph *graph, const varve_system *system) {
    const uint64_t number = ++graph->search_count;
    varve_vertex *at[2] = {reach(system->vertex, NULL, VARVE_EARLIER, number),
                           reach(system->vertex, NULL, VARVE_LATER, number)};
    for (size_t way = 0; at[0] && at[1]; way = 1 - way) {
        const varve_constraint *edge = at[way]->search[way].next;
        if (!edge) {
            at[way] = at[way]->search[way].from;
            continue;
        }
        at[way]->search[way].next = edge->links[way].next;
        varve_vertex *next = edge->ends[way];
        if (next == system->vertex) {
            return true;
        }
        if (next->system && next->system->in_phase == system->in_phase &&
            next->search[way].number != number) {
            at[way] = reach(next, at[way], way, number);
        }
    }
    return false;
}

bool varve_constraints_allow(varve_constraint_graph *graph, const varve_system *system) {
    assert(system->vertex->system == system);
    return agrees_with_phases(system) && !lies_on_cycle(graph, system);
}
