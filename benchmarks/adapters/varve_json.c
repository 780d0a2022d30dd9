/* varve's tasks on JSON, in memory. A load goes into a new world that has the types. */
#include "benchmarks/adapters/varve_scene.h"

#include <varve/json.h>

static void load_and_verify(bench_trial *trial, const varve_bytes *text, bool timed) {
    bench_scene scene = scene_open(trial, NULL);
    varve_file_report report;
    if (timed) {
        trial_start(trial);
    }
    varve_json_load_memory(scene.world, text->data, text->size, &(varve_load_desc){.report = &report});
    if (timed) {
        trial_stop(trial);
    }
    trial_check(trial, report.root_count == trial->entities, "the count of roots is wrong");
    scene.handles = (varve_entity *)report.roots;
    scene_verify(trial, &scene, 1);
    varve_file_report_release(&report);
    varve_world_destroy(scene.world);
}

/* One step gives the positions fractions. */
static varve_world *stepped_world(bench_trial *trial) {
    const bench_scene scene = scene_populate(trial);
    scene_step(scene_movers(&scene));
    return scene.world;
}

void task_save_json(bench_trial *trial) {
    varve_world *world = stepped_world(trial);
    varve_bytes text = {0};
    while (trial_next(trial)) {
        varve_bytes_release(&text);
        trial_start(trial);
        varve_json_save_memory(world, &text, NULL);
        trial_stop(trial);
    }
    load_and_verify(trial, &text, false);
}

void task_load_json(bench_trial *trial) {
    varve_bytes text = {0};
    varve_json_save_memory(stepped_world(trial), &text, NULL);
    while (trial_next(trial)) {
        load_and_verify(trial, &text, true);
    }
}
