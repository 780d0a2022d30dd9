/* varve's tasks through its C++ API, on the scene that the C ones use. */
#include "benchmarks/adapters/varve_scene.h"

#include <varve/varve.hpp>

void task_iterate_cpp(bench_trial *trial) {
    const bench_scene scene = scene_populate(trial);
    const varve::world_ref world(scene.world);
    while (trial_next(trial)) {
        trial_start(trial);
        world.each([](Position &position, const Velocity &velocity) { advance(&position, &velocity); });
        trial_stop(trial);
    }
    scene_verify(trial, &scene, trial->pass);
}
