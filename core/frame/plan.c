#include "core/frame/plan.h"

#include <stdlib.h>

static const char purpose[] = "the schedule";

/* ---- Memory ---- */

bool varve_planner_reserve(varve_memory *memory, varve_planner *planner, const varve_system *system) {
    const size_t type_count = system->world->storage.registry.count;
    planner->most_uses += system->access_count + system->send_count;
    if (!VARVE_RESERVE(memory, &planner->uses, planner->most_uses, purpose) ||
        !VARVE_RESERVE(memory, &planner->components, type_count, purpose)) {
        return false;
    }
    planner->components.count = VARVE_MAX(planner->components.count, type_count);
    return true;
}

void varve_planner_release(varve_planner *planner, const varve_system *system) {
    planner->most_uses -= system->access_count + system->send_count;
}

void varve_planner_discard(varve_memory *memory, varve_planner *planner) {
    VARVE_DISCARD(memory, &planner->uses);
    VARVE_DISCARD(memory, &planner->components);
}

/* ---- Planning ---- */

typedef struct stage {
    varve_planner *planner;
    size_t number;
    size_t uses_before; /* those of earlier stages, which no longer count */
} stage;

static varve_component_uses *uses_of(const stage *now, varve_component component) {
    assert(component.id < now->planner->components.count);
    return &now->planner->components.items[component.id];
}

/* The use of this number if it is in the stage, or else NULL. */
static const varve_use *use_at(const stage *now, size_t number) {
    return number > now->uses_before ? &now->planner->uses.items[number - 1] : NULL;
}

/* Whether the stage's commands and events must be applied before this system runs. `last` is its latest. */
static bool must_end(const stage *now, const varve_system *last, const varve_system *system) {
    bool ends =
        last->placement.phase != system->placement.phase || last->desc.exclusive || system->desc.exclusive;
    for (size_t i = 0; !ends && i < system->receive_count; i++) {
        ends = use_at(now, uses_of(now, system->desc.receives[i])->sent) != NULL;
    }
    for (const varve_constraint *edge = system->vertex->edges[VARVE_EARLIER]; !ends && edge;
         edge = edge->links[VARVE_EARLIER].next) {
        const varve_system *first = edge->ends[VARVE_EARLIER]->system;
        ends = first && first->placement.stage == now->number;
    }
    return ends;
}

/* Raises a wave past that of each system in a list of uses with which this one conflicts. */
static size_t wave_after(const stage *now, size_t latest, const varve_system *system, size_t wave) {
    for (const varve_use *use = use_at(now, latest); use && use->last_wave >= wave;
         use = use_at(now, use->earlier)) {
        if (use->system->placement.wave >= wave && varve_systems_conflict(use->system, system).id) {
            wave = use->system->placement.wave + 1;
        }
    }
    return wave;
}

static size_t choose_wave(const stage *now, const varve_system *system) {
    size_t wave = 0;
    for (size_t i = 0; i < system->access_count; i++) {
        wave = wave_after(now, uses_of(now, system->accesses[i].component)->written, system, wave);
    }
    /* Readers go second: most of them lie before the last writer, and are then not looked at. */
    for (size_t i = 0; i < system->access_count; i++) {
        const varve_access access = system->accesses[i];
        if (access.writes) {
            wave = wave_after(now, uses_of(now, access.component)->read, system, wave);
        }
    }
    return wave;
}

static void add_use(const stage *now, size_t *latest, const varve_system *system) {
    const varve_use *earlier = use_at(now, *latest);
    const size_t last_wave = VARVE_MAX(system->placement.wave, earlier ? earlier->last_wave : 0);
    VARVE_APPEND(&now->planner->uses, (varve_use){system, *latest, last_wave});
    *latest = now->planner->uses.count;
}

static void add_uses(const stage *now, const varve_system *system) {
    for (size_t i = 0; i < system->access_count; i++) {
        const varve_access access = system->accesses[i];
        varve_component_uses *uses = uses_of(now, access.component);
        add_use(now, access.writes ? &uses->written : &uses->read, system);
    }
    for (size_t i = 0; i < system->send_count; i++) {
        add_use(now, &uses_of(now, system->desc.sends[i])->sent, system);
    }
}

static int compare_sizes(size_t left, size_t right) {
    return (left > right) - (left < right);
}

static int compare_turns(const void *left, const void *right) {
    const varve_placement *a = &(*(varve_system *const *)left)->placement;
    const varve_placement *b = &(*(varve_system *const *)right)->placement;
    if (a->stage != b->stage) {
        return compare_sizes(a->stage, b->stage);
    }
    return a->wave != b->wave ? compare_sizes(a->wave, b->wave) : compare_sizes(a->place, b->place);
}

void varve_planner_run(varve_planner *planner, const varve_system_list *order, varve_system_list *plan) {
    plan->count = planner->uses.count = 0;
    if (order->count == 0) {
        return;
    }
    memset(planner->components.items, 0, planner->components.count * sizeof *planner->components.items);
    stage now = {.planner = planner};
    for (size_t at = 0; at < order->count; at++) {
        varve_system *system = order->items[at];
        if (at > 0 && must_end(&now, order->items[at - 1], system)) {
            now.number++;
            now.uses_before = planner->uses.count;
        }
        system->placement.stage = now.number;
        system->placement.wave = choose_wave(&now, system);
        add_uses(&now, system);
        VARVE_APPEND(plan, system);
    }
    qsort(plan->items, plan->count, sizeof *plan->items, compare_turns);
}
