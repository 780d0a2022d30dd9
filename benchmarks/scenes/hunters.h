/* The scene of `reference-set` and `reference-cleanup`: hunters with a position, each of which refers to one
 * of a tenth as many targets, at random. The scene keeps its own record of who hunts whom, to check against.
 */
#ifndef VARVE_BENCHMARKS_HUNTERS_H
#define VARVE_BENCHMARKS_HUNTERS_H

#include "benchmarks/scenes/sprites.h"

enum {
    HUNTERS_PER_TARGET = 10,
    MOST_HUNTERS = 128 /* of one target */
};

typedef struct Lair {
    float x, y, z;
} Lair;

typedef struct hunt {
    size_t target_count;
    uint32_t *target_of;    /* by hunter */
    uint32_t *hunter_count; /* by target */
} hunt;

static inline hunt hunt_make(const bench_trial *trial) {
    hunt scene = {trial->entities / HUNTERS_PER_TARGET, trial_array(trial, trial->entities, sizeof(uint32_t)),
                  NULL};
    scene.hunter_count = trial_array(trial, scene.target_count, sizeof(uint32_t));
    for (size_t i = 0; i < trial->entities; i++) {
        scene.target_of[i] = (uint32_t)(sprite_random(0, i) % scene.target_count);
        scene.hunter_count[scene.target_of[i]]++;
    }
    return scene;
}

/* ---- reference-set ---- */

static inline size_t hunt_change_count(const bench_trial *trial) {
    return trial->entities / 100;
}

static inline size_t hunt_changed_hunter(const bench_trial *trial, size_t change) {
    return sprite_random(~trial->pass, change) % trial->entities;
}

static inline size_t hunt_new_target(const bench_trial *trial, const hunt *scene, size_t change) {
    return sprite_random(trial->pass, change) % scene->target_count;
}

/* Takes in a pass's changes, and checks how many referrers it listed. */
static inline void hunt_check_listed(const bench_trial *trial, hunt *scene, size_t listed) {
    for (size_t i = 0; i < hunt_change_count(trial); i++) {
        uint32_t *target = &scene->target_of[hunt_changed_hunter(trial, i)];
        scene->hunter_count[*target]--;
        *target = (uint32_t)hunt_new_target(trial, scene, i);
        scene->hunter_count[*target]++;
    }
    for (size_t i = 0; i < hunt_change_count(trial); i++) {
        listed -= scene->hunter_count[hunt_new_target(trial, scene, i)];
    }
    trial_check(trial, listed == 0, "the referrers that were listed are not those of the targets");
}

/* ---- reference-cleanup: a pass kills every hundredth target. They and their hunters are then made again.
 * ---- */

static inline bool hunt_is_killed(const bench_trial *trial, size_t target) {
    return target % 100 == trial->pass % 100;
}

#endif
