/* The order of systems, and its stages and waves.
 *
 * Within a phase, systems are taken in the order added, and each is placed after all that must precede it.
 * This is a depth-first topological sort. Its stack is a linked list through the systems' `waiting` pointers,
 * and reaching a system that is on the stack means a cycle. */
#include "core/frame/schedule.h"

#include "storage/types/notation.h"

#define NO_EDGE SIZE_MAX

/* ---- The order ---- */

/* Either system may be NULL, for a name that is not there yet. */
static varve_status constrain(varve_schedule *schedule, varve_system *first, varve_system *second) {
    if (!first || !second || first->placement.phase < second->placement.phase) {
        return VARVE_OK;
    }
    if (first->placement.phase > second->placement.phase) {
        return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_CYCLE,
                          "system '%s' cannot run before '%s', since phase '%s' comes after '%s'",
                          first->name, second->name, first->phase, second->phase);
    }
    assert(schedule->constraints.count < schedule->constraints.capacity);
    schedule->constraints.items[schedule->constraints.count] =
        (varve_constraint){first, second->placement.first_edge};
    second->placement.first_edge = schedule->constraints.count++;
    return VARVE_OK;
}

static varve_status gather_constraints(varve_schedule *schedule) {
    varve_status status = VARVE_OK;
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_system *system = schedule->systems.items[i];
        for (size_t at = 0; status == VARVE_OK && at < system->after_count; at++) {
            status = constrain(schedule, varve_schedule_system(schedule, system->after[at]), system);
        }
        for (size_t at = 0; status == VARVE_OK && at < system->before_count; at++) {
            status = constrain(schedule, system, varve_schedule_system(schedule, system->before[at]));
        }
    }
    return status;
}

/* Of the systems that must precede this one and have no place yet, the first by rank; or NULL. */
static varve_system *next_unplaced(const varve_schedule *schedule, const varve_system *system) {
    varve_system *next = NULL;
    for (size_t edge = system->placement.first_edge; edge != NO_EDGE;
         edge = schedule->constraints.items[edge].next) {
        varve_system *first = schedule->constraints.items[edge].first;
        if (first->placement.progress != VARVE_PLACED && (!next || first->rank < next->rank)) {
            next = first;
        }
    }
    return next;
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
        varve_system *first = next_unplaced(schedule, system);
        if (!first) {
            system->placement.progress = VARVE_PLACED;
            assert(schedule->order.count < schedule->order.capacity);
            schedule->order.items[schedule->order.count++] = system;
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

varve_status varve_schedule_order(varve_schedule *schedule) {
    schedule->is_planned = false;
    schedule->order.count = schedule->constraints.count = 0;
    for (size_t i = 0; i < schedule->systems.count; i++) {
        varve_system *system = schedule->systems.items[i];
        system->placement =
            (varve_placement){.phase = varve_schedule_phase(schedule, system->phase), .first_edge = NO_EDGE};
    }
    varve_status status = gather_constraints(schedule);
    for (size_t phase = 0; phase < schedule->phases.count; phase++) {
        for (size_t i = 0; status == VARVE_OK && i < schedule->systems.count; i++) {
            varve_system *system = schedule->systems.items[i];
            if (system->placement.phase == phase && system->placement.progress == VARVE_UNSEEN) {
                status = place(schedule, system);
            }
        }
    }
    return status;
}

static varve_status check_named(varve_schedule *schedule, const varve_system *system,
                                const char *const *names, size_t count, const char *relation) {
    for (size_t i = 0; !system->desc.loose_order && i < count; i++) {
        if (!varve_schedule_system(schedule, names[i])) {
            return VARVE_FAIL(varve_world_host(schedule->world), VARVE_ERR_MISSING,
                              "system '%s' runs %s '%s', but there is no such system", system->name, relation,
                              names[i]);
        }
    }
    return VARVE_OK;
}

varve_status varve_schedule_check_names(varve_schedule *schedule) {
    varve_status status = VARVE_OK;
    for (size_t i = 0; status == VARVE_OK && i < schedule->systems.count; i++) {
        const varve_system *system = schedule->systems.items[i];
        status = check_named(schedule, system, system->desc.after, system->after_count, "after");
        status = status == VARVE_OK
                     ? check_named(schedule, system, system->desc.before, system->before_count, "before")
                     : status;
    }
    return status;
}

/* ---- The plan ---- */

/* Whether the earlier system's commands and events must be applied before the later one runs. */
static bool must_apply_first(const varve_system *earlier, const varve_system *later) {
    for (size_t i = 0; i < earlier->send_count; i++) {
        if (varve_components_have(later->desc.receives, later->receive_count, earlier->desc.sends[i].id)) {
            return true;
        }
    }
    return earlier->placement.phase != later->placement.phase || earlier->desc.exclusive ||
           later->desc.exclusive || varve_system_precedes(earlier, later);
}

void varve_schedule_plan(varve_schedule *schedule) {
    if (schedule->is_planned) {
        return;
    }
    assert(schedule->order.count <= schedule->plan.capacity);
    varve_system *const *order = schedule->order.items;
    varve_system **plan = schedule->plan.items;
    for (size_t at = 0, stage = 0, stage_start = 0; at < schedule->order.count; at++) {
        varve_system *system = order[at];
        size_t wave = 0;
        for (size_t earlier = stage_start; earlier < at; earlier++) {
            if (must_apply_first(order[earlier], system)) {
                stage++;
                stage_start = at;
                wave = 0;
                break;
            }
            if (order[earlier]->placement.wave >= wave && varve_systems_conflict(order[earlier], system).id) {
                wave = order[earlier]->placement.wave + 1;
            }
        }
        system->placement.stage = stage;
        system->placement.wave = wave;
        size_t slot = at;
        for (; slot > stage_start && plan[slot - 1]->placement.wave > wave; slot--) {
            plan[slot] = plan[slot - 1];
        }
        plan[slot] = system;
    }
    schedule->plan.count = schedule->order.count;
    schedule->is_planned = true;
}
