/* varve's loops over a sparse or toggled term, in batches or in the ordinary way. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/joins.h"

static void step_in_batches(const varve_query *movers) {
    varve_batch batch;
    void *positions[VARVE_MAX_BATCH];
    const void *velocities[VARVE_MAX_BATCH];
    for (varve_iter it = varve_query_iter(movers); varve_next_batch(&it, &batch);) {
        varve_batch_write(&batch, 0, sizeof(Position), positions);
        varve_batch_read(&batch, 1, sizeof(Velocity), velocities);
        for (size_t i = 0; i < batch.count; i++) {
            advance_all(positions[i], velocities[i], 1);
        }
    }
}

static void iterate_with(bench_trial *trial, uint32_t flags, void (*step)(const varve_query *movers)) {
    const bool is_sparse = flags & VARVE_SPARSE;
    bench_scene scene = scene_open(trial, scene_handles(trial));
    scene.velocity = varve_register(
        scene.world,
        &(varve_component_desc){.name = "Drift", .size = sizeof(Velocity), .align = 4, .flags = flags});
    for (size_t i = 0; i < trial->entities; i++) {
        const Position position = position_of(i);
        const Velocity velocity = velocity_of(i);
        const varve_value values[] = {{scene.position, &position}, {scene.velocity, &velocity}};
        scene.handles[i] = varve_spawn(scene.world, values, is_sparse && !is_singled_out(i) ? 1 : 2);
        if (!is_sparse && is_singled_out(i)) {
            varve_toggle(scene.world, scene.handles[i], scene.velocity, false);
        }
    }
    const varve_query *movers = scene_movers(&scene);
    while (trial_next(trial)) {
        trial_start(trial);
        step(movers);
        trial_stop(trial);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        joins_check(trial, i, varve_get(scene.world, scene.handles[i], scene.position),
                    is_singled_out(i) == is_sparse);
    }
}

void task_iterate_sparse(bench_trial *trial) {
    iterate_with(trial, VARVE_SPARSE, step_in_batches);
}

void task_iterate_toggled(bench_trial *trial) {
    iterate_with(trial, VARVE_TOGGLE, step_in_batches);
}

void task_iterate_sparse_runs(bench_trial *trial) {
    iterate_with(trial, VARVE_SPARSE, scene_step);
}

void task_iterate_toggled_runs(bench_trial *trial) {
    iterate_with(trial, VARVE_TOGGLE, scene_step);
}
