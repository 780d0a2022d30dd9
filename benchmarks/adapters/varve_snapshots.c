/* varve's tasks on snapshots and checksums. Each pass makes the workload's kind of change, untimed,
 * and then times the call that has to deal with it. */
#include "benchmarks/adapters/varve_scene.h"

typedef struct changing_scene {
    bench_scene scene;
    varve_entity *shuffled;
    bool lasting; /* changes are kept, so `shuffled` must follow the churn */
} changing_scene;

static changing_scene open_changing(bench_trial *trial, bool lasting) {
    bench_scene scene = scene_populate(trial);
    return (changing_scene){scene, scene_shuffled(trial, &scene), lasting};
}

static void churn(const changing_scene *changing, bench_range victims) {
    const bench_scene *scene = &changing->scene;
    for (size_t i = victims.first; i < victims.first + victims.count; i++) {
        varve_destroy(scene->world, changing->shuffled[i]);
    }
    for (size_t i = victims.first; i < victims.first + victims.count; i++) {
        Position position = position_of(i);
        Velocity velocity = velocity_of(i);
        varve_entity made = varve_spawn(
            scene->world, (varve_value[]){{scene->position, &position}, {scene->velocity, &velocity}}, 2);
        if (changing->lasting) {
            changing->shuffled[i] = made;
        }
    }
}

static void change(const bench_trial *trial, const changing_scene *changing) {
    const bench_scene *scene = &changing->scene;
    bench_range thousandth = movers_share(trial, 1000);
    bench_range hundredth = movers_share(trial, 100);
    switch (trial->workload->change) {
    case CHANGE_COLUMN:
        scene_step(scene_movers(scene));
        break;
    case CHANGE_CHURN:
        churn(changing, thousandth);
        break;
    case CHANGE_SCATTER:
        scene_write(scene, changing->shuffled + thousandth.first, thousandth.count, trial->pass);
        break;
    case CHANGE_RUN:
        scene_write(scene, scene->handles + hundredth.first, hundredth.count, trial->pass);
        break;
    case CHANGE_NOTHING:
    case CHANGE_UNSHARED:
        break;
    }
}

/* Restores into a new world, which can share nothing with the old, and compares the two. */
static varve_world *check_snapshot(bench_trial *trial, const bench_scene *scene,
                                   const varve_snapshot *snapshot) {
    varve_world *copy = scene_world(trial, scene->world);
    varve_snapshot_restore(copy, snapshot, 0);
    trial_check(trial, varve_entity_count(copy) == trial->entities,
                "the snapshot's count of entities is wrong");
    for (varve_iter it = varve_query_iter(scene_movers(scene)); varve_next(&it);) {
        const Position *positions = varve_read(&it, 0);
        const Velocity *velocities = varve_read(&it, 1);
        for (size_t i = 0; i < it.count; i++) {
            const Position *position = varve_get(copy, it.entities[i], scene->position);
            const Velocity *velocity = varve_get(copy, it.entities[i], scene->velocity);
            trial_check(trial, position && velocity, "the snapshot lacks an entity");
            trial_check(trial,
                        position->x == positions[i].x && position->y == positions[i].y &&
                            position->z == positions[i].z && velocity->x == velocities[i].x,
                        "the snapshot holds a wrong value");
        }
    }
    return copy;
}

static void replace(varve_snapshot **slot, varve_world *world, uint32_t flags) {
    varve_snapshot_destroy(*slot);
    *slot = varve_snapshot_take(world, flags);
}

/* Small changes pile up until a block is rebuilt whole, every few dozen frames, so they run long
 * enough to pay for that several times. Large ones have no such cycle. */
void task_snapshot(bench_trial *trial) {
    changing_scene changing = open_changing(trial, true);
    bench_change kind = trial->workload->change;
    bool large = kind == CHANGE_UNSHARED || kind == CHANGE_COLUMN;
    uint32_t flags = kind == CHANGE_UNSHARED ? VARVE_SNAPSHOT_FULL : 0;
    varve_snapshot *ring[RING_SIZE] = {0};
    while (large ? trial_next_of(trial, 12, 16) : trial_next_of(trial, 100, 300)) {
        change(trial, &changing);
        trial_start(trial);
        replace(&ring[trial->pass % RING_SIZE], changing.scene.world, flags);
        trial_stop(trial);
    }
    check_snapshot(trial, &changing.scene, ring[trial->pass % RING_SIZE]);
}

void task_restore(bench_trial *trial) {
    changing_scene changing = open_changing(trial, false);
    const varve_snapshot *snapshot = varve_snapshot_take(changing.scene.world, 0);
    while (trial_next(trial)) {
        change(trial, &changing);
        trial_start(trial);
        varve_snapshot_restore(changing.scene.world, snapshot, 0);
        trial_stop(trial);
    }
    scene_verify(trial, &changing.scene, 0);
}

void task_restore_full(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_snapshot *by_steps[2];
    by_steps[0] = varve_snapshot_take(scene.world, VARVE_SNAPSHOT_FULL);
    scene_step(scene_movers(&scene));
    by_steps[1] = varve_snapshot_take(scene.world, VARVE_SNAPSHOT_FULL);
    uint32_t steps = 1;
    while (trial_next(trial)) {
        steps = 1 - steps;
        trial_start(trial);
        varve_snapshot_restore(scene.world, by_steps[steps], 0);
        trial_stop(trial);
    }
    scene_verify(trial, &scene, steps);
    varve_snapshot_restore(scene.world, by_steps[1 - steps], 0);
    scene_verify(trial, &scene, 1 - steps);
}

static void check_checksum(bench_trial *trial, const bench_scene *scene, uint64_t checksum) {
    varve_world *copy = check_snapshot(trial, scene, varve_snapshot_take(scene->world, VARVE_SNAPSHOT_FULL));
    trial_check(trial, varve_checksum(copy, 0) == checksum, "a copy of the world has another checksum");
    scene_write(scene, scene->handles + trial->entities / 2, 1, trial->pass + 1);
    trial_check(trial, varve_checksum(scene->world, 0) != checksum, "a write left the checksum as it was");
}

void task_checksum(bench_trial *trial) {
    changing_scene changing = open_changing(trial, true);
    uint64_t checksum = 0;
    while (trial_next(trial)) {
        change(trial, &changing);
        trial_start(trial);
        checksum = varve_checksum(changing.scene.world, 0);
        trial_stop(trial);
    }
    check_checksum(trial, &changing.scene, checksum);
}

void task_checksum_full(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    trial_start(trial);
    uint64_t checksum = varve_checksum(scene.world, 0);
    trial_stop(trial);
    check_checksum(trial, &scene, checksum);
}

/* Goes back to the oldest frame of the ring and plays eight from there, so each pass gains one. */
void task_rollback(bench_trial *trial) {
    bench_scene scene = scene_populate(trial);
    const varve_query *movers = scene_movers(&scene);
    varve_snapshot *ring[RING_SIZE] = {varve_snapshot_take(scene.world, 0)};
    uint64_t checksums[RING_SIZE];
    uint64_t previous[RING_SIZE] = {0};
    while (trial_next(trial)) {
        trial_start(trial);
        varve_snapshot_restore(scene.world, ring[0], 0);
        for (size_t step = 0; step < RING_SIZE; step++) {
            scene_step(movers);
            replace(&ring[step], scene.world, 0);
            checksums[step] = varve_checksum(scene.world, 0);
        }
        trial_stop(trial);
        movers_check_replay(trial, checksums, previous);
    }
    scene_verify(trial, &scene, trial->pass - 1 + RING_SIZE);
}

/* Every pass writes other entities, and then goes back to the one frame that came before them all. */
void task_few(bench_trial *trial) {
    enum {
        WRITES = 100,
        WARM_PASSES = 3
    };
    bench_scene scene = scene_populate(trial);
    const varve_entity *shuffled = scene_shuffled(trial, &scene);
    varve_history *history =
        varve_history_create(scene.world, &(varve_history_desc){.max_frames = RING_SIZE});
    varve_history_record(history, 0);
    const uint64_t unwritten = varve_checksum(scene.world, 0);
    uint64_t written = 0;
    while (trial_next_in_batch(trial, WARM_PASSES, 1)) {
        scene_write(&scene, shuffled + trial->pass % (trial->entities / WRITES) * WRITES, WRITES,
                    trial->pass);
        trial_start(trial);
        varve_history_record(history, 1);
        written = varve_checksum(scene.world, 0);
        varve_history_restore(history, 0, 0);
        trial_stop(trial);
        trial_check(trial, written != unwritten, "the writes left the checksum as it was");
    }
    scene_verify(trial, &scene, 0);
    trial_check(trial, varve_checksum(scene.world, 0) == unwritten,
                "the restored world has another checksum");
    varve_history_restore(history, 1, 0);
    trial_check(trial, varve_checksum(scene.world, 0) == written, "the recorded frame has another checksum");
}
