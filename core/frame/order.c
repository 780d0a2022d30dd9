/* The order of systems.
 *
 * Within a phase, systems are taken in the order added, and each is placed after all that must precede it.
 * This is a depth-first topological sort. Its stack is a linked list through the systems' `waiting` pointers,
 * and reaching a system that is on the stack means a cycle. */
#include "core/frame/schedule.h"

#include "storage/types/notation.h"

static varve_status check_phases(varve_schedule *schedule, const varve_system *system) {
    for (size_t i = 0; i < varve_system_constraint_count(system); i++) {
        const varve_system *first = system->constraints[i].ends[VARVE_EARLIER]->system;
        const varve_system *second = system->constraints[i].ends[VARVE_LATER]->system;
        if (first && second && first->desc.local && !second->desc.local) {
            return VARVE_FAIL(
                varve_world_host(schedule->world), VARVE_ERR_CYCLE,
                "system '%s' cannot run before '%s', since local systems run after the simulation's",
                first->name, second->name);
        }
        if (first && second && !varve_system_may_precede(first, second)) {
            return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_CYCLE,
                              "system '%s' cannot run before '%s', since phase '%s' comes after '%s'",
                              first->name, second->name, first->phase, second->phase);
        }
    }
    return VARVE_OK;
}

/* Gives each system its edges to those of its phase that must precede it, by their rank. */
static void list_pending(const varve_system_list *systems) {
    for (size_t rank = systems->count; rank-- > 0;) {
        const varve_system *first = systems->items[rank];
        for (varve_constraint *edge = first->vertex->edges[VARVE_LATER]; edge;
             edge = edge->links[VARVE_LATER].next) {
            varve_system *second = edge->ends[VARVE_LATER]->system;
            if (second && second->placement.phase == first->placement.phase) {
                edge->next_by_rank = second->placement.pending;
                second->placement.pending = edge;
            }
        }
    }
}

/* Of the systems that must precede this one and have no place yet, the first by rank; or NULL. */
static varve_system *next_unplaced(varve_system *system) {
    for (varve_constraint **edge = &system->placement.pending; *edge; *edge = (*edge)->next_by_rank) {
        varve_system *first = (*edge)->ends[VARVE_EARLIER]->system;
        if (first->placement.progress != VARVE_PLACED) {
            return first;
        }
    }
    return NULL;
}

/* `first` must precede `second`, and is also further down the stack from it. */
static varve_status refuse_cycle(varve_schedule *schedule, const varve_system *first,
                                 const varve_system *second) {
    char names[sizeof(varve_error)];
    varve_text text = {names, sizeof names, 0};
    for (; second != first; second = second->placement.waiting) {
        varve_text_print(&text, " before '%s'", second->name);
    }
    varve_text_finish(&text);
    return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_CYCLE,
                      "the systems' constraints form a cycle: '%s'%s before '%s'", first->name, names,
                      first->name);
}

static varve_status place(varve_schedule *schedule, varve_system *system) {
    while (system) {
        system->placement.progress = VARVE_REACHED;
        varve_system *first = next_unplaced(system);
        if (!first) {
            system->placement.progress = VARVE_PLACED;
            system->placement.place = schedule->order.count;
            VARVE_APPEND(&schedule->order, system);
            system = system->placement.waiting;
        } else if (first->placement.progress == VARVE_REACHED) {
            return refuse_cycle(schedule, first, system);
        } else {
            first->placement.waiting = system;
            system = first;
        }
    }
    return VARVE_OK;
}

/* A counting sort, which keeps the systems of a phase in the order added. */
static void sort_by_phase(const varve_schedule *schedule, varve_system **sorted) {
    const varve_system_list *systems = &schedule->systems;
    varve_phase *const *phases = schedule->phases.list.items;
    for (size_t i = 0; i < schedule->phases.list.count; i++) {
        phases[i]->tally = 0;
    }
    for (size_t i = 0; i < systems->count; i++) {
        systems->items[i]->in_phase->tally++;
    }
    for (size_t i = 1; i < schedule->phases.list.count; i++) {
        phases[i]->tally += phases[i - 1]->tally;
    }
    for (size_t i = systems->count; i-- > 0;) {
        sorted[--systems->items[i]->in_phase->tally] = systems->items[i];
    }
}

static varve_status compute_order(varve_schedule *schedule) {
    const varve_system_list *systems = varve_schedule_close_gaps(schedule);
    assert(!schedule->is_planned && systems->count <= schedule->plan.capacity);
    varve_status status = VARVE_OK;
    schedule->order.count = 0;
    for (size_t i = 0; i < systems->count; i++) {
        if ((status = check_phases(schedule, systems->items[i])) != VARVE_OK) {
            return status;
        }
        const size_t offset = systems->items[i]->desc.local ? schedule->phases.list.count : 0;
        systems->items[i]->placement =
            (varve_placement){.phase = offset + systems->items[i]->in_phase->place};
    }
    list_pending(systems);
    varve_system **sorted = schedule->plan.items; /* the plan is out of date, so its room is free */
    sort_by_phase(schedule, sorted);
    for (int is_local = 0; is_local < 2; is_local++) {
        for (size_t i = 0; status == VARVE_OK && i < systems->count; i++) {
            if (sorted[i]->desc.local == is_local && sorted[i]->placement.progress == VARVE_UNSEEN) {
                status = place(schedule, sorted[i]);
            }
        }
    }
    return status;
}

varve_status varve_schedule_order(varve_schedule *schedule) {
    while (!varve_atomic_load(&schedule->is_ordered)) {
        if (!varve_atomic_exchange(&schedule->order_lock, 1)) {
            const varve_status status =
                varve_atomic_load(&schedule->is_ordered) ? VARVE_OK : compute_order(schedule);
            varve_atomic_store(&schedule->is_ordered, status == VARVE_OK);
            varve_atomic_store(&schedule->order_lock, 0);
            return status;
        }
    }
    return VARVE_OK;
}

void varve_schedule_plan(varve_schedule *schedule) {
    if (!schedule->is_planned && varve_schedule_order(schedule) == VARVE_OK) {
        varve_planner_run(&schedule->planner, &schedule->order, &schedule->plan);
        schedule->is_planned = true;
    }
    assert(schedule->is_planned);
}

varve_status varve_schedule_check_names(varve_schedule *schedule) {
    assert(schedule->gap_count == 0);
    for (size_t rank = 0; rank < schedule->systems.count; rank++) {
        const varve_system *system = schedule->systems.items[rank];
        for (size_t i = 0; !system->desc.loose_order && i < varve_system_constraint_count(system); i++) {
            const bool is_after = i < system->after_count;
            const varve_vertex *named = system->constraints[i].ends[is_after ? VARVE_EARLIER : VARVE_LATER];
            if (!named->system) {
                return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_MISSING,
                                  "system '%s' runs %s '%s', but there is no such system", system->name,
                                  is_after ? "after" : "before", named->name);
            }
        }
    }
    return VARVE_OK;
}
