/* varve's tasks on entities, components and queries, and the list of all its tasks. */
#include "benchmarks/adapters/adapters.h"
#include "benchmarks/adapters/varve_scene.h"

static void check_count(const bench_trial *trial, const bench_scene *scene, varve_component component,
                        size_t count) {
    trial_check(trial, varve_count(scene->world, component) == count, "a component's count is wrong");
}

static void iterate(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_query *movers = scene_movers(&scene);
    while (trial_next(trial)) {
        trial_start(trial);
        scene_step(movers);
        trial_stop(trial);
    }
    scene_verify(trial, &scene, trial->pass);
}

static void create(bench_trial *trial) {
    bench_scene scene = scene_open(trial, scene_handles(trial));
    trial_start(trial);
    scene_fill(trial, &scene);
    trial_stop(trial);
    scene_verify(trial, &scene, 0);
}

static void create_bulk(bench_trial *trial) {
    bench_scene scene = scene_open(trial, scene_handles(trial));
    varve_column columns[] = {{scene.position, movers_positions(trial), sizeof(Position)},
                              {scene.velocity, movers_velocities(trial), sizeof(Velocity)}};
    trial_start(trial);
    varve_spawn_many(scene.world, columns, 2, trial->entities, scene.handles);
    trial_stop(trial);
    scene_verify(trial, &scene, 0);
}

static void destroy(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_entity *order = scene_shuffled(trial, &scene);
    trial_start(trial);
    for (size_t i = 0; i < trial->entities; i++) {
        varve_destroy(scene.world, order[i]);
    }
    trial_stop(trial);
    check_count(trial, &scene, scene.position, 0);
}

static void get(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_entity *order = scene_shuffled(trial, &scene);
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

/* Reading the values is timed too, as it is in `get`: the call alone only finds them. */
static void get_batch(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_entity *order = scene_shuffled(trial, &scene);
    const void **found = trial_array(trial, trial->entities, sizeof *found);
    int64_t sum = 0;
    while (trial_next(trial)) {
        trial_start(trial);
        size_t count = varve_get_many(scene.world, order, trial->entities, scene.position, found);
        trial_check(trial, count == trial->entities, "an entity was not found");
        for (size_t i = 0; i < count; i++) {
            sum += (int64_t)((const Position *)found[i])->x;
        }
        trial_stop(trial);
    }
    movers_check_sum(trial, sum);
}

static const varve_query *watch_positions(const bench_scene *scene) {
    return varve_query_get(scene->world, &(varve_query_desc){.terms = {{scene->position, VARVE_CHANGED}}});
}

static size_t visit_changed(const varve_query *watcher, varve_tick since, uint32_t pass) {
    size_t written = 0;
    for (varve_iter it = varve_query_since(watcher, since); varve_next(&it);) {
        written += count_written(varve_read(&it, 0), it.count, pass);
    }
    return written;
}

/* Each pass follows a new snapshot, so it pays for every first write to a page. */
static void write_tracked(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_entity *order = scene_shuffled(trial, &scene);
    const varve_query *watcher = watch_positions(&scene);
    while (trial_next(trial)) {
        varve_snapshot *snapshot = varve_snapshot_take(scene.world, 0);
        varve_tick since = varve_mark(scene.world);
        trial_start(trial);
        scene_write(&scene, order, trial->entities, trial->pass);
        trial_stop(trial);
        trial_check(trial, visit_changed(watcher, since, trial->pass) == trial->entities,
                    "a write was missed");
        varve_snapshot_destroy(snapshot);
    }
}

static void changed(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_query *watcher = watch_positions(&scene);
    while (trial_next(trial)) {
        bench_range run = movers_share(trial, 100);
        varve_tick since = varve_mark(scene.world);
        scene_write(&scene, scene.handles + run.first, run.count, trial->pass);
        trial_start(trial);
        size_t written = visit_changed(watcher, since, trial->pass);
        trial_stop(trial);
        trial_check(trial, written == run.count, "a write was missed");
    }
}

/* The same with VARVE_TRACK_ROWS, which tracks each entity as EnTT does. */
static void changed_by_row(bench_trial *trial) {
    static bench_workload tracked;
    tracked = *trial->workload;
    tracked.track_rows = true;
    trial->workload = &tracked;
    changed(trial);
}

static void add_remove(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_entity *order = trial->workload->shuffled ? scene_shuffled(trial, &scene) : scene.handles;
    while (trial_next(trial)) {
        /* A new one for each pass, which then pays for every first write to a word of the set. */
        varve_snapshot *snapshot =
            trial->workload->sparse_health ? varve_snapshot_take(scene.world, 0) : NULL;
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            Health health = health_of(i);
            varve_add(scene.world, order[i], scene.health, &health);
        }
        check_count(trial, &scene, scene.health, trial->entities);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_remove(scene.world, order[i], scene.health);
        }
        trial_stop(trial);
        check_count(trial, &scene, scene.health, 0);
        varve_snapshot_destroy(snapshot);
    }
    scene_verify(trial, &scene, 0);
}

static void toggle(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    varve_add_all(scene.world, scene_movers(&scene), scene.health, NULL);
    while (trial_next(trial)) {
        varve_mark(scene.world);
        for (int on = 0; on <= 1; on++) {
            trial_start(trial);
            for (size_t i = 0; i < trial->entities; i++) {
                varve_toggle(scene.world, scene.handles[i], scene.health, on);
            }
            trial_stop(trial);
            for (size_t i = 0; i < trial->entities; i++) {
                trial_check(trial, varve_is_on(scene.world, scene.handles[i], scene.health) == on,
                            "a toggle was missed");
            }
        }
    }
    scene_verify(trial, &scene, 0);
}

static void add_remove_deferred(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    varve_commands *commands = varve_commands_create(scene.world);
    while (trial_next(trial)) {
        trial_start(trial);
        for (size_t i = 0; i < trial->entities; i++) {
            Health health = health_of(i);
            varve_defer_add(commands, scene.handles[i], scene.health, &health);
        }
        varve_commands_apply(commands);
        check_count(trial, &scene, scene.health, trial->entities);
        for (size_t i = 0; i < trial->entities; i++) {
            varve_defer_remove(commands, scene.handles[i], scene.health);
        }
        varve_commands_apply(commands);
        trial_stop(trial);
        check_count(trial, &scene, scene.health, 0);
    }
    scene_verify(trial, &scene, 0);
}

static void tag_all(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_query *movers = scene_movers(&scene);
    varve_component tag = scene.tags[0];
    while (trial_next(trial)) {
        for (size_t i = 0; trial->workload->half_tagged && i < trial->entities; i += 2) {
            varve_add(scene.world, scene.handles[i], tag, NULL);
        }
        trial_start(trial);
        varve_add_all(scene.world, movers, tag, NULL);
        check_count(trial, &scene, tag, trial->entities);
        varve_remove_all(scene.world, movers, tag);
        trial_stop(trial);
        check_count(trial, &scene, tag, 0);
    }
    scene_verify(trial, &scene, 0);
}

/* Nothing else holds this signature, so each pass builds the query anew. */
static void query_create(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    varve_query_desc desc = {.terms = {{scene.position, VARVE_WRITE}, {scene.velocity, VARVE_READ}}};
    while (trial_next(trial)) {
        trial_start(trial);
        varve_query *made = varve_query_create(scene.world, &desc);
        size_t count = varve_query_count(made);
        varve_query_destroy(made);
        trial_stop(trial);
        trial_check(trial, count == trial->entities, "the query's count is wrong");
    }
}

static void memory(bench_trial *trial) {
    varve_entity *handles = scene_handles(trial);
    trial_start(trial);
    bench_scene scene = scene_open(trial, handles);
    scene_fill(trial, &scene);
    trial_stop(trial);
    scene_verify(trial, &scene, 0);
}

static void world_create(bench_trial *trial) {
    while (trial_next(trial)) {
        trial_start(trial);
        varve_world *world = varve_world_create(NULL);
        trial_check(trial, world && varve_entity_count(world) == 0, "no empty world was made");
        varve_world_destroy(world);
        trial_stop(trial);
    }
}

static const bench_task tasks[] = {
    {"iterate", iterate},
#ifdef BENCH_HAS_CPP
    {"iterate-cpp", task_iterate_cpp},
#endif
    {"iterate-sparse", task_iterate_sparse},
    {"iterate-toggled", task_iterate_toggled},
    {"iterate-sparse-runs", task_iterate_sparse_runs},
    {"iterate-toggled-runs", task_iterate_toggled_runs},
    {"create", create},
    {"create-bulk", create_bulk},
    {"destroy", destroy},
    {"get", get},
    {"get-batch", get_batch},
    {"write", write_tracked},
    {"add-remove", add_remove},
    {"add-remove-deferred", add_remove_deferred},
    {"toggle", toggle},
    {"tag-all", tag_all},
    {"query-create", query_create},
    {"changed", changed},
    {"changed", changed_by_row},
    {"sorted", task_sorted},
    {"reference-set", task_reference_set},
    {"reference-cleanup", task_reference_cleanup},
    {"hierarchy", task_hierarchy},
    {"hierarchy-few", task_hierarchy_few},
    {"frame", task_frame},
    {"frame", task_frame_from_lists},
    {"systems", task_systems},
    {"snapshot", task_snapshot},
    {"restore", task_restore},
    {"restore-full", task_restore_full},
    {"checksum", task_checksum},
    {"checksum-full", task_checksum_full},
    {"rollback", task_rollback},
    {"few", task_few},
    {"crowd-record", task_crowd_record},
    {"crowd-rollback", task_crowd_rollback},
    {"crowd-memory", task_crowd_memory},
    {"crowd-delta", task_crowd_delta},
    {"replicate", task_crowd_replicate},
    {"save-json", task_save_json},
    {"load-json", task_load_json},
    {"save", task_save},
    {"load", task_load},
    {"memory", memory},
    {"world-create", world_create},
    {"ecs-create", task_suite_create},
    {"ecs-destroy", task_suite_destroy},
    {"ecs-get", task_suite_get},
    {"ecs-remove-add", task_suite_remove_add},
    {"suite-loops", task_suite_loops},
    {"rust-insert", task_suite_insert},
    {"rust-schedule", task_suite_loops},
    {"rust-schedule", task_suite_threads},
    {"rust-heavy", task_suite_threads},
    {"rust-add-remove", task_suite_add_remove},
    {"rust-text", task_suite_text},
    {"rust-binary", task_suite_binary},
    {NULL, NULL},
};

const bench_adapter adapter_varve = {BENCH_VARVE_VERSION, tasks, SIZE_MAX, NULL};
