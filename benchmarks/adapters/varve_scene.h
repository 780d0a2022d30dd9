/* The scene of movers in varve, for all the files of its adapter, and the tasks that they add. */
#ifndef VARVE_BENCHMARKS_VARVE_SCENE_H
#define VARVE_BENCHMARKS_VARVE_SCENE_H

#include <varve/recording.h>
#include <varve/varve.h>

#include "benchmarks/scenes/movers.h"

VARVE_BEGIN_DECLARATIONS

/* A scene has MOST_TAGS tags, as the peers' do. scene_populate adds any more that its workload needs. */
enum {
    SCENE_MOST_TAGS = 16
};

typedef struct bench_scene {
    varve_world *world;
    varve_component position, velocity, health;
    varve_component tags[SCENE_MOST_TAGS];
    varve_entity *handles; /* by index */
} bench_scene;

/* Any error that this world records fails the trial, so its calls need no checks of their own. */
varve_world *scene_world(bench_trial *trial, const varve_world *like);
varve_entity *scene_handles(const bench_trial *trial);

/* Component types, and no entities yet. */
bench_scene scene_open(bench_trial *trial, varve_entity *handles);
void scene_fill(const bench_trial *trial, const bench_scene *scene);
/* Both of the above. */
bench_scene scene_populate(bench_trial *trial);

varve_entity *scene_shuffled(const bench_trial *trial, const bench_scene *scene);
const varve_query *scene_movers(const bench_scene *scene);
void scene_step(const varve_query *movers);
/* Sets these entities' Position to one that count_written finds. */
void scene_write(const bench_scene *scene, const varve_entity *handles, size_t count, uint32_t pass);
void scene_verify(const bench_trial *trial, const bench_scene *scene, uint32_t steps);

/* varve_cpp.cpp */
bench_function task_iterate_cpp;
/* varve_crowd.c */
bench_function task_crowd_record, task_crowd_rollback, task_crowd_memory, task_crowd_delta,
    task_crowd_replicate;
/* Plays so many frames of the crowd into a recorder, and returns its world. */
varve_world *crowd_play_into(bench_trial *trial, varve_recorder *recorder, uint64_t frames);
/* varve_files.c */
bench_function task_save, task_load;
/* varve_frame.c */
bench_function task_frame;
bench_function task_frame_from_lists;
/* varve_joins.c */
bench_function task_iterate_sparse, task_iterate_toggled, task_iterate_sparse_runs, task_iterate_toggled_runs;
/* varve_json.c */
bench_function task_save_json, task_load_json;
/* varve_systems.c */
bench_function task_systems;
/* varve_references.c */
bench_function task_reference_set, task_reference_cleanup;
/* varve_sorted.c */
bench_function task_sorted;
/* varve_suite.c */
bench_function task_suite_create, task_suite_insert, task_suite_destroy, task_suite_get,
    task_suite_remove_add, task_suite_add_remove, task_suite_loops, task_suite_threads, task_suite_text,
    task_suite_binary;
/* varve_tree.c */
bench_function task_hierarchy, task_hierarchy_few;
/* varve_snapshots.c */
bench_function task_snapshot, task_restore, task_restore_full, task_checksum, task_checksum_full,
    task_rollback, task_few;

VARVE_END_DECLARATIONS

#endif
