/* The cases that the manual quotes beside a feature: linked instances, and a recording of a game. */
#include "benchmarks/endurance/scale.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

/* ---- Linked instances ---- */

enum {
    PARTS = 10
};

typedef struct linked_scene {
    bench_scene types;
    varve_entity prefab, last_instance;
} linked_scene;

static varve_entity spawn_part(const bench_scene *types, varve_entity parent) {
    const varve_entity part =
        varve_spawn(types->world, (varve_value[]){{types->position, NULL}, {types->health, NULL}}, 2);
    varve_set_parent(types->world, part, parent);
    return part;
}

static linked_scene open_prefab(bench_trial *trial) {
    linked_scene scene = {.types = scene_open(trial, NULL)};
    varve_prefabs_open(scene.types.world, NULL);
    scene.prefab = spawn_part(&scene.types, 0);
    for (int i = 1; i < PARTS; i++) {
        spawn_part(&scene.types, scene.prefab);
    }
    varve_set_prefab_root(scene.types.world, scene.prefab, true);
    return scene;
}

static void instantiate(const bench_trial *trial, linked_scene *scene) {
    for (size_t i = 0; i < trial->entities; i++) {
        scene->last_instance = varve_instantiate_linked(scene->types.world, scene->prefab, 0);
    }
}

static void check_parts(const bench_trial *trial, const linked_scene *scene, size_t parts) {
    trial_check(trial, varve_count(scene->types.world, scene->types.health) == parts * (trial->entities + 1),
                "the count of parts is wrong");
}

static linked_scene open_instances(bench_trial *trial) {
    linked_scene scene = open_prefab(trial);
    instantiate(trial, &scene);
    varve_update_instances(scene.types.world);
    return scene;
}

static void time_update(bench_trial *trial, const linked_scene *scene, size_t parts) {
    trial_start(trial);
    varve_update_instances(scene->types.world);
    trial_stop(trial);
    check_parts(trial, scene, parts);
}

void scale_instantiate(bench_trial *trial) {
    linked_scene scene = open_prefab(trial);
    trial_start(trial);
    instantiate(trial, &scene);
    trial_stop(trial);
    check_parts(trial, &scene, PARTS);
}

void scale_update_idle(bench_trial *trial) {
    const linked_scene scene = open_instances(trial);
    while (trial_next(trial)) {
        time_update(trial, &scene, PARTS);
    }
}

void scale_update_field(bench_trial *trial) {
    const linked_scene scene = open_instances(trial);
    Health *edited = varve_get_mut(scene.types.world, scene.prefab, scene.types.health);
    edited->maximum = 7;
    time_update(trial, &scene, PARTS);
    const Health *passed_on = varve_get(scene.types.world, scene.last_instance, scene.types.health);
    trial_check(trial, passed_on->maximum == 7, "an instance lacks the edit");
}

void scale_update_child(bench_trial *trial) {
    const linked_scene scene = open_instances(trial);
    spawn_part(&scene.types, scene.prefab);
    time_update(trial, &scene, PARTS + 1);
}

/* ---- A recording ---- */

/* A minute of the game, or a third of a second of a smaller one. */
static varve_recording *record_game(bench_trial *trial, varve_world **world) {
    const uint64_t frames = trial->entities < 10000 ? 20 : 3600;
    char path[] = "/tmp/varve-scale-XXXXXX";
    trial_check(trial, close(mkstemp(path)) == 0, "cannot make a file in /tmp");
    varve_recorder *recorder = varve_recorder_create(path, NULL, NULL);
    *world = crowd_play_into(trial, recorder, frames);
    varve_recorder_finish(recorder, NULL);
    varve_recording *recording = varve_recording_open(path, NULL, NULL);
    unlink(path);
    trial_check(trial, varve_recording_inspect(recording).frame_count == frames, "a frame was not recorded");
    return recording;
}

static void weigh_frames(bench_trial *trial, bool keyframes) {
    varve_world *world;
    const varve_recording *recording = record_game(trial, &world);
    for (size_t i = 0, count = varve_recording_inspect(recording).frame_count; i < count; i++) {
        const varve_recorded_frame frame = varve_recording_frame_at(recording, i);
        trial->total += frame.is_keyframe == keyframes ? (double)frame.state_size : 0;
    }
}

void scale_recording_deltas(bench_trial *trial) {
    weigh_frames(trial, false);
}

void scale_recording_keyframes(bench_trial *trial) {
    weigh_frames(trial, true);
}

/* It seeks to the last frame of each keyframe's run, going backwards so that no seek helps the next. */
void scale_recording_seek(bench_trial *trial) {
    varve_world *world;
    varve_recording *recording = record_game(trial, &world);
    double longest = 0;
    bool is_last = true;
    for (size_t i = varve_recording_inspect(recording).frame_count; i-- > 0;) {
        const varve_recorded_frame frame = varve_recording_frame_at(recording, i);
        if (is_last) {
            trial->total = 0;
            trial_start(trial);
            varve_recording_seek(world, recording, frame.number, 0);
            trial_stop(trial);
            longest = fmax(longest, trial->total);
            trial_check(trial, varve_checksum(world, 0) == frame.checksum, "a seek ends in another state");
        }
        is_last = frame.is_keyframe;
    }
    trial->total = longest;
}
