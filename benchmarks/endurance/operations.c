/* Operations on a world of either axis. Each times its work alone, and then checks the result. */
#include "benchmarks/endurance/scale.h"
#include "benchmarks/scenes/tree.h"

#include <varve/net.h>

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void check_empty(const bench_trial *trial, const bench_scene *scene) {
    trial_check(trial,
                varve_entity_count(scene->world) == 0 && varve_query_count(scene_movers(scene)) == 0 &&
                    !varve_is_alive(scene->world, scene->handles[trial->entities - 1]),
                "an entity is left");
}

/* ---- Entities ---- */

void scale_create(bench_trial *trial) {
    const scale_scene scene = scale_open(trial);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        scale_spawn(trial, &scene, i);
    }
    trial_stop(trial);
    scale_verify(trial, &scene, 0);
}

void scale_create_bulk(bench_trial *trial) {
    const bench_scene scene = scale_open(trial).movers;
    const varve_column columns[] = {{scene.position, movers_positions(trial), sizeof(Position)},
                                    {scene.velocity, movers_velocities(trial), sizeof(Velocity)}};
    trial_start(trial);
    varve_spawn_many(scene.world, columns, 2, trial->entities, scene.handles);
    trial_stop(trial);
    scene_verify(trial, &scene, 0);
}

void scale_iterate(bench_trial *trial) {
    const scale_scene scene = scale_populate(trial);
    const varve_query *movers = scene_movers(&scene.movers);
    while (trial_next(trial)) {
        trial_start(trial);
        scene_step(movers);
        trial_stop(trial);
    }
    scale_verify(trial, &scene, trial->pass);
}

static const varve_entity *order_of(const bench_trial *trial, const bench_scene *scene) {
    return trial->workload->shuffled ? scene_shuffled(trial, scene) : scene->handles;
}

void scale_get(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const varve_entity *order = order_of(trial, &scene);
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            sum += (int64_t)((const Position *)varve_get(scene.world, order[i], scene.position))->x;
        }
        trial_stop(trial);
    }
    movers_check_sum(trial, sum);
}

void scale_add_remove(bench_trial *trial) {
    const scale_scene scene = scale_populate(trial);
    const bench_scene *movers = &scene.movers;
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_add(movers->world, movers->handles[i], movers->health, &(Health){1, 2});
        }
        trial_stop(trial);
        trial_check(trial, varve_count(movers->world, movers->health) == trial->entities, "an add was lost");
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_remove(movers->world, movers->handles[i], movers->health);
        }
        trial_stop(trial);
    }
    trial_check(trial, varve_count(movers->world, movers->health) == 0, "a remove was lost");
    scale_verify(trial, &scene, 0);
}

void scale_destroy(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const varve_entity *order = order_of(trial, &scene);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        varve_destroy(scene.world, order[i]);
    }
    trial_stop(trial);
    check_empty(trial, &scene);
}

/* ---- Hierarchy ---- */

static void link_tree(const bench_trial *trial, const bench_scene *scene) {
    for (size_t i = 1; i < trial->entities; i++) {
        varve_set_parent(scene->world, scene->handles[i], scene->handles[tree_parent(i)]);
    }
}

static void walk_tree(const bench_trial *trial, const bench_scene *scene) {
    size_t count = 0;
    for (varve_walk walk = varve_walk_from(scene->world, scene->handles[0]); varve_walk_next(&walk);) {
        count++;
    }
    trial_check(trial, count == trial->entities, "the tree lacks an entity");
}

void scale_link(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    trial_start(trial);
    link_tree(trial, &scene);
    trial_stop(trial);
    walk_tree(trial, &scene);
}

void scale_walk(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    link_tree(trial, &scene);
    while (trial_next(trial)) {
        trial_start(trial);
        walk_tree(trial, &scene);
        trial_stop(trial);
    }
}

void scale_destroy_tree(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    link_tree(trial, &scene);
    trial_start(trial);
    varve_destroy(scene.world, scene.handles[0]);
    trial_stop(trial);
    check_empty(trial, &scene);
}

/* ---- References ---- */

typedef struct Target {
    varve_entity entity;
} Target;

varve_component scale_register_reference(varve_world *world) {
    return VARVE_COMPONENT(world, Target, VARVE_REFERENCE(Target, entity, VARVE_CLEANUP_REMOVE));
}

/* The first lookup builds the index. */
void scale_refer(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const varve_component target = scale_register_reference(scene.world);
    trial_start(trial);
    for (size_t i = 1; i < trial->entities; i++) {
        varve_link(scene.world, scene.handles[i], target, scene.handles[tree_parent(i)], NULL);
    }
    const size_t found = varve_referrers(scene.world, scene.handles[0], target, NULL, 0);
    trial_stop(trial);
    trial_check(trial, found == 4, "the root has the wrong referrers");
}

/* ---- Snapshots, checksums and diffs ---- */

/* The distance between the entities that the workload's change writes, or 0 for none. */
static size_t change_stride(const bench_trial *trial) {
    const bench_change change = trial->workload->change;
    return change == CHANGE_NOTHING ? 0 : change == CHANGE_SCATTER ? trial->entities / FEW : 1;
}

/* Writes z, and returns in how many entities. */
static size_t change(const bench_trial *trial, const bench_scene *scene, uint32_t z) {
    const size_t stride = change_stride(trial);
    const size_t count = stride > 1 ? FEW : stride * trial->entities;
    for (size_t i = 0; i < count; i++) {
        ((Position *)varve_get_mut(scene->world, scene->handles[i * stride], scene->position))->z = (float)z;
    }
    return count;
}

void scale_snapshot(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const uint32_t flags = trial->workload->change == CHANGE_UNSHARED ? VARVE_SNAPSHOT_FULL : 0;
    varve_snapshot *last = varve_snapshot_take(scene.world, 0);
    while (trial_next(trial)) {
        const size_t written = change(trial, &scene, trial->pass);
        trial_start(trial);
        varve_snapshot *next = varve_snapshot_take(scene.world, flags);
        varve_snapshot_destroy(last);
        trial_stop(trial);
        last = next;
        const Position *saved = varve_snapshot_get(last, scene.handles[0], "Position");
        trial_check(trial, saved && saved->z == (float)(written ? trial->pass : 0), "a saved value is wrong");
        trial_check(trial, (varve_snapshot_measure(last).copied_bytes > 0) == (written > 0),
                    "a snapshot copied the wrong amount");
    }
}

void scale_restore(bench_trial *trial) {
    const scale_scene scene = scale_populate(trial);
    const varve_snapshot *snapshot = varve_snapshot_take(scene.movers.world, 0);
    while (trial_next(trial)) {
        change(trial, &scene.movers, trial->pass);
        trial_start(trial);
        varve_snapshot_restore(scene.movers.world, snapshot, 0);
        trial_stop(trial);
    }
    scale_verify(trial, &scene, 0);
}

void scale_checksum(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const uint64_t first = varve_checksum(scene.world, 0);
    while (trial_next(trial)) {
        change(trial, &scene, trial->pass);
        trial_start(trial);
        const uint64_t checksum = varve_checksum(scene.world, 0);
        trial_stop(trial);
        trial_check(trial, checksum != first, "the checksum missed a change");
    }
    change(trial, &scene, 0);
    trial_check(trial, varve_checksum(scene.world, 0) == first, "the same world has another checksum");
}

void scale_diff(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    const varve_snapshot *before = varve_snapshot_take(scene.world, 0);
    const size_t written = change(trial, &scene, 1);
    while (trial_next(trial)) {
        trial_start(trial);
        varve_diff *diff = varve_diff_to_world(before, scene.world, 0);
        trial_stop(trial);
        trial_check(trial, varve_diff_count(diff) == written, "the diff has the wrong entries");
        varve_diff_destroy(diff);
    }
}

/* One entity in sixteen has a name. A few are renamed, and the first lookup after the restore is timed. */
void scale_find_name(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    for (size_t i = 0; i < trial->entities; i += 16) {
        char name[32];
        snprintf(name, sizeof name, "mover %zu", i);
        varve_set_name(scene.world, scene.handles[i], name);
    }
    const varve_snapshot *snapshot = varve_snapshot_take(scene.world, 0);
    while (trial_next_of(trial, 1, 8)) {
        for (size_t i = 0; i < FEW; i++) {
            varve_set_name(scene.world, scene.handles[i * 16], "renamed");
        }
        trial_check(trial, varve_find(scene.world, "mover 16") == 0, "an old name was found");
        varve_snapshot_restore(scene.world, snapshot, 0);
        trial_start(trial);
        const varve_entity found = varve_find(scene.world, "mover 16");
        trial_stop(trial);
        trial_check(trial, found == scene.handles[16], "a restored name was not found");
    }
}

/* ---- Files ---- */

static void load(const scale_scene *scene, const varve_bytes *file) {
    varve_load_memory(scene->movers.world, file->data, file->size,
                      &(varve_load_desc){.flags = VARVE_LOAD_REPLACE});
}

static const varve_save_desc with_handles = {.flags = VARVE_SAVE_HANDLES};

void scale_save(bench_trial *trial) {
    const scale_scene scene = scale_populate(trial);
    varve_bytes file = {0};
    while (trial_next(trial)) {
        trial_start(trial);
        varve_save_memory(scene.movers.world, &file, &with_handles);
        trial_stop(trial);
    }
    varve_world_clear(scene.movers.world);
    load(&scene, &file);
    scale_verify(trial, &scene, 0);
}

void scale_load(bench_trial *trial) {
    const scale_scene scene = scale_populate(trial);
    varve_bytes file = {0};
    varve_save_memory(scene.movers.world, &file, &with_handles);
    while (trial_next(trial)) {
        varve_world_clear(scene.movers.world);
        trial_start(trial);
        load(&scene, &file);
        trial_stop(trial);
    }
    scale_verify(trial, &scene, 0);
}

/* Only deltas are timed: the first frame is the keyframe. */
void scale_record(bench_trial *trial) {
    const bench_scene scene = scale_populate(trial).movers;
    char path[] = "/tmp/varve-scale-XXXXXX";
    trial_check(trial, close(mkstemp(path)) == 0, "cannot make a file in /tmp");
    varve_recorder *recorder = varve_recorder_create(path, &(varve_recorder_desc){.synchronous = true}, NULL);
    while (trial_next_of(trial, 2, FEW)) {
        change(trial, &scene, trial->pass);
        trial_start(trial);
        varve_snapshot *snapshot = varve_snapshot_take(scene.world, 0);
        varve_recorder_add(recorder, trial->pass, snapshot, NULL, 0, NULL);
        varve_snapshot_destroy(snapshot);
        trial_stop(trial);
    }
    varve_recorder_finish(recorder, NULL);
    const varve_recording *recording = varve_recording_open(path, NULL, NULL);
    unlink(path);
    trial_check(trial,
                varve_recording_frame_at(recording, trial->pass - 1).checksum ==
                    varve_checksum(scene.world, 0),
                "the recording ends in another state");
}

/* ---- Whole worlds ---- */

void scale_clear(bench_trial *trial) {
    const bench_scene scene = scale_populate_and_read(trial).movers;
    trial_start(trial);
    varve_world_clear(scene.world);
    trial_stop(trial);
    check_empty(trial, &scene);
}

/* The first half of the entities has died, so chunks move and tables go. */
void scale_compact(bench_trial *trial) {
    const bench_scene scene = scale_populate_and_read(trial).movers;
    for (size_t i = 0; i < trial->entities / 2; i++) {
        varve_destroy(scene.world, scene.handles[i]);
    }
    const uint64_t checksum = varve_checksum(scene.world, 0);
    const size_t bytes = varve_world_measure(scene.world).total_bytes;
    trial_start(trial);
    varve_world_compact(scene.world);
    trial_stop(trial);
    trial_check(trial, varve_checksum(scene.world, 0) == checksum, "compacting changed the world");
    trial_check(trial, varve_world_measure(scene.world).total_bytes < bytes, "compacting freed nothing");
}

void scale_destroy_world(bench_trial *trial) {
    const bench_scene scene = scale_populate_and_read(trial).movers;
    scene_verify(trial, &scene, 0);
    trial_start(trial);
    varve_world_destroy(scene.world);
    trial_stop(trial);
}
