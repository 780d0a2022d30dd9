/* varve's tasks on binary files in memory. Like the floor, saves go into eight buffers in turn. */
#include "benchmarks/adapters/varve_scene.h"

/* Loaded entities have new generations, in the slots of the old. */
static void verify_loaded(const bench_trial *trial, const bench_scene *scene) {
    for (size_t i = 0; i < trial->entities; i++) {
        scene->handles[i] = varve_entity_at(scene->world, varve_slot(scene->handles[i]));
    }
    scene_verify(trial, scene, 0);
}

void task_save(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    varve_bytes ring[RING_SIZE] = {0};
    while (trial_next_of(trial, RING_SIZE, 2 * RING_SIZE)) {
        trial_start(trial);
        varve_save_memory(scene.world, &ring[trial->pass % RING_SIZE], NULL);
        trial_stop(trial);
    }
    const varve_bytes *last = &ring[trial->pass % RING_SIZE];
    varve_world_clear(scene.world);
    varve_load_memory(scene.world, last->data, last->size, NULL);
    verify_loaded(trial, &scene);
}

void task_load(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    varve_bytes file = {0};
    varve_save_memory(scene.world, &file, NULL);
    while (trial_next(trial)) {
        varve_world_clear(scene.world);
        trial_start(trial);
        varve_load_memory(scene.world, file.data, file.size, NULL);
        trial_stop(trial);
    }
    verify_loaded(trial, &scene);
}
