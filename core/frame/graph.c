/* The plan as a Graphviz graph, from top to bottom: a box for each phase, a row for each wave, and a bar
 * where commands and events take effect. Nodes go by number, so users' names appear only inside labels. */
#include "core/frame/schedule.h"
#include "storage/types/notation.h"

/* Inside a label, where Graphviz also reads & as the start of an HTML entity. */
static void write_name(varve_text *text, const char *name) {
    while (*name) {
        const size_t length = strcspn(name, "&");
        varve_text_escape(text, name, length);
        varve_text_print(text, "%s", name[length] ? "&amp;" : "");
        name += length + (name[length] != 0);
    }
}

static void write_component(varve_text *text, const varve_system *system, varve_component component) {
    const varve_component_desc *desc = varve_describe(system->world, component);
    write_name(text, desc ? desc->name : "(unregistered)");
}

static void write_system(varve_text *text, const varve_system *system) {
    const varve_system_desc *desc = &system->desc;
    varve_text_print(text, "    s%zu [label=\"", system->rank);
    write_name(text, desc->name);
    varve_text_print(text, "%s%s%s\", fillcolor=\"%s\"];\n",
                     desc->exclusive ? "\\n(exclusive)"
                     : desc->each    ? "\\n(by chunk)"
                                     : "",
                     desc->interval > 0 ? "\\n(at intervals)" : "",
                     desc->condition ? "\\n(on condition)" : "", desc->exclusive ? "#f6d5b8" : "#dbe9f6");
}

static void write_phases(varve_text *text, const varve_schedule *schedule) {
    varve_system *const *plan = schedule->plan.items;
    for (size_t at = 0; at < schedule->plan.count; at++) {
        const varve_placement *here = &plan[at]->placement;
        const bool is_last = at + 1 == schedule->plan.count;
        if (at == 0 || plan[at - 1]->placement.phase != here->phase) {
            varve_text_print(text, "  subgraph cluster_%zu {\n    label=\"", here->phase);
            write_name(text, plan[at]->phase);
            varve_text_print(text, "%s%s\";\n", plan[at]->desc.local ? " (local)" : "",
                             varve_schedule_is_fixed(schedule, plan[at]) ? " (fixed step)" : "");
        }
        write_system(text, plan[at]);
        if (is_last || plan[at + 1]->placement.stage != here->stage) {
            varve_text_print(
                text,
                "    bar%zu [label=\"\", style=filled, fillcolor=gray50, color=gray50, height=0.04, "
                "width=1, tooltip=\"commands and events take effect\"];\n",
                here->stage);
        }
        if (is_last || plan[at + 1]->placement.phase != here->phase) {
            varve_text_print(text, "  }\n");
        }
    }
}

/* Why the second waits for the first, if it is in the very next wave. */
static varve_component cause_of_wait(const varve_system *first, const varve_system *second) {
    return first->placement.stage == second->placement.stage &&
                   first->placement.wave + 1 == second->placement.wave
               ? varve_systems_conflict(first, second)
               : (varve_component){0};
}

static void write_pair(varve_text *text, const varve_system *first, const varve_system *second) {
    const varve_component shared = cause_of_wait(first, second);
    if (shared.id) {
        varve_text_print(text, "  s%zu -> s%zu [label=\" ", first->rank, second->rank);
        write_component(text, first, shared);
        varve_text_print(text, "\"];\n");
    }
    if (varve_system_precedes(first, second)) {
        varve_text_print(text, "  s%zu -> s%zu [label=\" before\", style=bold, weight=0];\n", first->rank,
                         second->rank);
    }
    for (size_t i = 0; i < first->send_count; i++) {
        if (varve_components_have(second->desc.receives, second->receive_count, first->desc.sends[i].id)) {
            varve_text_print(
                text, "  s%zu -> s%zu [style=dashed, color=\"#2e7d32\", fontcolor=\"#2e7d32\", %s, label=\" ",
                first->rank, second->rank,
                first->placement.stage < second->placement.stage ? "weight=0" : "constraint=false");
            write_component(text, first, first->desc.sends[i]);
            varve_text_print(text, "\"];\n");
        }
    }
}

static void write_edges(varve_text *text, const varve_system_list *plan) {
    for (size_t at = 0; at < plan->count; at++) {
        const varve_system *system = plan->items[at];
        const size_t stage = system->placement.stage;
        bool is_awaited = false;
        if (stage > 0 && system->placement.wave == 0) {
            varve_text_print(text, "  bar%zu -> s%zu [color=gray60];\n", stage - 1, system->rank);
        }
        for (size_t other = 0; other < plan->count; other++) {
            write_pair(text, system, plan->items[other]);
            is_awaited |= cause_of_wait(system, plan->items[other]).id != 0;
        }
        if (!is_awaited) {
            varve_text_print(text, "  s%zu -> bar%zu [color=gray60, arrowhead=none];\n", system->rank, stage);
        }
    }
}

size_t varve_schedule_graph(varve_world *world, char *buffer, size_t capacity) {
    varve_schedule *schedule = varve_schedule_find(world);
    varve_text text = {buffer, buffer ? capacity : 0, 0};
    varve_text_print(&text,
                     "digraph schedule {\n"
                     "  graph [fontname=Helvetica, labeljust=l, color=gray70, style=rounded, ranksep=0.25];\n"
                     "  node [fontname=Helvetica, fontsize=12, shape=box, style=\"rounded,filled\"];\n"
                     "  edge [fontname=Helvetica, fontsize=10, arrowsize=0.7];\n");
    if (schedule) {
        varve_schedule_plan(schedule);
        write_phases(&text, schedule);
        write_edges(&text, &schedule->plan);
    }
    varve_text_print(&text, "}\n");
    return varve_text_finish(&text);
}
