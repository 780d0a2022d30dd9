/* varve's tasks on the hunters. */
#include "benchmarks/adapters/varve_scene.h"
#include "benchmarks/scenes/hunters.h"

typedef struct Hunts {
    varve_entity target;
} Hunts;

typedef struct hunting_ground {
    hunt scene;
    varve_world *world;
    varve_component lair, hunts;
    varve_entity *hunters, *targets;
} hunting_ground;

static varve_entity spawn_target(const hunting_ground *ground) {
    return varve_spawn(ground->world, &(varve_value){ground->lair, NULL}, 1);
}

static varve_entity spawn_hunter(const hunting_ground *ground, size_t index) {
    const Hunts hunts = {ground->targets[ground->scene.target_of[index]]};
    return varve_spawn(ground->world, (varve_value[]){{ground->lair, NULL}, {ground->hunts, &hunts}}, 2);
}

static hunting_ground populate(bench_trial *trial) {
    varve_world *world = scene_world(trial, NULL);
    hunting_ground ground = {
        hunt_make(trial),
        world,
        VARVE_COMPONENT(world, Lair, VARVE_FIELD(Lair, x, VARVE_F32), VARVE_FIELD(Lair, y, VARVE_F32),
                        VARVE_FIELD(Lair, z, VARVE_F32)),
        VARVE_COMPONENT(world, Hunts, VARVE_REFERENCE(Hunts, target, VARVE_CLEANUP_DESTROY)),
        scene_handles(trial),
        scene_handles(trial)};
    for (size_t i = 0; i < ground.scene.target_count; i++) {
        ground.targets[i] = spawn_target(&ground);
    }
    for (size_t i = 0; i < trial->entities; i++) {
        ground.hunters[i] = spawn_hunter(&ground, i);
    }
    return ground;
}

void task_reference_set(bench_trial *trial) {
    hunting_ground ground = populate(trial);
    while (trial_next_in_batch(trial, 2, 1)) {
        trial_start(trial);
        for (size_t i = 0; i < hunt_change_count(trial); i++) {
            const Hunts hunts = {ground.targets[hunt_new_target(trial, &ground.scene, i)]};
            varve_set(ground.world, ground.hunters[hunt_changed_hunter(trial, i)], ground.hunts, &hunts);
        }
        size_t listed = 0;
        for (size_t i = 0; i < hunt_change_count(trial); i++) {
            varve_entity referrers[MOST_HUNTERS];
            listed += varve_referrers(ground.world, ground.targets[hunt_new_target(trial, &ground.scene, i)],
                                      ground.hunts, referrers, MOST_HUNTERS);
        }
        varve_mark(ground.world); /* as any frame does, so the index takes its second look at these writes */
        trial_stop(trial);
        hunt_check_listed(trial, &ground.scene, listed);
    }
}

/* The index files the hunters that were made again when the next target dies, so that is timed too. */
void task_reference_cleanup(bench_trial *trial) {
    hunting_ground ground = populate(trial);
    while (trial_next_in_batch(trial, 2, 1)) {
        trial_start(trial);
        for (size_t i = trial->pass % 100; i < ground.scene.target_count; i += 100) {
            varve_destroy(ground.world, ground.targets[i]);
        }
        trial_stop(trial);
        for (size_t i = trial->pass % 100; i < ground.scene.target_count; i += 100) {
            ground.targets[i] = spawn_target(&ground);
        }
        for (size_t i = 0; i < trial->entities; i++) {
            const bool is_killed = hunt_is_killed(trial, ground.scene.target_of[i]);
            trial_check(trial, varve_is_alive(ground.world, ground.hunters[i]) != is_killed,
                        "a hunter's fate is wrong");
            ground.hunters[i] = is_killed ? spawn_hunter(&ground, i) : ground.hunters[i];
        }
    }
}
